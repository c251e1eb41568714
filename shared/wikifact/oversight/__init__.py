"""What a person who oversees a wiki reads, and the decisions that are theirs to take."""
