"""What to run, the tasks that run it, and what the results mean."""
