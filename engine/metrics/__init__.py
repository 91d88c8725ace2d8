"""Scores as pure functions: tables in, numbers out."""
