#!/usr/bin/env python3
"""Check that a second render of each package of a corpus changes nothing.

    hack/render-twice.py FNPIPE CORPUS

A case is a folder with a package in input/ and a case.yaml that has the command's
args and exitCode. A package may change again only if one of its steps explains that.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

# What a Starlark script may do that has a further effect each time it runs.
SCRIPT_REASONS = {
    r"\.(append|extend|insert)\(|\+=": "its Starlark script adds to what is there",
}


def scripts(package: Path, args: list[str]) -> Iterator[str]:
    """Yield the text that holds the scripts of a command's or a package's starlark steps."""
    if any("starlark" in arg for arg in args):
        yield " ".join(args)
        yield from (Path(arg).read_text() for arg in args if os.path.isfile(arg))
    for kptfile in package.rglob("Kptfile"):
        pipeline = yaml.safe_load(kptfile.read_text()).get("pipeline") or {}
        for step in pipeline.get("mutators") or []:
            if "starlark" in step.get("image", "") + step.get("function", ""):
                path = step.get("configPath")
                yield (kptfile.parent / path).read_text() if path else str(step.get("configMap"))


def reason_to_change(package: Path, args: list[str]) -> str | None:
    for script in scripts(package, args):
        for pattern, reason in SCRIPT_REASONS.items():
            if re.search(pattern, script):
                return reason
    return None


def files(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def check(binary: Path, case: Path) -> tuple[str, str]:
    """Return the verdict on a case, and its details."""
    spec = yaml.safe_load((case / "case.yaml").read_text())
    if spec.get("exitCode") != 0 or not (case / "input").is_dir():
        return "skipped", ""
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, spec.get("packageName", "package"))
        shutil.copytree(case / "input", package, copy_function=shutil.copyfile)
        for folder in [package, *filter(Path.is_dir, package.rglob("*"))]:
            folder.chmod(0o755)
        args = [arg.replace("{package}", str(package)) for arg in spec["args"]]
        nothing = f"{scratch}/none"
        env = {"HOME": f"{scratch}/home", "PATH": nothing, "DOCKER_HOST": f"unix://{nothing}", "KUBECONFIG": nothing}

        def render() -> str:
            command = [binary, args[0], "--offline", *args[1:]]
            run = subprocess.run(
                command, cwd=case, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120, check=False
            )
            return f"exit {run.returncode}: {run.stderr.strip()[-300:]}" if run.returncode else ""

        if failure := render():
            return "FAIL", f"the first run: {failure}"
        once = files(package)
        failure = render()
        twice = files(package)
        changed = sorted(str(name) for name in once.keys() | twice.keys() if once.get(name) != twice.get(name))
        if not failure and not changed:
            return "stable", ""
        if reason := reason_to_change(case / "input", spec["args"]):
            return "excused", reason
        return "FAIL", f"the second run: {failure or 'changed ' + ', '.join(changed)}"


def main() -> int:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    binary, corpus = (Path(arg).resolve() for arg in sys.argv[1:])
    cases = sorted(path.parent for path in corpus.rglob("case.yaml"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda case: check(binary, case), cases))
    for case, (verdict, details) in zip(cases, results):
        if details:
            print(f"{verdict} {case.relative_to(corpus)}: {details}")
    count = [verdict for verdict, _ in results].count
    print(f"render twice: {count('stable')} stable, {count('excused')} not idempotent by their steps, {count('FAIL')} failed")
    return 1 if count("FAIL") or not count("stable") else 0


if __name__ == "__main__":
    sys.exit(main())
