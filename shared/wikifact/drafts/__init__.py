"""What was learned from conversations, and waits for a person to apply or dismiss it."""
