"""Prints the dependencies in pyproject.toml, one on each line.

It prints "." if only the project's build backend can tell them.
"""

import importlib
import re
import sys
from pathlib import Path


def absolute(match: re.Match[str]) -> str:
    """Return the URL of a relative path."""
    return Path(match[1]).resolve().as_uri()


def main() -> None:
    """Read the file in the working folder."""
    toml = importlib.import_module(
        "tomllib" if sys.version_info >= (3, 11) else "pip._vendor.tomli"
    )
    try:
        document = toml.loads(Path("pyproject.toml").read_text(encoding="utf-8-sig"))
    except ValueError as error:
        sys.exit(f"pyproject.toml: {error}")
    project = document.get("project")
    if not isinstance(project, dict) or "dependencies" in project.get("dynamic", []):
        print("." if "build-system" in document else "")
        return
    dependencies = project.get("dependencies", [])
    if not isinstance(dependencies, list):
        sys.exit("pyproject.toml: project.dependencies must be a list")
    for dependency in dependencies:
        text = str(dependency).replace("{root:uri}", Path.cwd().as_uri())
        # pip runs in a copy of the project, from which no relative path leads out.
        print(re.sub(r"file:((?:\./)?\.\./\S+)", absolute, text))


if __name__ == "__main__":
    main()
