"""What the program needs to run: threads, preferences and the error log."""
