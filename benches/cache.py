#!/usr/bin/env python3
"""A cold run, a second run and a run after the fix, of one fixture in each language.

The second must do no set-up. The third must run the new code and install no dependency.
Usage: benches/cache.py [BINARY], after tests/images/ensure.sh python node rust go
"""

import shutil
import subprocess
import sys
from pathlib import Path

from harness import local, scratch

FIXTURES = Path(__file__).parent.parent / "fixture_repos"
IMAGES = {"python": "python", "typescript": "node", "rust": "rust", "go": "go"}


def main() -> None:
    missed = False
    print(f"{'':12}{'cold':>8}{'again':>8}{'edited':>8}")
    with scratch() as folder:
        for name, image in IMAGES.items():
            project = Path(shutil.copytree(FIXTURES / name, folder / name))
            options = ["--image", f"reproforge-test/{image}", "--setup-network", "none"]
            cold, again = local(project, *options), local(project, *options)
            subprocess.run(["patch", "-s", "-p1", "-i", "fix.patch"], cwd=project, check=True)
            edited = local(project, *options)

            runs = [cold, again, edited]
            held = (
                [run["status"] for run in runs] == ["reproduced", "reproduced", "not-reproduced"]
                and "ran" not in again["setup"].values()
                and edited["setup"]["dependencies"] != "ran"
            )
            missed |= not held
            times = "".join(f"{run['duration_ms'] / 1000:6.1f} s" for run in runs)
            print(f"{name:12}{times}  {'ok' if held else 'MISSED'}", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
