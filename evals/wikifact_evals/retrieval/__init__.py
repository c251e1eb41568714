"""Measures search: its ranking, which hits it calls relevant, and how gaps are grouped."""

from wikifact_evals.retrieval.cli import command

__all__ = ["command"]
