"""Statements from a document's structure, with no model."""
