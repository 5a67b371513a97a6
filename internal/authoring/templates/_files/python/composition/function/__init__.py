"""A composition function, which main.cli serves."""
