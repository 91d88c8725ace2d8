"""One short script a page: read state, call the engine, draw."""
