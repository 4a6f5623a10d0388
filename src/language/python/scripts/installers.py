"""Runs uv and pip with the same settings. This text is put before install.py."""

import configparser
import functools
import glob
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from typing import Dict, List, NamedTuple, Optional

PYPI = "https://pypi.org/simple"
# Each of pip's settings that uv has too, and those that change nothing that is installed.
UV_OPTIONS = {"index-url": "--default-index", "find-links": "--find-links", "trusted-host": "--allow-insecure-host"}
HARMLESS = "no-index cert break-system-packages disable-pip-version-check root-user-action no-cache-dir timeout default-timeout"
# Older ones cannot build a package for today's pip, or do not start on this Python.
BUILD_TOOLS, OLDEST_BUILD_TOOLS = ("setuptools", "wheel"), "2023-10-02" if sys.version_info >= (3, 12) else "2020-01-01"

Tried = NamedTuple("Tried", [("ok", bool), ("output", str)])


def run_installer(command: List[str], without: str = "") -> Tried:
    environment = dict(os.environ)
    # Neither the checkout nor its version may reach the build of a dependency.
    paths = environment.get("PYTHONPATH", "").split(":")
    environment["PYTHONPATH"] = ":".join(path for path in paths if not (path + "/").startswith(os.getcwd() + "/"))
    versions = "SETUPTOOLS_SCM_PRETEND_VERSION PDM_BUILD_SCM_VERSION POETRY_DYNAMIC_VERSIONING_BYPASS"
    # The official images have no bytecode for the standard library, and keep what pip's own imports now write.
    for name in ("%s PYTHONDONTWRITEBYTECODE %s" % (versions, without)).split():
        environment.pop(name, None)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    lines = []
    with subprocess.Popen(command, env=environment, cwd=tempfile.mkdtemp(), **pipes) as process:
        for line in process.stdout:
            lines.append(line)
            os.write(1, line)
    return Tried(process.returncode == 0, b"".join(lines).decode(errors="replace"))


@functools.lru_cache()
def pip_settings() -> Dict[str, str]:
    files = configparser.RawConfigParser(strict=False)
    files.read(["/etc/xdg/pip/pip.conf", "/etc/pip.conf", sys.prefix + "/pip.conf", os.environ.get("PIP_CONFIG_FILE", "")])
    pairs = [pair for section in ("global", "install") if files.has_section(section) for pair in files.items(section)]
    pairs += [(name[4:], value) for name, value in os.environ.items() if name.startswith("PIP_")]
    return {name.lower().replace("_", "-"): value for name, value in pairs if value}


def file_of(lines: List[str]) -> str:
    with tempfile.NamedTemporaryFile("w", suffix=".txt", delete=False) as file:
        file.write("\n".join(lines))
    return file.name


def last_day(package: str, day: str) -> str:
    return max(day, OLDEST_BUILD_TOOLS) if package in BUILD_TOOLS else day


def pip(*arguments: str, day: Optional[str] = None) -> Tried:
    command = [sys.executable, "-m", "pip", "install", "--no-cache-dir", *arguments]
    if not day:
        return run_installer(command)
    index = serve_dated(pip_settings().get("index-url", PYPI), lambda name: last_day(name, day))  # noqa: F821
    return run_installer(command + ["--force-reinstall", "--index-url", index], without="PIP_NO_INDEX PIP_FIND_LINKS")


@functools.lru_cache()
def find_uv(online: bool) -> Optional[str]:
    """The image's, else one from its wheel, which stays out of the set-up. None where it would pass over a setting."""
    unknown = set(pip_settings()) - set(UV_OPTIONS) - set(HARMLESS.split())
    if unknown or os.environ.get("REPROFORGE_INSTALLER") == "pip":
        return None
    if shutil.which("uv"):
        return shutil.which("uv")
    folders, own = pip_settings().get("find-links", "").split(), tempfile.mkdtemp()
    pattern = "uv-*linux*%s*.whl" % os.uname().machine
    wheels = [wheel for folder in folders for wheel in glob.glob(os.path.join(folder, pattern))]
    if online and not wheels:
        options = ["--quiet", "--no-cache-dir", "--retries=1", "--only-binary=:all:", "--dest", own, "uv"]
        subprocess.call([sys.executable, "-I", "-m", "pip", "download", *options], stderr=subprocess.DEVNULL)
        wheels = glob.glob(os.path.join(own, pattern))
    try:
        with zipfile.ZipFile(wheels[-1]) as wheel:
            program = wheel.extract([name for name in wheel.namelist() if name.endswith("/scripts/uv")][0], own)
        os.chmod(program, 0o755)
        subprocess.check_output([program, "--version"])
        return program
    except (IndexError, OSError, zipfile.BadZipFile, subprocess.CalledProcessError):
        return None


def uv(program: str, *arguments: str, day: Optional[str] = None) -> Tried:
    settings = {name: value for name, value in pip_settings().items() if not day or name not in ("find-links", "no-index")}
    options = ["--no-config", "--no-cache", "--no-python-downloads", "--link-mode=copy", "--compile-bytecode"]
    options += ["--break-system-packages", "--python", sys.executable]
    options += ["%s=%s" % (UV_OPTIONS[name], value) for name in UV_OPTIONS for value in settings.get(name, "").split()]
    if settings.get("no-index", "0").lower() not in ("0", "false", "no", "off") and "--no-index" not in arguments:
        options.append("--no-index")
    if day:
        options += ["--reinstall", "--exclude-newer=%sT23:59:59Z" % day]
        options += ["--exclude-newer-package=%s=%sT23:59:59Z" % (name, last_day(name, day)) for name in BUILD_TOOLS]
    # A mirror is among pip's settings, and uv calls this way of naming it outdated.
    return run_installer([program, "pip", "install", *options, *arguments], without="UV_INDEX_URL")
