"""The paper's study: its grid, shipped results and claims."""
