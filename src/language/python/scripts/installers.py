"""Runs uv and pip with the same settings. This text is put before install.py."""

import configparser
import fnmatch
import functools
import glob
import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import sysconfig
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


def target() -> str:
    """The Python that is installed for."""
    return shutil.which("python3", path=JOB["environment"] + "/bin") or sys.executable  # noqa: F821


def make_environment(folder: str) -> None:
    """What goes into the image must be committed, which takes longer than uv does. But uv would pass over the packages
    and settings that an image brings, so such an image is installed into."""
    own = sysconfig.get_path("purelib")
    brought = {os.path.basename(path).split("-")[0].lower() for path in glob.glob(own + "/*-info")}
    is_bare = brought <= {"pip", "setuptools", "wheel", "packaging"} and not os.path.exists(sys.prefix + "/pip.conf")
    if is_bare and sys.prefix == sys.base_prefix and not {"PYTHONUSERBASE", "REPROFORGE_CACHE_IS_COPIED"} & set(os.environ):
        made = subprocess.call([sys.executable, "-I", "-B", "-m", "venv", "--system-site-packages", "--without-pip", folder])
        if made != 0:
            shutil.rmtree(folder, ignore_errors=True)


def pip(*arguments: str, day: Optional[str] = None) -> Tried:
    command = [target(), "-m", "pip", "install", "--no-cache-dir", *arguments]
    if not day:
        return run_installer(command)
    index = serve_dated(pip_settings().get("index-url", PYPI), lambda name: last_day(name, day))  # noqa: F821
    return run_installer(command + ["--force-reinstall", "--index-url", index], without="PIP_NO_INDEX PIP_FIND_LINKS")


def uses_index() -> bool:
    return pip_settings().get("no-index", "0").lower() in ("0", "false", "no", "off")


def download_uv(pattern: str) -> io.BytesIO:
    """pip takes longer to read uv's long list of files than uv takes to install a project's dependencies."""
    offers = []
    for file in files_at(pip_settings().get("index-url", PYPI).rstrip("/") + "/uv/"):  # noqa: F821
        address, _, digest = file["url"].partition("#sha256=")
        name = address.rpartition("/")[2]
        if fnmatch.fnmatch(name, pattern) and re.match(r"uv-[\d.]+-", name) and not file.get("yanked"):
            version = [int(part) for part in name.split("-")[1].split(".")]
            # The build for musl is static, and so runs in any image.
            offers.append((version, "musl" in name, address, digest or file.get("hashes", {}).get("sha256", "")))
    _, _, address, digest = max(offers)
    with fetch(address) as reply:  # noqa: F821
        wheel = reply.read()
    if digest and hashlib.sha256(wheel).hexdigest() != digest:
        raise ValueError("uv's wheel is not the one that the index lists")
    return io.BytesIO(wheel)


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
    try:
        with zipfile.ZipFile(download_uv(pattern) if online and not wheels and uses_index() else wheels[-1]) as wheel:
            program = wheel.extract([name for name in wheel.namelist() if name.endswith("/scripts/uv")][0], own)
        os.chmod(program, 0o755)
        subprocess.check_output([program, "--version"])
        return program
    except Exception:  # Whatever went wrong, there is still pip.
        return None


def uv(program: str, *arguments: str, day: Optional[str] = None) -> Tried:
    settings = {name: value for name, value in pip_settings().items() if not day or name != "find-links"}
    options = ["--no-config", "--no-cache", "--no-python-downloads", "--link-mode=copy", "--compile-bytecode"]
    options += ["--break-system-packages", "--python", target()]
    options += ["%s=%s" % (UV_OPTIONS[name], value) for name in UV_OPTIONS for value in settings.get(name, "").split()]
    if not day and not uses_index() and "--no-index" not in arguments:
        options.append("--no-index")
    if day:
        options += ["--reinstall", "--exclude-newer=%sT23:59:59Z" % day]
        options += ["--exclude-newer-package=%s=%sT23:59:59Z" % (name, last_day(name, day)) for name in BUILD_TOOLS]
    # A mirror is among pip's settings, and uv calls this way of naming it outdated.
    return run_installer([program, "pip", "install", *options, *arguments], without="UV_INDEX_URL")
