"""Runs each statement of probe.json as at a prompt, and records what it showed. It goes on after any error."""

import ast
import atexit
import builtins
import faulthandler
import json
import linecache
import os
import re
import sys
import threading
import traceback
import types
import warnings
from typing import Any, Dict, List, Optional, Set

import driver
import probe_forms
import probe_mend
from driver import PATH
from probe_clock import Clock, TimeUp
from probe_names import Supplier, Usage, bound_by, read_by

KEEP = "__reproforge_keep__"
MOST_NAMES = 40
MOST_WARNINGS = 10
SECONDS_FOR_A_NAME = 20.0
SECONDS_FOR_A_FORM = 2.0
HIDDEN_WARNINGS = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)


class Capture(driver.Tee):
    """Keeps what is printed from the real output, which then holds only what no statement accounts for."""

    def write(self, text: str) -> int:
        self.stream.write(text[:0])
        if len(self.copy) < driver.LONGEST_TEXT:
            self.copy += text
        return len(text)


class Probe(driver.Run):
    def __init__(self, plan: Dict[str, Any]) -> None:
        super().__init__()
        self.plan = plan
        self.names = vars(self.module)
        self.out = Capture(sys.stdout)
        self.clock = Clock(driver.RECORD)
        self.supplier = Supplier(plan, self.names)
        self.lines = [text + "\n" for text in self.source.split("\n")[:-1]]
        # What the reporter's own statements bind is never supplied, even where they failed to.
        self.own = set()  # type: Set[str]
        self.missing = {}  # type: Dict[str, str]
        self.code = ""
        self.kept = []  # type: List[Any]
        self.warned = None  # type: Optional[Set[str]]
        self.shown_warnings = set()  # type: Set[Any]
        self.has_timed_out = False

    def record(self, event: str, value: Any = None) -> None:
        if event != "undefined":
            super().record(event, value)

    def undefined(self) -> List[str]:
        return []

    def fail(self, error: BaseException, test: Optional[str] = None) -> bool:
        return isinstance(error, TimeUp) or super().fail(error, test)

    def details(self, error: BaseException, test: Optional[str] = None) -> Dict[str, Any]:
        cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        details = dict(super().details(error, test), cause=cause and super().details(cause))
        if isinstance(error, ConnectionRefusedError):
            details["message"] += " %s" % refused_address(error)
        return details

    def keep(self, value: Any) -> Any:
        self.kept = [value, self.out.copy]
        return value

    def watch_warnings(self) -> None:
        """Hears every warning, and prints those that Python would have."""
        show = warnings.showwarning

        def hear(message: Any, category: Any, filename: str, lineno: int, *rest: Any, **more: Any) -> None:
            text = driver.describe(message)
            if self.warned is not None and text not in self.warned and len(self.warned) < MOST_WARNINGS:
                self.warned.add(text)
                frames = [place for place in driver.stack(sys._getframe(1)) if not place[0].endswith("/warnings.py")]
                warning = {"name": driver.name_of(category), "message": text, "frames": frames, "raised": False}
                self.record("latent", [warning, probe_forms.raising(category, text, self.code)])
            key = (text, category, filename, lineno)
            is_hidden = issubclass(category, HIDDEN_WARNINGS) and filename != PATH
            if self.warned is not None and not is_hidden and key not in self.shown_warnings:
                self.shown_warnings.add(key)
                show(message, category, filename, lineno, *rest, **more)

        warnings.filters[:] = [rule for rule in warnings.filters if rule[0] == "error"]  # type: ignore[index]
        warnings.simplefilter("always", append=True)
        warnings.showwarning = hear

    def supply(self, name: str, statement: ast.AST) -> bool:
        if name in self.own or name in self.missing or name in self.names or hasattr(builtins, name):
            return False
        usage = Usage(name, statement) or Usage(name, self.tree)
        try:
            with self.clock.limit(SECONDS_FOR_A_NAME):
                found = self.supplier.supply(name, usage)
        except ModuleNotFoundError as error:
            self.missing[name] = error.name or name
            return False
        except (Exception, TimeUp):
            return False
        if found:
            self.record("supplied", found)
        return bool(found)

    def attempt(self, index: int, line: int, limit: float) -> Optional[BaseException]:
        """Runs the statement once, and returns what ended it early."""
        body = parse(self.code, line).body
        if body and isinstance(body[-1], ast.Expr):
            call = ast.Call(func=ast.Name(id=KEEP, ctx=ast.Load()), args=[body[-1].value], keywords=[])
            body[-1].value = ast.fix_missing_locations(ast.copy_location(call, body[-1].value))
        self.record("start", index)
        self.out.copy, self.kept, self.warned, self.failed = "", [], set(), False
        try:
            with self.clock.limit(limit):
                self.execute(body, True)
        except BaseException as error:
            if os.getpid() != self.process:
                os._exit(int(not isinstance(error, SystemExit) or bool(error.code)))
            return error
        finally:
            self.warned = None
        return None

    def run_statement(self, index: int, given: str, line: int, limit: float) -> None:
        self.record("start", index)
        self.failed = False
        self.code = probe_mend.mended(given, lambda name: name in self.names or name in self.own)
        self.record("code", self.code)
        try:
            statement = parse(self.code, line)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            self.record("incomplete", "line %s has a syntax error: %s" % (line + 1, driver.describe(error)))
            return
        self.record("running", True)
        self.tree.body += statement.body
        # A mend keeps the number of lines.
        self.lines[line : line + given.count("\n")] = [text + "\n" for text in self.code.split("\n")[:-1]]
        linecache.cache[PATH] = (len(self.source), None, self.lines, PATH)
        # Ahead of the run where that is possible, since a second run repeats what the first one did.
        for name in read_by(statement)[:MOST_NAMES]:
            self.supply(name, statement)
        for _ in range(MOST_NAMES):
            error = self.attempt(index, line, limit)
            name = undefined_name(error)
            if not name or not self.supply(name, statement):
                break
        self.conclude(error, statement)
        self.own.update(bound_by(statement))
        self.record("running", False)
        if self.kept and not error:
            self.record_forms(line, min(limit, SECONDS_FOR_A_FORM))

    def conclude(self, error: Optional[BaseException], statement: ast.AST) -> None:
        if self.out.copy:
            is_printed = not self.kept or self.kept[1] == self.out.copy
            self.record("form", {"text": driver.printable(self.out.copy), "is_printed": is_printed})
        lacked = self.missing.get(undefined_name(error) or "")
        if self.clock.expired:
            self.record_timeout()
        elif lacked:
            self.record("missing", lacked)
        elif error and not (isinstance(error, SystemExit) and (not error.code or self.tests)):
            self.fail(error)
        if isinstance(error, ModuleNotFoundError) and error.name and not self.supplier.is_own(error.name):
            lacked = error.name
        if lacked:
            self.missing.update((name, lacked) for name in bound_by(statement) if name not in self.names)

    def record_timeout(self) -> None:
        self.has_timed_out = True
        if self.clock.was_importing:
            self.record("incomplete", "an import did not end within the time limit")
        else:
            self.record("timeout", self.clock.expired)

    def record_forms(self, line: int, limit: float) -> None:
        value, printed = self.kept
        texts = {self.out.copy}
        for template, render in probe_forms.forms(value, printed, self.plan["packages"]):
            try:
                with self.clock.limit(limit):
                    text = printed + render() + "\n"
            except BaseException:
                continue
            cell = probe_forms.rewritten(self.code, template)
            if cell and text not in texts:
                texts.add(text)
                self.record("form", {"text": driver.printable(text), "cell": cell})
        for template, display in probe_forms.displays(value) if self.plan["displays"] else []:
            try:
                with self.clock.limit(limit):
                    display()
            except (TimeUp, NotImplementedError):
                continue
            except BaseException as error:
                details, cell = self.details(error), probe_forms.rewritten(self.code, template)
                details["frames"].append((PATH, line + 1, "<module>"))
                if cell:
                    self.record("latent", [details, cell])

    def run_all(self) -> None:
        for repair in self.plan["repairs"]:
            try:
                exec(compile(repair, PATH, "exec", dont_inherit=True), self.names)
            except Exception as error:
                driver.show(error)
        line = sum(repair.count("\n") + 1 for repair in self.plan["repairs"])
        for index, (code, limit) in enumerate(zip(self.plan["cells"], self.plan["limits"])):
            self.run_statement(index, code, line, limit)
            line += code.count("\n")

    def wait_for_the_rest(self) -> None:
        """Threads and exit handlers can fail too. After a time-out they may never end."""
        try:
            with self.clock.limit(max(self.plan["limits"][-1:] + [1.0])):
                if not self.has_timed_out:
                    threading._shutdown()  # type: ignore[attr-defined]
                    atexit._run_exitfuncs()
        except TimeUp:
            self.record_timeout()


