"""The natural-language-inference model: its conversion and its runtime."""
