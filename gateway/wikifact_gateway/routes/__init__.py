"""The REST routes, in one module for each noun."""
