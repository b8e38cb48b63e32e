"""Fits environments to a log of plays. They import these modules only when asked to, since SciPy is slow to load."""
