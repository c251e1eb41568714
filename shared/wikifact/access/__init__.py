"""Tokens, and the limits on those who hold them."""
