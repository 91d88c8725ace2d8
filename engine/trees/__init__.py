"""One compiled tree builder, for classes and for numbers. Importing it loads Numba."""
