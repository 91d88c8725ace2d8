"""What is asked for, the work that it needs, and its results."""
