"""The formats that a table is written in, other than text."""
