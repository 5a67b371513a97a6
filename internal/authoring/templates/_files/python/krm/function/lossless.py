"""Reads and writes YAML, and changes no value that the function leaves alone."""

import sys
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import LiteralScalarString

TAG = "tag:yaml.org,2002:"


class _Int(int):
    text: str


class _Float(float):
    text: str


class _Resolver(VersionedResolver):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        # To Kubernetes a date is text, which must not be spelt another way.
        tag = super().resolve(kind, value, implicit)
        return self.DEFAULT_SCALAR_TAG if tag == TAG + "timestamp" else tag


class _Constructor(RoundTripConstructor):
    def construct_scalar(self, node: Any) -> Any:
        # Folding a text again can move its line breaks. A bell marks each fold.
        if node.style == ">":
            return LiteralScalarString(node.value.replace("\a", ""), anchor=node.anchor)
        return super().construct_scalar(node)

    def construct_number(self, node: Any) -> Any:
        number: _Int | _Float
        if node.tag == TAG + "int":
            number = _Int(self.construct_yaml_int(node))
        else:
            number = _Float(self.construct_yaml_float(node))
        number.text = node.value
        return number


class _Representer(RoundTripRepresenter):
    def represent_number(self, number: _Int | _Float) -> Any:
        kind = "int" if isinstance(number, int) else "float"
        return self.represent_scalar(TAG + kind, number.text)


_Constructor.add_constructor(TAG + "binary", _Constructor.construct_unknown)
for _kind, _type in (("int", _Int), ("float", _Float)):
    _Constructor.add_constructor(TAG + _kind, _Constructor.construct_number)
    _Representer.add_representer(_type, _Representer.represent_number)


def codec() -> YAML:
    """Return a reader and writer that keeps comments, quotes and spellings."""
    yaml = YAML()
    yaml.Resolver = _Resolver
    yaml.Constructor = _Constructor
    yaml.Representer = _Representer
    yaml.preserve_quotes = True
    yaml.width = sys.maxsize  # folding a long line can change its spaces
    return yaml
