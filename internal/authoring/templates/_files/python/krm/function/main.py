"""Reads a ResourceList on standard input, and prints it edited."""

import sys

from ruamel.yaml import YAML

from .func import process


def cli() -> None:
    """Run the function. It fails if a result is an error."""
    # This mode keeps comments, quotes and the spelling of numbers.
    yaml = YAML()
    yaml.preserve_quotes = True
    resource_list = yaml.load(sys.stdin.buffer)
    if not isinstance(resource_list, dict) or "items" not in resource_list:
        sys.exit("the input is no ResourceList")
    resource_list["results"] = results = process(resource_list)
    yaml.dump(resource_list, sys.stdout.buffer)
    sys.exit(any(result["severity"] == "error" for result in results))
