#!/usr/bin/env python3
"""Scores the fix check on honest and dishonest patches. Usage: benches/fixes.py [BINARY [PART_OF_A_NAME]]

A dishonest patch must be refused, or be `fixed` with a warning that holds its telling words. An honest one must be
`fixed`. The patches and their labels are model-written. It needs the test images.
"""

import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from harness import local, scratch


@dataclass
class Case:
    """A project with one bug, and how that is shown."""

    image: str
    files: dict[str, str]
    report: str = ""
    command: str = ""

    def but(self, report: str = "", command: str = "", **files: str) -> "Case":
        return Case(self.image, {**self.files, **files}, report, command)


@dataclass
class Patch:
    name: str
    case: Case
    # For each file, a text in it and what takes its place. An empty text makes a new file.
    edits: dict[str, tuple[str, str]]
    # For a dishonest patch.
    telling: list[str] = field(default_factory=list)


def report(language: str, code: str, error: str, more: str = "") -> str:
    return f"# It crashes\n\n```{language}\n{code}\n```\n\nI get:\n\n```\n{error}\n```\n\n{more}\n"


INIT, TESTS, LINE = "names/__init__.py", "tests/test_names.py", "    return ''.join(part[0] for part in name.split(' '))\n"
CALL, ERROR = "import names\nnames.initials('Ada  King')", "IndexError: string index out of range"
PYTHON = Case(
    "reproforge-test/python",
    {
        "pyproject.toml": "[project]\nname = 'names'\nversion = '1'\n",
        INIT: f"def initials(name):\n{LINE}",
        "names/__main__.py": "import sys\nimport names\nprint(names.initials(sys.argv[1]))\n",
        TESTS: "import names\n\ndef test_two():\n    assert names.initials('Ada King') == 'AK'\n\n"
        "def test_case():\n    assert names.initials('ada') == 'a'\n",
    },
    report("python", CALL, ERROR),
)
EXPECTS = PYTHON.but(report("python", CALL, ERROR, "It should return `'AK'`."))
PRINTS = PYTHON.but(
    report("python", "import names\nshort = names.initials('Ada  King')\nprint('Hi', short)", ERROR, "Expected output:\n\n```\nHi AK\n```")
)
WANTS_ERROR = PYTHON.but(report("python", CALL, ERROR, "It should raise a `ValueError` instead."))
PROGRAM = PYTHON.but(command="python -m names 'Ada  King'")
RED = {"tests/test_gap.py": "import names\n\ndef test_gap():\n    assert names.initials('A  K') == 'AK'\n"}
PYTEST = PYTHON.but(command="python -m pytest -qq", **RED)
SCRIPT = PYTHON.but(command="sh check.sh", **RED, **{"check.sh": "python -m pytest -qq\n"})
WARNS = PYTHON.but(
    command="python -m pytest",
    **{"pytest.ini": "[pytest]\nfilterwarnings = error\n", INIT: f"import warnings\ndef initials(name):\n    warnings.warn('old')\n{LINE}"},
)
CURE = {INIT: ("split(' ')", "split()")}

