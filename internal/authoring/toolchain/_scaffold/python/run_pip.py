"""Runs pip, for an image if $FNPIPE_PIP_MACHINE names that image's processor.

pip's --platform chooses wheels, but judges a marker such as `sys_platform == "linux"`
by the machine that it runs on, and has no flag to change that.
"""

import importlib
import os
import runpy
import sys


def judge_markers_for(machine: str) -> None:
    """Make pip see Linux on that processor, or exit if this pip cannot be made to."""
    image = {
        "os_name": "posix",
        "sys_platform": "linux",
        "platform_system": "Linux",
        "platform_machine": machine,
    }
    markers = importlib.import_module("pip._vendor.packaging.markers")
    environment = {**markers.default_environment(), **image}
    vars(markers)["default_environment"] = environment.copy
    for name, value in image.items():
        if not markers.Marker(f"{name} == '{value}'").evaluate():
            sys.exit("this pip cannot choose dependencies for another platform")


def main() -> None:
    """Pass the arguments on."""
    # Without -P, which older Pythons lack, pip would be looked for in the working folder.
    del sys.path[0]
    if machine := os.environ.pop("FNPIPE_PIP_MACHINE", ""):
        judge_markers_for(machine)
    runpy.run_module("pip", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
