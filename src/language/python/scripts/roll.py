"""Loaded at start-up during a roll call. Has pytest and unittest run every test, and writes down each one's result."""

import importlib.util
import json
import os
import sys
from typing import Any, Callable, Dict, List, Optional

PATH = os.environ.get("REPROFORGE_ROLL")
PLUGIN = "reproforge_roll"
# The runs in progress. A test may start a runner of its own, which is not ours to change or to count.
runs = []  # type: List[Any]
states = {}  # type: Dict[str, str]


def write(line: Any, opened: Callable[..., Any] = open, dumps: Callable[[Any], str] = json.dumps) -> None:
    """Its defaults were taken before any test could replace them."""
    with opened(PATH, "a") as file:
        file.write(dumps(line) + "\n")


def begin(run: Any) -> bool:
    os.environ.pop("REPROFORGE_ROLL", None)
    runs.append(run)
    return len(runs) == 1


def pytest_sessionstart(session: Any) -> None:
    if begin(session):
        session.config.option.maxfail = 0
        session.config.option.continue_on_collection_errors = True


def pytest_sessionfinish(session: Any, exitstatus: int) -> None:
    if runs == [session] and (exitstatus in (2, 3) or session.shouldstop):
        write({"cut_short": True})
    if session in runs:
        runs.remove(session)


def pytest_collectreport(report: Any) -> None:
    if len(runs) == 1 and not report.passed:
        write([report.outcome, report.nodeid])


def pytest_runtest_logreport(report: Any) -> None:
    if len(runs) != 1:
        return
    if states.get(report.nodeid) != "failed" and (report.failed or report.skipped or report.when == "call"):
        states[report.nodeid] = report.outcome
    if report.when not in ("setup", "call") and report.nodeid in states:
        write([states.pop(report.nodeid), report.nodeid])


def join_pytest(config: Any) -> None:
    config.default_plugins = tuple(config.default_plugins) + (PLUGIN,)


def join_unittest(unittest: Any) -> None:
    run, add_error = unittest.TestCase.run, unittest.TestResult.addError

    def counts(result: Any) -> List[int]:
        kinds = (("failures", "errors", "unexpectedSuccesses"), ("skipped", "expectedFailures"))
        return [sum(len(getattr(result, name, ())) for name in kind) for kind in kinds]

    def counted(test: Any, result: Optional[Any] = None) -> Any:
        is_ours, before = begin(test) and hasattr(result, "failures"), counts(result)
        try:
            if is_ours:
                setattr(result, "failfast", False)
            ended = run(test, result)
        finally:
            runs.pop()
        if is_ours:
            failed, skipped = (now > then for now, then in zip(counts(result), before))
            write(["failed" if failed else "skipped" if skipped else "passed", test.id()])
        return ended

    def with_fixtures(result: Any, test: Any, error: Any) -> Any:
        """The set-up of a class or a module fails outside any test."""
        if not runs:
            result.failfast = False
            write(["failed", test.id()])
        return add_error(result, test, error)

    unittest.TestCase.run, unittest.TestResult.addError = counted, with_fixtures


class Watcher:
    """Waits for a runner to be imported, so that no other program pays for it."""

    joins = {"_pytest.config": join_pytest, "unittest": join_unittest}

    def find_spec(self, name: str, *_: Any) -> Any:
        if name not in self.joins:
            return None
        # The search comes back here. It may also be made again, since not each one ends in an import.
        join = self.joins.pop(name)
        spec = importlib.util.find_spec(name)  # type: Any
        self.joins[name] = join
        if spec:
            execute = spec.loader.exec_module

            def execute_and_join(module: Any) -> None:
                execute(module)
                join(module)

            spec.loader.exec_module = execute_and_join
        return spec


if PATH and PLUGIN not in sys.modules:
    sys.modules[PLUGIN] = sys.modules[__name__]
    sys.meta_path.insert(0, Watcher())  # type: ignore[arg-type]
if __name__ == "sitecustomize":
    # The module of this name that it hides still runs.
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ImportError:
        sys.modules[__name__] = this
