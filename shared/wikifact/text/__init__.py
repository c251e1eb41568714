"""Text as text: decoding, index terms and comparisons. Nothing here knows of facts."""
