"""Closer models for the numbers of a large table, used where held-out rows show that they gain."""
