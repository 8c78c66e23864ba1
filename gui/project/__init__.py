"""What is open in a window: the study, its data, its run, its results and their files."""
