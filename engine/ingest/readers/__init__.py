"""From a file's bytes to columns of numbers, dates and labels."""
