"""Installs a project's dependencies, never the project. Offline, it takes what the image offers and goes on."""

import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
from typing import Any, List

JOB = json.loads(sys.argv[1])


def pip(*arguments: str) -> bool:
    environment = dict(os.environ)
    # Neither the checkout nor its version may reach the build of a dependency.
    paths = environment.get("PYTHONPATH", "").split(":")
    environment["PYTHONPATH"] = ":".join(path for path in paths if not (path + "/").startswith(os.getcwd() + "/"))
    for name in ("SETUPTOOLS_SCM_PRETEND_VERSION", "PDM_BUILD_SCM_VERSION", "POETRY_DYNAMIC_VERSIONING_BYPASS"):
        environment.pop(name, None)
    command = [sys.executable, "-m", "pip", "install", "--no-cache-dir", *arguments]
    return subprocess.call(command, env=environment, cwd=tempfile.mkdtemp()) == 0


def pip_settings() -> str:
    settings = ["%s=%s" % pair for pair in os.environ.items() if pair[0].startswith("PIP_")]
    for path in (os.environ.get("PIP_CONFIG_FILE", ""), "/etc/pip.conf", "/etc/xdg/pip/pip.conf", sys.prefix + "/pip.conf"):
        if os.path.isfile(path):
            with open(path) as file:
                settings.append(file.read())
    return "\n".join(settings).lower().replace("_", "-")


def normal(name: str) -> str:
    return re.sub(r"[_.]", "-", re.split(r"[^\w.-]", name.strip())[0].lower())


def listed(value: Any) -> List[str]:
    lines = value.splitlines() if isinstance(value, str) else [str(item) for item in value or []]
    lines = [line.split(" #")[0].strip() for line in lines]
    return [line for line in lines if line[:1].isalnum() and normal(line) != JOB["own"]]


def computed_requirements() -> List[str]:
    arguments = setup_arguments()  # noqa: F821
    JOB["own"] = JOB["own"] or normal(arguments.get("name", ""))
    found = listed(arguments.get("install_requires")) + listed(arguments.get("tests_require"))
    for extra, requirements in (arguments.get("extras_require") or {}).items():
        name, _, marker = extra.partition(":")
        if not name or normal(name) in JOB["groups"]:
            found += [one + " ; " + marker if marker else one for one in listed(requirements)]
    return found


def wanted() -> List[str]:
    computed = computed_requirements() if JOB["groups"] else []
    return [one for one in JOB["requirements"] + computed + JOB["for_tests"] if normal(one) != JOB["own"]]


def install_online() -> bool:
    if not importlib.util.find_spec("pip") and subprocess.call([sys.executable, "-I", "-m", "ensurepip"]):
        sys.exit("This image has no pip. Choose one that has, such as python:3.12-slim.")
    if JOB["groups"] and not importlib.util.find_spec("setuptools"):
        # setup.py needs it. The path files of what was just installed are read only at a start.
        if not pip("setuptools"):
            return False
        import site

        site.main()
        importlib.invalidate_caches()
    requirements = wanted()
    if requirements and JOB["locked"]:
        with tempfile.NamedTemporaryFile("w", suffix=".txt") as pins:
            pins.write("\n".join(JOB["locked"]))
            pins.flush()
            if pip("--constraint", pins.name, *requirements):
                return True
        print("The locked versions cannot be installed. Trying those that the manifest allows.")
    return not requirements or pip(*requirements)


def is_offered(requirement: str) -> bool:
    """False when the folders of PIP_FIND_LINKS plainly lack it, which saves a start of pip to hear so."""
    folders = os.environ.get("PIP_FIND_LINKS", "").split()
    if not folders or not all(map(os.path.isdir, folders)):
        return True
    if any(normal(file).startswith(normal(requirement) + "-") for folder in folders for file in os.listdir(folder)):
        return True
    print("The image offers no package for %s." % requirement)
    return False


def unpinned(requirement: str) -> str:
    return re.sub(r"^([^;=]+)==[^;]+", r"\1", requirement)


def unmet_requirements() -> List[str]:
    checked = subprocess.run([sys.executable, "-I", "-m", "pip", "check"], stdout=subprocess.PIPE, universal_newlines=True)
    names = re.findall(r"requires ([\w.-]+), which is not installed", checked.stdout)
    return sorted(name for name in set(names) if normal(name) != JOB["own"])


def install_offline() -> None:
    settings = pip_settings()
    has_index = re.search(r"index-url\s*=\s*(file:|/)", settings)
    if not has_index and "find-links" not in settings:
        print("There is no network and the image offers no packages, so nothing is installed.")
        return
    options = ["--retries=0", "--timeout=1"] + ([] if has_index else ["--no-index"])
    requirements = [one for one in wanted() if "://" not in one and (has_index or is_offered(one))]
    if not requirements or pip(*options, *requirements):
        return
    # A pin that the image lacks is most often a test tool's, and each start of pip is slow.
    own = [one for one in requirements if one not in JOB["for_tests"]]
    if pip(*options, *own, *(unpinned(one) for one in requirements if one not in own)):
        return
    # The project's own needs go last, so that a test tool does not decide their versions.
    for one in reversed(requirements):
        if pip(*options, one) or (unpinned(one) != one and pip(*options, unpinned(one))):
            continue
        if pip(*options, "--no-deps", one):
            print("%s asks for versions that the image lacks. Taking those that it has." % one)
            for name in unmet_requirements():
                pip(*options, name)
        else:
            print("%s could not be installed. Going on without it." % one)


if not JOB["online"]:
    install_offline()
elif not install_online():
    sys.exit(1)
