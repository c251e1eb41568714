"""The judge's questions, and the back ends that answer them."""
