"""Parts of What if and Paper study."""
