"""Breaks a running stack while clients write to it, then checks that nothing was lost."""
