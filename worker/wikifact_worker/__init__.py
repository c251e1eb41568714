"""The single writer: judges requests and commits their changes."""
