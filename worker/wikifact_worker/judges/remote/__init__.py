"""A judge that asks a language model: Claude, or any OpenAI-compatible endpoint."""
