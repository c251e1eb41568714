"""The local stack's launcher."""
