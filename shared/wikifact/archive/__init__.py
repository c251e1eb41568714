"""One wiki as a file of JSON lines: its export, its import, and the purging of a text."""
