"""A folder of pages on this machine, and its exchange with a wiki."""
