"""Edits a package's resources."""

from typing import Any

from ruamel.yaml.scalarstring import SingleQuotedScalarString


def process(resource_list: dict[str, Any]) -> list[dict[str, str]]:
    """Label every resource with the owner that the config, a ConfigMap, names."""
    config = resource_list.get("functionConfig") or {}
    owner = (config.get("data") or {}).get("owner", "unknown")
    for item in resource_list["items"] or []:
        metadata = item.setdefault("metadata", {})
        labels = metadata["labels"] = metadata.get("labels") or {}
        # Without quotes, Kubernetes would read an owner called "no" as false.
        labels["owner"] = SingleQuotedScalarString(owner)
    return [{"severity": "info", "message": f"the owner is {owner}"}]
