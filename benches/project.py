#!/usr/bin/env python3
"""A report's three attempts on a real Python project, warm and at a commit not seen before, against one bare run.

The bare run is `docker run` of the report's snippet, in an image that has the project in place and compiled.
Usage: benches/project.py BINARY CLONE REVISION IMAGE SNIPPET RESULT
SNIPPET is Python whose last line is an expression, and RESULT what it shows. IMAGE holds the project's dependencies.
"""

import subprocess
import sys
import uuid
from pathlib import Path

from harness import local, medians, scratch, within

ROUNDS = 5
WARM_TARGET, NEAR_TARGET = 2, 3.5


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def compiled_image(clone: Path, revision: str, image: str) -> str:
    name = f"reproforge-bench-{uuid.uuid4().hex}"
    unpack = "mkdir /project && tar -xC /project && python3 -m compileall -qq -j0 /project; :"
    files = subprocess.run(["git", "-C", clone, "archive", revision], stdout=subprocess.PIPE, check=True).stdout
    try:
        subprocess.run(["docker", "run", "-i", "--name", name, "--network", "none", image, "sh", "-c", unpack], input=files, check=True)
        return output("docker", "commit", "--change", "ENV PYTHONPATH=/project:/project/src", name)
    finally:
        output("docker", "rm", name)


def main() -> None:
    if len(sys.argv) != 7:
        sys.exit(__doc__)
    clone, (revision, image, snippet, result) = Path(sys.argv[2]), sys.argv[3:]
    neighbours = output("git", "-C", clone, "rev-list", "--first-parent", "--skip=1", f"-{ROUNDS}", revision).split()
    bare_image = compiled_image(clone, revision, image)
    try:
        with scratch() as folder:
            prompts = "".join(f">>> {line}\n" for line in snippet.splitlines())
            (folder / "issue.md").write_text(f"# A wrong result\n\n```python\n{prompts}{result}\n```\n\nIt should be `42`.\n")

            def run(commit: str) -> None:
                options = ["--issue", f"{folder}/issue.md", "--output", f"{folder}/bundle"]
                report = local(clone, "--revision", commit, "--image", image, *options)
                assert [attempt["outcome"] for attempt in report["attempts"]] == ["matched"] * 3, report

            run(revision)
            warm, near, bare = medians(
                ROUNDS,
                lambda: run(revision),
                lambda: run(neighbours.pop(0)),
                lambda: output("docker", "run", "--rm", "--network", "none", bare_image, "python3", "-c", snippet),
            )
    finally:
        output("docker", "rmi", bare_image)
    sys.exit(not within("warm", warm, "bare", bare, WARM_TARGET) & within("near", near, "bare", bare, NEAR_TARGET))


if __name__ == "__main__":
    main()
