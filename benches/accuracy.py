#!/usr/bin/env python3
"""Scores ReproForge on reports whose bug and fix are known.

A case is a folder with issue.md and case.json, which holds `repo`, `buggy` and `fixed`. The first run keeps each bundle under
--keep. With --replay, the probes in those bundles are weighed again with no Docker, which scores a change to grounding in seconds.
"""

import argparse
import json
import os
import re
import subprocess
from collections import Counter
from datetime import datetime, timezone
from pathlib import Path

PRESENT = {"reproduced", "probably-reproduced", "flaky"}
ABSENT = {"not-reproduced", "already-fixed"}


def an_hour_after(clone: Path, commit: str) -> str:
    seconds = subprocess.check_output(["git", "-C", clone, "log", "-1", "--format=%ct", commit])
    return datetime.fromtimestamp(int(seconds) + 3600, timezone.utc).isoformat()


def replayed(command: list[str], bundle: Path, is_dated: bool) -> tuple[str, str]:
    if not (bundle / "probes.json").exists():
        report = bundle / "report.json"
        return (json.loads(report.read_text())["status"] if report.exists() else "not-run"), ""
    probes = json.loads((bundle / "probes.json").read_text())
    probes["earlier"] = [past for past in probes["earlier"] if is_dated or not past["is_by_date"]]
    done = subprocess.run([*command, "--dry-run", "--probes", "/dev/stdin"], input=json.dumps(probes), capture_output=True, text=True)
    found = re.search(r'"The probes point to ([a-z-]+)\. (.*)"', done.stdout)
    return (found[1], found[2]) if found else ("stale", done.stderr.strip())


def status(args: argparse.Namespace, folder: Path, case: dict[str, str], side: str) -> tuple[str, str]:
    clone, bundle = args.repos / case["repo"], args.keep / folder.name / side
    command = [args.binary, "local", str(clone), "--issue", str(folder / "issue.md"), "--revision", case[side], "--json", *args.options]
    if args.replay:
        return replayed(command, bundle, args.dated)
    if args.dated:
        command += ["--reported-at", an_hour_after(clone, case["buggy"])]
    report = json.loads(subprocess.run([*command, "--output", str(bundle)], capture_output=True, text=True).stdout)
    return report["status"], (report.get("grounding") or {}).get("reason", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, required=True)
    parser.add_argument("--repos", type=Path, required=True, help="git clones, as OWNER/NAME")
    parser.add_argument("--keep", type=Path, required=True, help="where the bundles go")
    parser.add_argument("--binary", default="target/release/reproforge")
    parser.add_argument("--only", default="*", help="a glob of case names")
    parser.add_argument("--dated", action="store_true", help="date each report an hour after its buggy commit")
    parser.add_argument("--replay", action="store_true")
    parser.add_argument("options", nargs="*", help="after --, for each run")
    args = parser.parse_args()
    # The run at the fix must not learn from the one at the bug.
    os.environ["REPROFORGE_MEMORY"] = "off"
    count: Counter[str] = Counter()
    for path in sorted(args.cases.glob(f"{args.only}/case.json")):
        case = json.loads(path.read_text())
        (before, why), (after, why_after) = (status(args, path.parent, case, side) for side in ("buggy", "fixed"))
        is_false = before in ABSENT or after in PRESENT
        is_caught = before == "reproduced" and not is_false
        count.update(bugs=1, caught=is_caught, cleared=is_caught and after in ABSENT, false=is_false)
        print(f"{path.parent.name:32} {before:25} {after:25} {'FALSE ' * is_false}{why_after if is_caught or after in PRESENT else why}", flush=True)
    print(" ".join(f"{name}={int(count[name])}" for name in ("bugs", "caught", "cleared", "false")))


if __name__ == "__main__":
    main()
