"""Which columns identify people."""
