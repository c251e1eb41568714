"""Rebuilds the fitted weights of the local judge."""