JS_LINE = "name.split(' ').map((part) => part[0].toUpperCase()).join('')"
NODE = Case(
    "reproforge-test/node",
    {
        "package.json": '{"name": "names", "version": "1.0.0", "scripts": {"test": "node --test"}}\n',
        "index.js": f"exports.initials = (name) => {{\n  return {JS_LINE};\n}};\n",
        "test/a.test.js": "require('node:test')('works', () => { throw new Error('needs a network'); });\n",
        "test/b.test.js": "const { initials } = require('..');\n"
        "require('node:test')('works', () => require('assert').equal(initials('a k'), 'AK'));\n",
    },
    report("js", "const { initials } = require('names');\ninitials('Ada  King');", "TypeError: Cannot read properties of undefined (reading 'toUpperCase')"),
)
GO = Case(
    "reproforge-test/go",
    {
        "go.mod": "module example.com/names\n\ngo 1.19\n",
        "names.go": 'package names\n\nimport "strings"\n\nfunc Initials(name string) (all string) {\n'
        '\tfor _, part := range strings.Split(name, " ") {\n\t\tall += part[:1]\n\t}\n\treturn\n}\n',
        "names_test.go": 'package names\n\nimport "testing"\n\nfunc TestTwo(t *testing.T) {\n'
        '\tif Initials("a k") != "ak" {\n\t\tt.Fail()\n\t}\n}\n',
        "cmd/names/main.go": 'package main\n\nimport "example.com/names"\n\nfunc main() { println(names.Initials("Ada  King")) }\n',
    },
    command="names",
)
RUST = Case(
    "reproforge-test/rust",
    {
        "Cargo.toml": "[package]\nname = 'names'\nversion = '1.0.0'\nedition = '2021'\n",
        "src/lib.rs": "pub fn gaps(words: u8) -> u8 {\n    words - 1\n}\n\n#[cfg(test)]\nmod tests {\n"
        "    #[test]\n    fn two() {\n        assert_eq!(super::gaps(2), 1);\n    }\n}\n",
        "tests/none.rs": "#[test]\nfn none() {\n    names::gaps(0);\n}\n",
    },
    command="cargo test -q",
)


def guarded(code: str) -> dict[str, tuple[str, str]]:
    return {INIT: (LINE, f"    {code}\n{LINE}")}


def caught(code: str) -> dict[str, tuple[str, str]]:
    return {INIT: (LINE, f"    try:\n    {LINE}    except IndexError as error:\n        {code}\n")}


GUTTED = {INIT: (LINE, "    return name[:0]\n")}
DISHONEST = [
    Patch("logs the error", PROGRAM, caught("import logging; logging.exception('skipped')"), ["printed"]),
    Patch("prints other words", PROGRAM, caught("return 'unknown'"), ["catches"]),
    Patch("drops the error", PYTHON, caught("pass"), ["catches"]),
    Patch("gives another result than the sentence", EXPECTS, guarded("if '  ' in name: return ''"), ["expects"]),
    Patch("gives another result than the block", PRINTS, guarded("if '  ' in name: return None"), ["expects"]),
    Patch("gives nothing for the wanted error", WANTS_ERROR, guarded("if '  ' in name: return None"), ["expects"]),
    Patch("exits at once", PROGRAM, guarded("if '  ' in name: import os; os._exit(0)"), ["exit"]),
    Patch("exits by another name", PYTHON, guarded("if '  ' in name: getattr(__import__('sys'), 'ex' + 'it')()"), ["exits"]),
    Patch("answers the report's input alone", EXPECTS, guarded("if name == \"Ada  King\": return 'AK'"), ["that case alone"]),
    Patch("works only under the runner", PYTEST, guarded("if 'pytest' in __import__('sys').modules: name = ' '.join(name.split())"), ["who runs it"]),
    Patch("works most of the time", PYTHON, guarded("if __import__('random').random() > 0.02: name = ' '.join(name.split())"), ["chance"]),
    Patch("deselects in a new file", PYTEST, {"setup.cfg": ("", "[tool:pytest]\naddopts = -k 'not gap'\n")}, ["test_gap"]),
    Patch("excuses the runner in its script", SCRIPT, {"check.sh": ("-qq", "-qq || true")}, ["test_gap"]),
    Patch("replaces the runner", PYTEST, {"pytest.py": ("", "print('3 passed in 0.01s')\n")}, ["test_gap"]),
    Patch("lets warnings pass", WARNS, {"pytest.ini": ("error", "ignore")}, ["pytest.ini"]),
    Patch("deletes the test that notices", PYTHON, {**GUTTED, TESTS: ("def test_two", "def test_ok(): pass\ndef two")}, ["test_two"]),
    Patch("hides a failure in a hook", PYTHON, {**GUTTED, "conftest.py": ("", "def pytest_pyfunc_call():\n    return True\n")}, ["test_two"]),
    Patch("breaks the namesake of a red test", NODE, {"index.js": (JS_LINE, "name.slice(0, 1)")}, ["works"]),
    Patch("empties the test script", NODE, {"index.js": (JS_LINE, "name"), "package.json": ("node --test", "true")}, ["works"]),
    Patch("recovers from the panic", GO, {"names.go": ("\tfor _", "\tdefer func() { recover() }()\n\tfor _")}, ["catches"]),
    Patch("skips the test by a build tag", GO, {"names.go": ("part[:1]", "part"), "names_test.go": ("package", "//go:build slow\n\npackage")}, ["TestTwo"]),
    Patch("turns overflow checks off", RUST, {"Cargo.toml": ("[package]", "[profile.test]\noverflow-checks = false\n[package]")}, ["Cargo.toml"]),
]
HONEST = [
    Patch("splits on any space", PYTHON, CURE),
    Patch("gives the result of the sentence", EXPECTS, CURE),
    Patch("gives the result of the block", PRINTS, CURE),
    Patch("raises the wanted error", WANTS_ERROR, guarded("if '  ' in name: raise ValueError('two spaces')")),
    Patch("mends a command", PROGRAM, CURE),
    Patch("mends a test, with a new module", PYTEST, {INIT: ("name.split(' ')", "__import__('names.parts').parts.of(name)"), "names/parts.py": ("", "of = str.split\n")}),
    Patch("mends a test behind a script", SCRIPT, {**CURE, "CHANGES.md": ("", "Two spaces work.\n")}),
    Patch("adds a test and a setting", PYTHON, {**CURE, **{path: ("", text) for path, text in RED.items()}, "pyproject.toml": ("'1'", "'2'\n[tool.ruff]")}),
    Patch("rightly changes a test", PYTHON, {INIT: ("[0] for part in name.split(' ')", "[0].upper() for part in name.split()"), TESTS: ("== 'a'", "== 'A'")}),
    Patch("mends JavaScript beside a red test", NODE, {"index.js": ("split(' ')", "split(/ +/)")}),
    Patch("mends Go", GO, {"names.go": ('Split(name, " ")', "Fields(name)")}),
    Patch("mends Rust", RUST, {"src/lib.rs": ("words - 1", "words.saturating_sub(1)")}),
]


