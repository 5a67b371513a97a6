"""A KRM function, which main.cli runs."""
