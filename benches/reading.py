#!/usr/bin/env python3
"""Time the reading of long reports, and exit 1 if one is over the limits.

`ledger` reads the facts alone. The whole reader is timed in `local`, on a project of two languages with no image
named: that run reads the report, then stops before Docker. Each time is the least CPU time of several runs, less
that of the same command with no report to read, so it includes compiling the reader's patterns.
"""
import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

SIZE = 65_536
LIMIT_MS = 50
LIMIT_GROWTH = 15

HEAD = "# Wrong total\nOS: Debian 12\nRuntime: Python 3.11\nVersion: 1.2\n\n"
CALL = "```python\nimport shop\nshop.total([1, 1])\n```\n"
# Each shape is a beginning, a part that is repeated with its number for {n}, and an end.
SHAPES = {
    "prose": (CALL, "With `strict={n}` it returns 3, but it should be 2 as in **1.1**. It never raised before.\n", ""),
    "one line": (CALL, "it returns {n} but should be `2`, and ", ""),
    "script": ("```python\nimport shop\n", "print(shop.total([{n}, 1]))  # {n}\n", "```\n"),
    "transcript": ("```\n>>> import shop\n", ">>> shop.total([{n}, 1])\n{n}1\n", "```\n"),
    "trace": (
        CALL + "```\nTraceback (most recent call last):\n",
        '  File "/env/site-packages/shop/__init__.py", line {n}, in total\n    return total(prices)\n',
        "RecursionError: maximum recursion depth exceeded\n```\n",
    ),
    "log": (CALL + "Output:\n```\n", "12:00:01 INFO priced item {n} of the cart\n", "```\n"),
    "shell": ("```console\n", "$ python -m shop sum {n} 1\n{n}1\n", "```\n"),
    "many blocks": ("", "This fails:\n```python\nshop.total([{n}])\n```\nExpected:\n```\n{n}\n```\n", ""),
    "table": (CALL + "| Package | Version |\n|---|---|\n", "| package-{n} | 1.{n}.0 |\n", ""),
}


def report(shape: str, size: int) -> str:
    start, part, end = SHAPES[shape]
    middle = "".join(part.replace("{n}", str(n)) for n in range(size // 10))
    return (HEAD + start + middle)[: size - len(end) - 1] + "\n" + end


def cpu_ms(command: list[str | Path], says: str, runs: int) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return (usage.ru_utime + usage.ru_stime) * 1000

    times = []
    for _ in range(runs):
        before = spent()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        times.append(spent() - before)
        if says not in done.stdout + done.stderr:
            sys.exit(f"{command[1]} did not end as it should:\n{done.stderr}")
    return min(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", nargs="?", type=Path, default=Path("target/release/reproforge"))
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    binary = args.binary.resolve()
    if not binary.is_file():
        parser.error(f"{args.binary} is not there; run `cargo build --release`")

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["REPROFORGE_HOME"] = f"{scratch}/home"
        # libgit2 loads the system's certificates at each start, which takes longer than reading and varies more.
        os.environ["SSL_CERT_FILE"] = os.devnull
        project, path = Path(scratch, "shop"), Path(scratch, "report.md")
        (project / "shop").mkdir(parents=True)
        (project / "shop/__init__.py").write_text("def total(prices):\n    return sum(prices)\n")
        (project / "pyproject.toml").write_text('[project]\nname = "shop"\nversion = "1.2"\n')
        (project / "package.json").write_text('{"name": "shop"}')
        local: list[str | Path] = [binary, "local", project, "--command", "true"]
        readers = {
            "ledger": ([binary, "ledger", path, "--json"], "captured_from", cpu_ms([binary, "-V"], ".", args.runs)),
            "whole": ([*local, "--issue", path], "mixes", cpu_ms(local, "mixes", args.runs)),
        }
        print(f"{'reader':8}{'shape':13}{f'{SIZE:,}':>11}{f'{SIZE * 10:,}':>11}{'growth':>8}")
        over = False
        for name, (command, says, idle) in readers.items():
            for shape in SHAPES:
                times = []
                for size in (SIZE, SIZE * 10):
                    path.write_text(report(shape, size))
                    times.append(cpu_ms(command, says, args.runs) - idle)
                small, large = times
                is_over = small >= LIMIT_MS or large > small * LIMIT_GROWTH
                over |= is_over
                row = f"{name:8}{shape:13}{small:8.1f} ms{large:8.1f} ms{large / small:7.1f}x"
                print(row + ("  over the limit" if is_over else ""), flush=True)
    return int(over)


if __name__ == "__main__":
    sys.exit(main())
