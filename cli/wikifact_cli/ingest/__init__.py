"""Reads documents on this machine, for `wikifact ingest`."""
