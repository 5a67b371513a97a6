"""Starts a function: launch.py KIND PROJECT [ARGUMENT...].

fnpipe writes this file anew for every build.
"""

import importlib
import site
import sys
from pathlib import Path


def main() -> None:
    """Load the project's package, and hand it to what its kind needs."""
    kind, project = sys.argv[1], Path(sys.argv[2]).resolve()
    sys.argv[:3] = ["function"]
    # An image has the dependencies beside this file. Elsewhere they are installed.
    packages = Path(__file__).resolve().with_name("site-packages")
    sys.path[:0] = [str(project), str(project / "src"), str(packages)]
    site.addsitedir(str(packages))

    if kind in ("krm", "composition"):
        sys.exit(importlib.import_module("function.main").cli())
    package = importlib.import_module("function")
    handler = getattr(package, "new", None) or getattr(package, "handle", None)
    if handler is None:
        sys.exit("the package `function` must export new or handle")
    importlib.import_module(f"func_python.{kind}").serve(handler)


if __name__ == "__main__":
    main()
