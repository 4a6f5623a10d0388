#!/usr/bin/env python3
"""Five attempts with a Redis service, against five without.

Usage: benches/service.py [BINARY], after tests/images/ensure.sh python services
"""

import sys
from pathlib import Path
from typing import Callable

from harness import local, medians, scratch, within

TARGET = 2.5
REDIS = 'services: {redis: {image: reproforge-test/services, command: redis-server --save "", port: 6379}}\n'


def attempts(project: Path, configuration: str) -> Callable[[], None]:
    project.mkdir()
    (project / "app.py").write_text("")
    (project / ".reproforge.yml").write_text(configuration)

    def run() -> None:
        options = ["--image", "reproforge-test/python", "--attempts", "5", "--jobs", "1", "--command", "python -c pass"]
        assert [attempt["outcome"] for attempt in local(project, *options)["attempts"]] == ["absent"] * 5

    run()
    return run


def main() -> None:
    with scratch() as folder:
        served, bare = medians(5, attempts(folder / "served", REDIS), attempts(folder / "bare", ""))
    sys.exit(not within("with Redis", served, "without", bare, TARGET))


if __name__ == "__main__":
    main()
