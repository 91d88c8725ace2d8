"""What is done to a synthetic table before it may leave."""
