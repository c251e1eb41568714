"""`wikifact kirograph`, and the caller's side of KiroGraph's tools."""

from wikifact_cli.kirograph.commands import app

__all__ = ["app"]
