"""What code can tell about a text without the model."""
