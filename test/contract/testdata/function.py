#!/usr/bin/python3 -S
"""A KRM function that needs an interpreter, its modules and a dynamic loader."""
import json
import sys

sys.stdout.write(sys.stdin.read().replace("colour: red", "colour: blue"))
print("results:", json.dumps([{"severity": "info", "message": "from Python"}]))
print("a line of log", file=sys.stderr)
