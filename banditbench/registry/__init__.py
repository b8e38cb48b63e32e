"""Finds plugins, and reads what their classes say about themselves."""
