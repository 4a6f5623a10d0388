"""Installs a project's dependencies, never the project. Offline, it takes what the image offers and goes on."""

# ruff: noqa: F821
import glob
import importlib.util
import json
import os
import re
import subprocess
import sys
from typing import Any, List, Optional

JOB = json.loads(sys.argv[1])
# How often what an installer objects to is left out, before all the reporter's versions are.
MOST_ROUNDS = 8
# With what they import, these are most of the standard library that projects and their tests load.
MUCH_USED = """argparse asyncio configparser csv dataclasses datetime decimal difflib doctest fractions gzip http.cookiejar
importlib.metadata importlib.resources json logging.handlers multiprocessing.pool pathlib pdb pickle pkgutil platform pprint
runpy statistics subprocess sysconfig tarfile tempfile typing unittest.mock urllib.request uuid xml.etree.ElementTree zipfile"""


def normal(name: str) -> str:
    return re.sub(r"[_.]", "-", re.split(r"[^\w.-]", name.strip())[0].lower())


def listed(value: Any) -> List[str]:
    lines = value.splitlines() if isinstance(value, str) else [str(item) for item in value or []]
    lines = [line.split(" #")[0].strip() for line in lines]
    return [line for line in lines if line[:1].isalnum() and normal(line) != JOB["own"]]


def computed_requirements() -> List[str]:
    arguments = setup_arguments()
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


def with_uv(*arguments: str, day: Optional[str] = None) -> Any:
    """None where there is no uv. A dependency that needs the project gets the checkout, and not a release."""
    program = find_uv(JOB["online"])
    never = ["--override", file_of(["%s ; python_version < '0'" % JOB["own"]])] if JOB["own"] else []
    return program and uv(program, *never, *arguments, day=day)


def constrained(requirements: List[str], pins: List[str]) -> List[str]:
    return (["--constraint", file_of(pins)] if pins else []) + requirements


def install(requirements: List[str], pins: List[str], day: Optional[str]) -> bool:
    arguments = constrained(requirements, pins)
    tried = with_uv(*arguments, day=day)
    return bool(tried and tried.ok) or pip(*arguments, day=day).ok


def named_in(output: str, requirements: List[str]) -> List[str]:
    complaint = re.split("(?i)error|\u00d7", output, maxsplit=1)[-1]
    named = {normal(word) for word in re.findall(r"[\w.-]+", complaint)}
    return [one for one in requirements if normal(one) in named]


def install_best(requirements: List[str]) -> bool:
    """The lock file comes first, then the reporter's versions, and then the day."""
    day, locked = JOB["day"], JOB["locked"]
    settled = {normal(pin) for pin in locked} | {JOB["own"]}
    pins = [pin for pin in JOB["reported"] if normal(pin) not in settled]
    # An old test tool may no longer build, and most reports need none.
    tools = [one for one in JOB["for_tests"] if day and one in requirements]
    for _ in range(MOST_ROUNDS):
        if not requirements or not (pins or tools):
            break
        arguments = constrained(requirements, locked + pins)
        tried = with_uv(*arguments, day=day) or pip(*arguments, day=day)
        if tried.ok:
            return True
        refused = named_in(tried.output, pins) or named_in(tried.output, [] if locked else tools) or pins
        if not refused:
            break
        print("Going on without %s." % ", ".join(refused))
        requirements = [one for one in requirements if one not in refused or one not in tools]
        pins, tools = ([one for one in group if one not in refused] for group in (pins, tools))
    if requirements and locked:
        if install(requirements, locked, day) or (day and install(requirements, locked, None)):
            return True
        print("The locked versions cannot be installed. Trying those that the manifest allows.")
    return not requirements or install(requirements, [], day)


def install_online() -> bool:
    if not importlib.util.find_spec("pip") and subprocess.call([sys.executable, "-I", "-m", "ensurepip"]):
        sys.exit("This image has no pip. Choose one that has, such as python:3.12-slim.")
    if find_uv(True):
        make_environment(JOB["environment"])
    if JOB["groups"] and not importlib.util.find_spec("setuptools"):
        # setup.py needs it. The path files of what was just installed are read only at a start.
        if not install(["setuptools"], [], JOB["day"]):
            return False
        import site

        site.main()
        for folder in glob.glob(JOB["environment"] + "/lib/*/site-packages"):
            site.addsitedir(folder)
        importlib.invalidate_caches()
    return install_best(wanted()) and (not JOB["forced"] or install([JOB["forced"]], [], None))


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


def has_local_index() -> bool:
    return any(name.endswith("index-url") and value.startswith(("file:", "/")) for name, value in pip_settings().items())


def install_offline() -> None:
    has_index = has_local_index()
    only_local = [] if has_index else ["--no-index"]

    def take(*arguments: str) -> bool:
        return pip("--retries=0", "--timeout=1", *only_local, *arguments).ok

    requirements = [one for one in wanted() if "://" not in one and (has_index or is_offered(one))]
    tried = requirements and with_uv("--offline", *only_local, *requirements)
    if not requirements or (tried and tried.ok) or take(*requirements):
        return
    # A pin that the image lacks is most often a test tool's, and each start of pip is slow.
    own = [one for one in requirements if one not in JOB["for_tests"]]
    if take(*own, *(unpinned(one) for one in requirements if one not in own)):
        return
    # The project's own needs go last, so that a test tool does not decide their versions.
    for one in reversed(requirements):
        if take(one) or (unpinned(one) != one and take(unpinned(one))):
            continue
        if take("--no-deps", one):
            print("%s asks for versions that the image lacks. Taking those that it has." % one)
            for name in unmet_requirements():
                take(name)
        else:
            print("%s could not be installed. Going on without it." % one)


def compile_standard_library() -> None:
    load = "import sys\nfor name in sys.argv[1:]:\n try: __import__(name)\n except ImportError: pass"
    subprocess.call([sys.executable, "-I", "-c", load, *MUCH_USED.split()])


# The official images have none, so every attempt would compile what it imports.
HAS_BYTECODE = os.path.exists(importlib.util.find_spec("difflib").cached or "/")
if not HAS_BYTECODE:
    compile_standard_library()
if JOB["online"]:
    sys.exit(0 if install_online() else 1)
elif has_local_index() or "find-links" in pip_settings():
    install_offline()
else:
    print("There is no network and the image offers no packages, so nothing is installed.")
    if HAS_BYTECODE:
        with open(JOB["untouched"], "a") as claims:
            claims.write(".")
