"""Answers from a result dataset. Nothing here needs the plugins that made it."""
