"""What the program needs to run: threads, garbage collection and preferences."""
