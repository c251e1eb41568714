"""Keeping data: archives, backups, purging, and the checks that the store is sound."""
