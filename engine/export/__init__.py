"""An exported file, and what is said about it."""
