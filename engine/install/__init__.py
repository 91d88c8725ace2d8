"""`make setup`: installing a clone into its `.venv`, with the standard library alone."""
