"""A wiki that is bound to a GitHub repository, whose default branch is the truth for pages."""
