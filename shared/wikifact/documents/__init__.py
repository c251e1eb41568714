"""Statements from a document's structure, with no model."""

from wikifact.documents.reading import extract

__all__ = ["extract"]
