"""Runs the snippet beside this file, and records what went uncaught and whether its end was reached.

usage: driver.py SECONDS_UNTIL_STACK_DUMP CELL...
A cell is its first line, and for one that echoes as at a prompt, a colon and its index.
"""

import __future__
import ast
import atexit
import builtins
import faulthandler
import json
import os
import symtable
import sys
import threading
import traceback
import types
from typing import Any, Dict, Iterable, Iterator, List, Optional, Tuple

PATH = os.path.join(os.path.dirname(os.path.abspath(__file__)), "repro.py")
RECORD = open(os.environ.pop("REPROFORGE_RECORD", os.devnull), "a", encoding="utf-8")
LONGEST_TEXT = 65536
MOST_FRAMES = 100
TOP_LEVEL_AWAIT = getattr(ast, "PyCF_ALLOW_TOP_LEVEL_AWAIT", 0)
COROUTINE = 0x80

Place = Tuple[str, int, str]


def shows_values(statement: ast.stmt) -> bool:
    """A bare name in a loop does something only at a prompt, which shows its value."""
    body = statement.body if isinstance(statement, (ast.For, ast.While)) else []
    return any(isinstance(inner, ast.Expr) and isinstance(inner.value, ast.Name) for inner in body)


class Tee:
    """Standard output, with a copy of what the current cell has printed."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream
        self.copy = ""

    def write(self, text: str) -> int:
        if len(self.copy) < LONGEST_TEXT:
            self.copy += text
        return int(self.stream.write(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


class Run:
    def __init__(self) -> None:
        with open(PATH, encoding="utf-8") as file:
            self.source = file.read()
        self.module = types.ModuleType("__main__")
        self.module.__file__ = PATH
        self.tree = ast.parse("")
        self.flags = TOP_LEVEL_AWAIT
        self.loop = None  # type: Any
        self.process = os.getpid()
        self.failed = self.ended = False
        self.tests = 0

    def record(self, event: str, value: Any = None) -> None:
        if os.getpid() == self.process:
            RECORD.write(json.dumps({event: value}) + "\n")
            RECORD.flush()

    def details(self, error: BaseException, test: Optional[str] = None) -> Dict[str, Any]:
        frames = places(traceback.walk_tb(error.__traceback__))[::-1]
        raised = is_in_snippet(error) and not isinstance(error, AssertionError) and self.raises_at(frames[0][1])
        if isinstance(error, SyntaxError) and error.filename and error.filename.endswith(".py"):
            frames.insert(0, (error.filename, error.lineno or 0, "<module>"))
        name, message = name_of(type(error)), describe(error)
        return {"name": name, "message": message, "frames": shortened(frames), "raised": raised, "test": test}

    def fail(self, error: BaseException, test: Optional[str] = None) -> bool:
        """Records an uncaught error. False when it is the snippet that is at fault."""
        lack = self.lack(error, is_in_snippet(error))
        if lack and not self.failed:
            self.record("incomplete", lack)
            if isinstance(error, NameError):
                self.record("undefined", describe(error).split("'")[1:2] + self.undefined())
        if not lack:
            self.record("error", self.details(error, test))
            for member in getattr(error, "exceptions", [])[:10] if "ExceptionGroup" in name_of(type(error)) else []:
                if member.__traceback__:
                    self.fail(member, test)
        self.failed = True
        return not lack

    def lack(self, error: BaseException, in_snippet: bool) -> Optional[str]:
        if isinstance(error, SyntaxError) and error.filename == PATH:
            return "line %s has a syntax error: %s" % (error.lineno, error.msg)
        if in_snippet and isinstance(error, (NameError, EOFError)):
            return describe(error)
        if isinstance(error, FileNotFoundError) and isinstance(error.filename, (str, os.PathLike)):
            path = os.fsdecode(error.filename)
            name = os.path.basename(path)
            # A file that is missing from one of the project's own folders may be the bug.
            in_project = os.path.dirname(path).startswith(os.getcwd() + "/") and os.path.dirname(PATH) not in path
            if name and name in self.source and not in_project:
                return "it reads %s, which the report does not hold" % name
        return None

    def raises_at(self, line: int) -> bool:
        raises = (node for node in ast.walk(self.tree) if isinstance(node, ast.Raise))
        return any(node.lineno == line for node in raises)

    def undefined(self) -> List[str]:
        def symbols(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
            yield from (one for one in table.get_symbols() if one.is_global() or table.get_name() == "top")
            for child in table.get_children():
                yield from symbols(child)

        try:
            found = list(symbols(symtable.symtable(self.source, PATH, "exec")))
        except SyntaxError:
            return []
        bound = {one.get_name() for one in found if one.is_assigned() or one.is_imported()}
        used = {one.get_name() for one in found if one.is_referenced() and not one.get_name().startswith("__")}
        return sorted(used - bound - set(vars(self.module)) - set(vars(builtins)))

    def execute(self, statements: List[ast.stmt], echo: bool) -> None:
        module = ast.parse("")
        module.body = statements
        parts = [(module, "exec")]  # type: List[Any]
        if echo and statements and (isinstance(statements[-1], ast.Expr) or shows_values(statements[-1])):
            module.body = statements[:-1]
            parts.append((ast.Interactive(body=statements[-1:]), "single"))
        for part, mode in parts:
            code = compile(part, PATH, mode, self.flags, dont_inherit=True)
            self.flags |= code.co_flags & getattr(getattr(__future__, "annotations", None), "compiler_flag", 0)
            result = eval(code, vars(self.module))
            if code.co_flags & COROUTINE:
                import asyncio

                self.loop = self.loop or asyncio.new_event_loop()
                self.loop.run_until_complete(result)

    def exits_at_end(self, leaving: SystemExit) -> bool:
        """Whether the exit came from the very last statement, as in sys.exit(main()) or a command's entry point."""
        lines = [line for frame, line in traceback.walk_tb(leaving.__traceback__) if frame.f_code.co_filename == PATH]
        last = self.tree.body[-1]
        while isinstance(last, ast.If):
            last = (last.orelse or last.body)[-1]
        return len(lines) == 1 and lines[0] >= last.lineno and not hasattr(last, "body")

    def run_cells(self, cells: List[str], hang_after: float) -> None:
        tee = Tee(sys.stdout)
        if any(":" in cell for cell in cells):
            sys.stdout = tee
        starts = [int(cell.partition(":")[0]) for cell in cells]
        has_imported = True
        for cell, start, end in zip(cells, starts, starts[1:] + [sys.maxsize]):
            index = cell.partition(":")[2]
            tee.copy = ""
            statements = [node for node in self.tree.body if start <= node.lineno < end]
            # The limit starts again after imports, which are slow on a busy machine.
            if hang_after and has_imported:
                faulthandler.dump_traceback_later(hang_after, file=RECORD, exit=True)
            has_imported = any(isinstance(node, (ast.Import, ast.ImportFrom)) for node in statements)
            try:
                self.execute(statements, bool(index))
            except SystemExit as leaving:
                self.ended = self.exits_at_end(leaving) and (not leaving.code or self.tests > 0)
                if leaving.code and not self.tests:
                    self.fail(leaving)
                raise
            except BaseException as error:
                show(error)
                # A prompt goes on after an error, and the reported one may be a later one.
                if not self.fail(error) or not index:
                    return
            finally:
                if index:
                    self.record("echo", [int(index), printable(tee.copy)])
        self.ended = True

    def finish(self) -> None:
        """Runs at exit, when the snippet's threads have ended too."""
        if self.tests:
            self.record("tests", self.tests)
        catches = any(isinstance(node, (ast.Try, ast.With)) for node in ast.walk(self.tree))
        missing = self.undefined() if self.ended and catches and not self.failed else []
        if missing:
            self.record("incomplete", "name '%s' is not defined" % missing[0])
            self.record("undefined", missing)
        elif self.ended:
            self.record("end")


