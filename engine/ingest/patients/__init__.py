"""Which rows belong to one patient."""
