"""SQLite for runs and scores, Parquet for tables."""
