"""The families of scores, one a module."""
