"""Whole patients from a generator of rows. See docs/visits.md."""
