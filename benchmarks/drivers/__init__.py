"""Drive the real product from outside, for the benchmarks and the tests."""
