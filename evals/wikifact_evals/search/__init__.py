"""Measures search: its ranking, which hits it calls relevant, and how gaps are grouped."""
