"""Doing the work: values in, events out."""
