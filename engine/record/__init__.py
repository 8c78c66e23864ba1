"""What each stage did. It is saved with the results, and the methods text is written from it alone."""
