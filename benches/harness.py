"""What the benchmarks of runs share: a project in a temporary folder, a timer, and the verdict on a target."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

BINARY = str(Path(sys.argv[1] if len(sys.argv) > 1 else "target/release/reproforge").resolve())


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for projects. Runs get an archive and a cache of their own, which are removed afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REPROFORGE_HOME"] = f"{folder}/home"
        try:
            yield Path(folder)
        finally:
            subprocess.run([BINARY, "clean"], stdout=subprocess.DEVNULL, check=False)


def local(project: Path, *options: str) -> dict[str, Any]:
    done = subprocess.run([BINARY, "local", project, "--json", *options], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(rounds: int, *works: Callable[[], object]) -> list[float]:
    """Takes turns, so that a busy spell of the machine falls on all alike."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times)]


def within(name: str, ours: float, other: str, theirs: float, target: float) -> bool:
    print(f"{name} {ours:.2f} s, {other} {theirs:.2f} s, ratio {ours / theirs:.2f} (target: at most {target})", flush=True)
    return ours / theirs <= target
