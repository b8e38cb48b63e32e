"""The result dataset: building it, saving it, opening it."""
