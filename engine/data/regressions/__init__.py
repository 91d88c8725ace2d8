"""Regressions of an outcome, and choosing rows that keep them."""
