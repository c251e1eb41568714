"""The default judge: code checks and a small inference model, joined by fitted heads."""
