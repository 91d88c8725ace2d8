"""The rules that every real row obeys."""