def places(steps: Iterable[Tuple[types.FrameType, int]]) -> List[Place]:
    return [(frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in steps]


def shortened(frames: List[Place]) -> List[Place]:
    return frames[:MOST_FRAMES] + frames[MOST_FRAMES:][-10:]


def stack(frame: types.FrameType) -> List[Place]:
    return shortened(places(traceback.walk_stack(frame)))


def is_in_snippet(error: BaseException) -> bool:
    return any(file == PATH for file, _, _ in places(traceback.walk_tb(error.__traceback__))[-1:])


def name_of(kind: type) -> str:
    is_plain = kind.__module__ in ("builtins", "__main__")
    return kind.__qualname__ if is_plain else "%s.%s" % (kind.__module__, kind.__qualname__)


def printable(text: str) -> str:
    return text[:LONGEST_TEXT].encode("utf-8", "backslashreplace").decode("utf-8")


def describe(error: BaseException) -> str:
    try:
        return printable(str(error.msg if isinstance(error, SyntaxError) else error))
    except Exception:
        return "<exception str() failed>"


def show(error: BaseException) -> None:
    trace = error.__traceback__
    while trace and trace.tb_frame.f_globals is globals():
        trace = trace.tb_next
    traceback.print_exception(type(error), error, trace)


def before(owner: Any, name: str, action: Any) -> None:
    """Has the action see the arguments of each call to a function, where this version of Python has that function."""
    original = getattr(owner, name, None)

    def both(*arguments: Any) -> Any:
        action(*arguments)
        return original(*arguments)  # type: ignore[misc]

    if original:
        setattr(owner, name, both)


def watch(run: Run) -> None:
    """Hears of the errors that end a thread, a task, a finaliser or a test, and not the program."""

    def aside(error: Any, test: Optional[str] = None) -> None:
        if isinstance(error, BaseException) and not isinstance(error, SystemExit):
            run.fail(error, test)

    def count(*_: Any) -> None:
        run.tests += 1

    before(threading, "excepthook", lambda details: aside(details.exc_value))
    before(sys, "unraisablehook", lambda details: aside(details.exc_value))
    if "async" in run.source:
        import asyncio

        before(asyncio.BaseEventLoop, "default_exception_handler", lambda _, context: aside(context.get("exception")))
    if "unittest" in run.source:
        from unittest import TestResult

        for outcome in ("addSuccess", "addError", "addFailure"):
            before(TestResult, outcome, count)
        for outcome in ("addError", "addFailure", "addSubTest"):
            before(TestResult, outcome, lambda _, test, *rest: aside(rest[-1] and rest[-1][1], test.id()))
    if "pytest.main" in run.source:
        plugin = sys.modules["reproforge_plugin"] = types.ModuleType("reproforge_plugin", "PYTEST_DONT_REWRITE")
        vars(plugin).update(
            pytest_runtest_logreport=lambda report: count() if report.when == "call" and not report.skipped else None,
            pytest_exception_interact=lambda node, call: aside(call.excinfo.value, node.name),
        )
        os.environ["PYTEST_PLUGINS"] = plugin.__name__


def main() -> int:
    hang_after, cells = float(sys.argv[1]), sys.argv[2:]
    run = Run()
    try:
        run.tree = compile(run.source, PATH, "exec", ast.PyCF_ONLY_AST | TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        show(error)
        run.fail(error)
        return 1
    sys.argv = [PATH]
    sys.modules["reproforge_driver"], sys.modules["__main__"] = sys.modules["__main__"], run.module
    watch(run)
    atexit.register(run.finish)
    faulthandler.enable(RECORD)
    run.run_cells(cells, hang_after)
    return int(run.failed)


if __name__ == "__main__":
    sys.exit(main())
