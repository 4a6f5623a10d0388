"""Prints each installed package's name and version. Starting pip to ask takes longer than most attempts."""

import os
import re
import sys

# Isolated mode keeps the checkout's modules from standing in for these, and leaves PYTHONPATH to us.
folders = os.environ.get("PYTHONPATH", "").split(":") + sys.path
found = {}
for folder in filter(os.path.isdir, folders):
    for name in sorted(os.listdir(folder)):
        if name.endswith((".dist-info", ".egg-info")):
            path = os.path.join(folder, name)
            for metadata in filter(os.path.isfile, [path + "/METADATA", path + "/PKG-INFO", path]):
                with open(metadata, encoding="utf-8", errors="replace") as file:
                    text = file.read(4096)
                fields = [re.search(r"(?m)^%s: *(\S+)" % field, text) for field in ("Name", "Version")]
                if all(fields):
                    package, version = (field.group(1) for field in fields)
                    found.setdefault(re.sub(r"[-_.]+", "-", package).lower(), package + " " + version)
print("\n".join(found.values()))
