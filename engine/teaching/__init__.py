"""What a class is shown."""
