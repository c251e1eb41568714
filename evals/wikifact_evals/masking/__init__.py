"""How often masking misses a secret, and how often it hides what is none."""
