#!/usr/bin/env python3
"""The peak memory of a run whose agent prints 100 MB of events, against one whose agent prints a single event.

The agent is a shell script, and no model is asked. Every event must be counted.
Usage: benches/agent_stream.py [BINARY], after tests/images/ensure.sh python
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from harness import BINARY, scratch

STREAM_BYTES = 100_000_000
TARGET_MB = 64
ITEM = {"type": "command_execution", "command": "pytest -q", "aggregated_output": "1 passed " * 40, "exit_code": 0}
EVENT = json.dumps({"type": "item.completed", "item": ITEM})
CONFIG = """
sandbox: {image: reproforge-test/python}
environment: {PATH: "/workspace:/usr/local/bin:/usr/bin:/bin"}
harness: {preferred: codex}
"""


def run(project: Path, events: int) -> tuple[float, float]:
    """The process's peak resident megabytes, and its seconds."""
    agent = project / "codex"
    agent.write_text(f"#!/bin/sh\nyes '{EVENT}' | head -n {events}\necho '{{\"type\": \"turn.completed\"}}'\n")
    agent.chmod(0o755)
    start = time.perf_counter()
    command = [BINARY, "local", project, "--issue", project / "report.md"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, _, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    report = json.loads((project / ".reproforge/report.json").read_text())
    if report["unanswered"] or report["interpretation"]["rounds"][0]["commands"] != events:
        sys.exit(f"not every event was read: {report}")
    return usage.ru_maxrss * 1024 / 1e6, seconds


def main() -> None:
    os.environ["REPROFORGE_SECRET_GRANTS"] = "OPENAI_API_KEY"
    os.environ["OPENAI_API_KEY"] = "sk-dummy-for-the-bench"
    os.environ["REPROFORGE_MODEL_URL"] = "http://stand-in.invalid"
    with scratch() as folder:
        project = folder / "project"
        project.mkdir()
        (project / ".reproforge.yml").write_text(CONFIG)
        (project / "report.md").write_text("# It is broken\n\nThe page does not work.\n")
        run(project, 1)
        events = STREAM_BYTES // (len(EVENT) + 1) + 1
        (idle, idle_seconds), (peak, seconds) = run(project, 1), run(project, events)
    print(f"1 event: {idle:.0f} MB, {idle_seconds:.1f} s")
    print(f"{events} events: {peak:.0f} MB, {seconds:.1f} s  {'ok' if peak < TARGET_MB else 'MISSED'}")
    sys.exit(peak >= TARGET_MB)


if __name__ == "__main__":
    main()
