"""Finds the user's corrections in a transcript. Hooks import it: standard library only."""

from wikifact_cli.transcripts.scanner import Candidate, scan

__all__ = ["Candidate", "scan"]
