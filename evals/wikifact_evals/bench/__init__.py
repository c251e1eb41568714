"""Benchmarks of search, judging and the whole stack."""
