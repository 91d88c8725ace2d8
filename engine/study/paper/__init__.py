"""The study of Miletic and Sariyar (2025): its grid, our results on it, and its claims."""
