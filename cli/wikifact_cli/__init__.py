"""The wikifact command."""
