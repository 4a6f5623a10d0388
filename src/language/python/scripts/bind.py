"""Gives the checkout what an install would: metadata, commands, version files and compiled extensions.

It runs for each tree, so what few projects need is imported where it is used.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any, Dict, Optional

JOB = json.loads(sys.argv[1])
SITE, BIN = Path(JOB["folder"], "site"), Path(JOB["folder"], "bin")

VERSION_MODULE = """__version__ = version = {version!r}
__version_tuple__ = version_tuple = {version_tuple!r}
__commit_id__ = commit_id = None
"""
COMMAND = """#!{python}
import sys
from {module} import {name}
sys.exit({call}())
"""


def write(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    path.chmod(mode)


def described_version() -> Optional[str]:
    found = re.search(r"(\d+(?:\.\d+)*)((?:a|b|rc)\d+)?.*-(\d+)-(g[0-9a-f]+)", os.environ.get("REPROFORGE_DESCRIBE", ""))
    if not found:
        return None
    tag, distance, commit = found.group(1) + (found.group(2) or ""), found.group(3), found.group(4)
    if distance == "0":
        return tag
    return "%s.dev%s+%s" % (re.sub(r"\d+$", lambda last: str(int(last.group()) + 1), tag), distance, commit)


def take_computed(arguments: Dict[str, Any]) -> None:
    JOB["name"] = JOB["name"] or arguments.get("name")
    JOB["version"] = JOB["version"] or arguments.get("version")
    points = arguments.get("entry_points") or {}
    if isinstance(points, str):
        import configparser

        sections = configparser.ConfigParser(delimiters="=")
        sections.read_string(re.sub(r"(?m)^[ \t]+", "", points))
        points = {group: ["=".join(pair) for pair in sections.items(group)] for group in sections.sections()}
    for group, lines in points.items():
        for line in lines.strip().splitlines() if isinstance(lines, str) else lines:
            name, _, target = line.partition("=")
            JOB["entry_points"].setdefault(group, {})[name.strip()] = target.strip()
    options = arguments.get("use_scm_version")
    if isinstance(options, dict) and "write_to" in options:
        JOB["version_files"].append({"path": str(options["write_to"]), "template": options.get("write_to_template")})


def write_version_files(version: str) -> None:
    parts = tuple(int(part) if part.isdigit() else part for part in re.split(r"[.+]", version))
    for file in JOB["version_files"]:
        places = [Path(root, file["path"]) for root in [""] + JOB["roots"]]
        path = next((place for place in places if place.parent.is_dir()), places[0])
        template = file["template"] or (VERSION_MODULE if path.suffix == ".py" else "{version}")
        try:
            write(path, template.format(version, version=version, version_tuple=parts))
        except (KeyError, AttributeError):
            write(path, VERSION_MODULE.format(version=version, version_tuple=parts))


def write_metadata(version: str) -> None:
    folder = SITE / re.sub(r"[^\w.+!-]", "_", "%s-%s.dist-info" % (re.sub(r"[-.]", "_", JOB["name"]), version))
    write(folder / "METADATA", "Metadata-Version: 2.1\nName: %s\nVersion: %s\n" % (JOB["name"], version))
    write(folder / "RECORD", "")
    lines = []
    for group, points in JOB["entry_points"].items():
        lines += ["[%s]" % group] + ["%s = %s" % point for point in points.items()]
    write(folder / "entry_points.txt", "\n".join(lines) + "\n")


def write_commands() -> None:
    for command, target in JOB["entry_points"].get("console_scripts", {}).items():
        module, _, call = (part.strip() for part in target.split("[")[0].partition(":"))
        text = COMMAND.format(python=sys.executable, module=module, name=call.split(".")[0], call=call)
        write(BIN / Path(command).name, text, 0o755)
    for script in filter(Path.is_file, map(Path, JOB["scripts"])):
        first = script.read_bytes().split(b"\n")[0]
        runner = sys.executable if b"python" in first or script.suffix == ".py" else first[2:].decode() or "sh"
        write(BIN / script.name, '#!/bin/sh\nexec %s "%s" "$@"\n' % (runner, script.resolve()), 0o755)
    if not shutil.which("python"):
        (BIN / "python").symlink_to(sys.executable)


def compile_extensions() -> bool:
    """Builds the project aside, and moves into the checkout's packages only the files that they lack."""
    import subprocess
    import tempfile

    built = Path(tempfile.mkdtemp())
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--no-cache-dir"]
    command = [sys.executable, "-I", "-m", "pip", "install", *options, "--target", str(built), os.getcwd()]
    if subprocess.call(command, env=dict(os.environ, PYTHONPATH="")):
        return False
    roots = [Path(root) for root in JOB["roots"]] + [SITE]
    for file in filter(Path.is_file, sorted(built.rglob("*"))):
        path = file.relative_to(built)
        top = path.parts[0]
        if top != "bin" and not top.endswith(".dist-info"):
            target = next((root for root in roots if (root / top).exists()), SITE) / path
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(str(file), str(target))
    return True


shutil.rmtree(JOB["folder"], ignore_errors=True)
SITE.mkdir(parents=True)
BIN.mkdir()
for package, source in JOB["renamed"].items():
    (SITE / package).symlink_to(Path(source).resolve())
if JOB["run_setup_py"]:
    take_computed(setup_arguments())  # noqa: F821
VERSION = str(JOB["version"] or JOB["written_version"] or described_version() or "0.0.0")
write_version_files(VERSION)
write_commands()
if JOB["name"]:
    write_metadata(VERSION)
if JOB["compile"] and not compile_extensions():
    print("The project's extensions could not be compiled.", file=sys.stderr)
    sys.exit(1 if JOB["online"] else 0)
