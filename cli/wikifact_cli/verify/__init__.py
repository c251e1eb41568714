"""Checks quotes against files, with no model. Hooks import its matching, so this stays empty."""
