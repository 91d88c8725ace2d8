"""A dataset: its columns, outcome and rows, and those rows as numbers."""
