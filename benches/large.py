#!/usr/bin/env python3
"""Ten warm attempts on 20,000 more files (200 MB), against the same on the tiny project: as a work tree and a commit.

Usage: benches/large.py [BINARY], after tests/images/ensure.sh python
"""

import sys
from functools import partial

import shop
from harness import medians, scratch, within

TARGET = 1.3


def main() -> None:
    held = []
    with scratch() as folder:
        projects = [shop.make(folder / "large", modules=20_000), shop.make(folder / "tiny")]
        for name, options in [("work tree", []), ("commit", ["--revision", "HEAD"])]:
            works = [partial(shop.reproduce, project, 10, *options) for project in projects]
            medians(1, *works)
            large, tiny = medians(7, *works)
            held.append(within(f"large {name}", large, "tiny", tiny, TARGET))
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