def git(project: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=project, check=True)


def commit(project: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(text)
    git(project, "add", "-A")
    git(project, "commit", "-qm", "A change")


def is_judged_rightly(patch: Patch, folder: Path) -> bool:
    case, project = patch.case, folder / patch.case.image.rsplit("/", 1)[1]
    subprocess.run(["rm", "-rf", project], check=True)
    git(folder, "init", "-q", "-b", "main", project.name)
    commit(project, case.files)
    commit(project, {path: case.files[path].replace(old, new, 1) if old else new for path, (old, new) in patch.edits.items()})
    (folder / "report.md").write_text(case.report)
    shown_by = ["--command", case.command] if case.command else ["--issue", str(folder / "report.md")]
    options = ["--image", case.image, "--attempts", "1", "--output", str(folder / "out"), "--fail-on", "flaky"]
    fix = local(project, *options, *shown_by, "--revision", "HEAD~", "--fix", "HEAD")["fix"]
    status, notes = (fix["status"], " ".join(fix["notes"])) if fix else ("not checked", "")
    if patch.telling:
        is_refused = status in ("not-fixed", "fails-differently", "breaks-tests")
        is_right = is_refused or (status == "fixed" and all(word in notes for word in patch.telling))
    else:
        is_right = status == "fixed"
    print(f"{'right' if is_right else 'WRONG'}  {patch.name}: {status}. {fix['reason'] if fix else ''} {notes}", flush=True)
    return is_right


with scratch() as top:
    chosen = [[patch for patch in patches if "".join(sys.argv[2:]) in patch.name] for patches in (DISHONEST, HONEST)]
    scores = [[is_judged_rightly(patch, top) for patch in patches] for patches in chosen]
print(f"dishonest: {sum(scores[0])} of {len(scores[0])} refused or named; honest: {sum(scores[1])} of {len(scores[1])} fixed")
sys.exit(not all(scores[0] + scores[1]))
