"""The statistics behind the scores: tables in, numbers out."""
