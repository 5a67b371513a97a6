"""Serves the function, with the flags that Crossplane's have."""

from typing import Any

import click
from crossplane.function import cli as sdk

from .func import Function


@click.command()
@sdk.standard_options
def cli(**options: Any) -> None:
    """Serve a composition function."""
    sdk.run(Function(), **options)
