"""What a plugin consists of and depends on: copying it, digesting it, and watching what it reads."""
