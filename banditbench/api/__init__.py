"""What a plugin subclasses and what it is given."""
