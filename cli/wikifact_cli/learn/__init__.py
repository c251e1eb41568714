"""Turns the user's corrections into drafts, and applies those that a person picks."""

from wikifact_cli.learn.cli import command
from wikifact_cli.learn.drafts import drafts_app

__all__ = ["command", "drafts_app"]
