#!/usr/bin/env python3
"""A report's three attempts, cold and warm, against three rounds of clone, venv, install and run in a container.

Usage: benches/runs.py [BINARY], after tests/images/ensure.sh python
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import shop
from harness import BINARY, medians, scratch, within

# The venv takes its build back end from the image, which spares this side a download.
BY_HAND = (
    "mkdir /src && cd /src && tar -x && python3 -m venv --system-site-packages /venv && "
    "/venv/bin/pip install -q --no-index --find-links wheels --no-build-isolation . && "
    f"cd / && /venv/bin/python -c {shlex.quote(shop.SNIPPET)}"
)


def by_hand(project: Path) -> None:
    container = f"docker run --rm -i --network none {shop.IMAGE} sh -c {shlex.quote(BY_HAND)}"
    for _ in range(3):
        with tempfile.TemporaryDirectory() as clone:
            line = f"git clone -q {shlex.quote(str(project))} . && tar -c . | {container}"
            done = subprocess.run(["sh", "-c", line], cwd=clone, capture_output=True, text=True, check=False)
            assert "KeyError: 'tea'" in done.stderr, done.stderr


def main() -> None:
    with scratch() as folder:
        project = shop.make(folder / "shop")

        def run(level: str) -> None:
            setup = shop.reproduce(project, 3)
            assert (setup["dependencies"], setup["checkout"]) == (level, level), setup

        def empty_the_cache() -> None:
            subprocess.run([BINARY, "clean", "--runs"], stdout=subprocess.DEVNULL, check=True)

        works = [lambda: run("ran"), lambda: run("cached"), empty_the_cache, lambda: by_hand(project)]
        cold, warm, _, theirs = medians(3, *works)
    held = [within("warm", warm, "by hand", theirs, 0.1), within("cold", cold, "by hand", theirs, 0.5)]
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
