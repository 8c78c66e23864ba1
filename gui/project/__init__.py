"""What is open in a window: the study, its data, its run and its results."""
