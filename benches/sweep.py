#!/usr/bin/env python3
"""A sweep of 100 reports against a sweep of 10, both with the set-up cached, and then the 100 again, unchanged.

Every report has code of its own, and gets its three attempts. A cold cache would add the same time to both sides, and so
flatter the ratio.
Usage: benches/sweep.py [BINARY], after tests/images/ensure.sh python
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from harness import BINARY, scratch, seconds

FIXTURE = Path(__file__).parent.parent / "fixture_repos" / "python"
TARGET = 11


def sweep(folder: Path, count: int, skipped: bool = False) -> float:
    reports = folder / f"reports-{count}"
    reports.mkdir(exist_ok=True)
    text = (FIXTURE / "issue.md").read_text()
    for number in range(count):
        (reports / f"{number}.md").write_text(text.replace("format_span(0,", f"format_span(0 * {number},"))

    output = folder / f"output-{count}"
    command = [BINARY, "sweep", folder / "project", "--reports", reports, "--output", output]
    command += ["--image", "reproforge-test/python", *([] if skipped else ["--rerun"])]
    took = seconds(lambda: subprocess.run(command, capture_output=True, check=True))
    rows = json.loads((output / "sweep.json").read_text())["reports"]
    if [(row["status"], row["skipped"]) for row in rows] != [("reproduced", skipped)] * count:
        sys.exit(f"The sweep of {count} did not give the expected table: {rows}")
    return took


def main() -> None:
    with scratch() as folder:
        shutil.copytree(FIXTURE, folder / "project")
        sweep(folder, 1)
        # The short side goes before and after, so that a change in the machine's load falls on both.
        before, hundred, after = sweep(folder, 10), sweep(folder, 100), sweep(folder, 10)
        unchanged = sweep(folder, 100, skipped=True)
    ratio = hundred / ((before + after) / 2)
    print(f"10 reports: {before:.1f} s and {after:.1f} s. 100 reports: {hundred:.1f} s, and {unchanged:.1f} s unchanged.")
    print(f"Ratio {ratio:.1f}, target {TARGET}: {'ok' if ratio <= TARGET else 'MISSED'}")
    sys.exit(ratio > TARGET)


if __name__ == "__main__":
    main()
