"""Claims about real packages, submitted from a checkout across two releases."""
