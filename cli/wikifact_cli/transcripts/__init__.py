"""Finds the user's corrections in a transcript. Hooks import it: standard library only."""
