"""`wikifact sync`, on the side of the checkout."""
