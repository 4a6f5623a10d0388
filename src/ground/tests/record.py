#!/usr/bin/env python3
"""Writes probes.jsonl anew from real runs of each case. Usage: record.py BINARY IMAGE"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
SNIPPET = '```python\nimport shop\nprint(shop.slug("A  B"))\n```'


def probes(report: str, is_fixed: bool) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        project, issue, bundle = (Path(scratch, name) for name in ("shop", "issue.md", "bundle"))
        project.mkdir()
        (project / "shop.py").write_text((HERE / "shop.py").read_text().replace("IS_FIXED = False", f"IS_FIXED = {is_fixed}"))
        (project / "pyproject.toml").write_text('[project]\nname = "shop"\nversion = "1.0"\n')
        issue.write_text(report.replace("SNIPPET", SNIPPET))
        options = ["--issue", str(issue), "--image", sys.argv[2], "--attempts", "1", "--output", str(bundle), "--json"]
        done = subprocess.run([sys.argv[1], "local", str(project), *options], capture_output=True, text=True)
        print(json.loads(done.stdout)["status"], end=" ")
        return json.loads((bundle / "probes.json").read_text())["here"] if (bundle / "probes.json").exists() else []


parts = re.split(r"^=== (.+):.*\n", (HERE / "cases.txt").read_text(), flags=re.MULTILINE)[1:]
with open(HERE / "probes.jsonl", "w") as out:
    for name, text in zip(parts[::2], parts[1::2]):
        out.write(json.dumps([name, probes(text, False), probes(text, True)], separators=(",", ":")) + "\n")
        print(name, flush=True)
