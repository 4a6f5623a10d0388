#!/usr/bin/env python3
"""A cold set-up of a real Python project through the allowlist, with uv and with pip.

Usage: benches/installers.py BINARY CLONE REVISION IMAGE, with the variables of docs/network.md that your network needs
"""

import sys
from pathlib import Path

from harness import local, medians, scratch, within

TARGET = 0.5


def main() -> None:
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    clone, (revision, image) = Path(sys.argv[2]), sys.argv[3:]
    with scratch() as folder:

        def set_up(installer: str) -> None:
            (folder / "config.yml").write_text(f"environment: {{REPROFORGE_INSTALLER: {installer}}}\n")
            options = ["--config", f"{folder}/config.yml", "--output", f"{folder}/bundle", "--setup-network", "allowlist"]
            local(clone, "--revision", revision, "--image", image, "--no-cache", "--attempts", "1", "--command", "true", *options)
            log = (folder / "bundle/logs/dependencies-1/1.stdout.log").read_text()
            assert ("Successfully installed" in log) == (installer == "pip"), log

        uv, pip = medians(3, lambda: set_up("uv"), lambda: set_up("pip"))
    sys.exit(not within("uv", uv, "pip", pip, TARGET))


if __name__ == "__main__":
    main()
