"""Does the wiki help an agent? The same tasks, done with it and without it."""

from wikifact_evals.benefit.cli import command

__all__ = ["command"]
