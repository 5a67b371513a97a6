"""Reads a ResourceList on standard input, and prints it edited."""

import sys

from .func import process
from .lossless import codec


def cli() -> None:
    """Run the function. It fails if a result is an error."""
    yaml = codec()
    resource_list = yaml.load(sys.stdin.buffer)
    if not isinstance(resource_list, dict) or "items" not in resource_list:
        sys.exit("the input is no ResourceList")
    resource_list["results"] = results = process(resource_list)
    yaml.dump(resource_list, sys.stdout.buffer)
    sys.exit(any(result["severity"] == "error" for result in results))
