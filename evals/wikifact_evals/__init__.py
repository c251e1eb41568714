"""Accuracy runs and their cases."""
