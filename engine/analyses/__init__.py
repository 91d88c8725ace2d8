"""What a user would conclude from a table, real beside synthetic."""
