"""Turns the user's corrections into drafts, and applies those that a person picks."""
