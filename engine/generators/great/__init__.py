"""be-great."""
