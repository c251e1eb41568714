"""Benchmarks of the worker: judging, cascades, imports, and several workers."""
