"""Find the columns that follow from others. Each module proposes formulas of one kind."""
