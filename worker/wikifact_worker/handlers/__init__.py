"""One module for each kind of request that is no claim."""
