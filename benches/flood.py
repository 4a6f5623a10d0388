#!/usr/bin/env python3
"""Three attempts that each print 1 GB and then fail: the memory that it takes, and the size of the bundle.

Usage: benches/flood.py [BINARY], after tests/images/ensure.sh python
"""

import resource
import sys

from harness import local, scratch

IMAGE = "reproforge-test/python"
MOST_RESIDENT_MB = 64
MOST_BUNDLE_MB = 20
FLOOD = """import sys

for _ in range(5000):
    for stream in (sys.stdout, sys.stderr):
        stream.write(("noise " * 16 + "...\\n") * 1000)
{}["last"]
"""


def main() -> None:
    with scratch() as folder:
        project = folder / "project"
        project.mkdir()
        (project / "flood.py").write_text(FLOOD)
        report = local(project, "--image", IMAGE, "--command", "python flood.py")
        # The run is the only child so far. Linux counts in KiB, and macOS in bytes.
        resident = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        bundle = sum(path.stat().st_size for path in (project / ".reproforge").rglob("*") if path.is_file()) / 1e6
    seen = report["status"] == "reproduced" and report["failure"]["type"] == "KeyError"
    print(
        f"{resident:.0f} MB resident (target: at most {MOST_RESIDENT_MB}), a bundle of {bundle:.1f} MB (at most "
        f"{MOST_BUNDLE_MB}), {report['duration_ms'] / 1000:.0f} s, the failure {'seen' if seen else 'MISSED'}"
    )
    sys.exit(not seen or resident > MOST_RESIDENT_MB or bundle > MOST_BUNDLE_MB)


if __name__ == "__main__":
    main()
