"""Pages: Markdown over the facts, with one model and one edit path."""
