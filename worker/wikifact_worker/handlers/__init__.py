"""What the worker does for each command. `table.py` says which handler each has."""
