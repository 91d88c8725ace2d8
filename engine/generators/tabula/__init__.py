"""TabuLa's recipe."""
