"""Checks stored quotes against files, with no model."""
