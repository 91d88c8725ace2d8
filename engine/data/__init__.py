"""Where tables come from, what their columns are, and how they become numbers."""
