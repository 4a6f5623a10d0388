"""The project of the benchmarks of whole runs: a Python package with one dependency, a bug and a report of it."""

import subprocess
import zipfile
from pathlib import Path

from harness import local

IMAGE = "reproforge-test/python"
SNIPPET = "import shop\nshop.price('tea')\n"
FILES = {
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1.0"\ndependencies = ["prices"]\n\n'
    '[tool.setuptools]\npackages = ["shop"]\n',
    "shop/__init__.py": "import prices\n\n\ndef price(item):\n    return prices.TABLE[item]\n",
    ".reproforge.yml": "environment: {PIP_FIND_LINKS: /workspace/wheels}\n",
}
# The dependency lies in the project, so that neither side waits for a download.
WHEEL = {
    "prices.py": "TABLE = {}\n",
    "prices-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: prices\nVersion: 1.0\n",
    "prices-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "prices-1.0.dist-info/RECORD": "",
}


def make(project: Path, modules: int = 0) -> Path:
    """Commits the project, with that many more modules of 10 kB."""
    more = {
        f"shop/part{number // 100}/module{number}.py": f"VALUE = {number}\n" + f"# Module {number:05}, a line\n" * 435
        for number in range(modules)
    }
    for path, text in (FILES | more).items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(text)
    (project / "wheels").mkdir()
    with zipfile.ZipFile(project / "wheels/prices-1.0-py3-none-any.whl", "w") as wheel:
        for path, text in WHEEL.items():
            wheel.writestr(path, text)
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Add the shop"], ["repack", "-qd"]):
        subprocess.run(git + arguments, cwd=project, check=True)
    (project.parent / "issue.md").write_text(f"# Tea has no price\n\n```python\n{SNIPPET}```\n\n`KeyError: 'tea'`\n")
    return project


def reproduce(project: Path, attempts: int, *options: str) -> dict[str, str]:
    """Runs the report, and returns which levels of set-up ran."""
    issue = str(project.parent / "issue.md")
    report = local(project, "--image", IMAGE, "--issue", issue, "--attempts", str(attempts), *options)
    assert [attempt["outcome"] for attempt in report["attempts"]] == ["matched"] * attempts, report
    return report["setup"]