def parse(code: str, line: int) -> Any:
    return compile("\n" * line + code, PATH, "exec", ast.PyCF_ONLY_AST | driver.TOP_LEVEL_AWAIT, dont_inherit=True)


def refused_address(error: BaseException) -> str:
    """The error does not say which server is missing, but the frame that connected does."""
    addresses = (frame.f_locals.get("address") for frame, _ in traceback.walk_tb(error.__traceback__))
    return next((str(address) for address in addresses if isinstance(address, tuple)), "")


def undefined_name(error: Optional[BaseException]) -> Optional[str]:
    """The name that the reporter's own code lacks."""
    if not isinstance(error, NameError):
        return None
    trace = error.__traceback__  # type: Optional[types.TracebackType]
    while trace and trace.tb_next:
        trace = trace.tb_next
    found = re.match(r"name '(\w+)' is not defined", str(error))
    return found.group(1) if found and trace and trace.tb_frame.f_code.co_filename == PATH else None


def main() -> None:
    with open(os.path.join(os.path.dirname(PATH), "probe.json"), encoding="utf-8") as file:
        probe = Probe(json.load(file))
    sys.argv = [PATH]
    # The reporter may have a module of the same name.
    sys.modules["reproforge_driver"] = sys.modules.pop("driver")
    sys.modules["reproforge_probe"], sys.modules["__main__"] = sys.modules["__main__"], probe.module
    setattr(builtins, KEEP, probe.keep)
    driver.watch(probe)
    probe.watch_warnings()
    faulthandler.enable(driver.RECORD)
    sys.stdout = probe.out
    probe.run_all()
    probe.wait_for_the_rest()
    for stream in (sys.__stdout__, sys.__stderr__):
        if stream and not stream.closed:
            stream.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
