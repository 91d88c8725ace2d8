"""Columns that follow from others: their language, and a table without them."""
