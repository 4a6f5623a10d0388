#!/usr/bin/env python3
"""Ten attempts of a short command, against a shell loop of `docker run --rm` with the same hardening.

Usage: benches/attempts.py [BINARY], after tests/images/ensure.sh python
"""

import subprocess
import sys

from harness import local, medians, scratch, within

IMAGE = "reproforge-test/python"
COMMAND = "python -c pass"
TARGET = 0.3
HARDENING = (
    "--network none --cap-drop ALL --security-opt no-new-privileges --read-only --memory 2g --memory-swap 2g "
    "--cpu-quota 200000 --pids-limit 256 --tmpfs /tmp:exec --tmpfs /home/sandbox:exec --volume /workspace"
)
LOOP = f"for _ in 1 2 3 4 5 6 7 8 9 10; do docker run --rm {HARDENING} {IMAGE} sh -c '{COMMAND}' || exit; done"


def main() -> None:
    with scratch() as folder:
        project = folder / "project"
        project.mkdir()
        (project / "app.py").write_text("")

        def attempts() -> None:
            report = local(project, "--image", IMAGE, "--attempts", "10", "--command", COMMAND)
            assert [attempt["outcome"] for attempt in report["attempts"]] == ["absent"] * 10

        attempts()
        ours, loop = medians(5, attempts, lambda: subprocess.run(["sh", "-c", LOOP], check=True))
    sys.exit(not within("reproforge", ours, "loop", loop, TARGET))


if __name__ == "__main__":
    main()
