"""Gaps: the questions that a wiki could not answer."""
