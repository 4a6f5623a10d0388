"""Brings the bytecode of some files and folders up to date. It reads the checkout, and runs nothing of it."""

import json
import os
import py_compile
import sys
import warnings
from importlib.util import cache_from_source
from typing import Iterator, List

JOB = json.loads(sys.argv[1])
# Less is not worth a process.
BYTES_FOR_A_WORKER = 200000
MOST_WORKERS = 8


def sources(paths: List[str]) -> Iterator[str]:
    for path in paths:
        yield os.path.normpath(path)
        for folder, _, names in [] if os.path.islink(path) else os.walk(path):
            yield from (os.path.normpath(os.path.join(folder, name)) for name in names)


def is_imported(path: str) -> bool:
    inside = [path[len(package):] for package in JOB["packages"] if (path + "/").startswith(package + "/")]
    is_plain = os.path.isfile(path) and not os.path.islink(path)
    return is_plain and any(not set(rest.split("/")) & set(JOB["never_imported"]) for rest in inside)


def forget(path: str) -> None:
    bytecode = cache_from_source(path)
    if os.path.isfile(bytecode):
        os.remove(bytecode)
        if not os.listdir(os.path.dirname(bytecode)):
            os.rmdir(os.path.dirname(bytecode))


def keep_bytecode(path: str) -> None:
    """A file that draws a warning gets none, since that warning may be the reported bug."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            mode = py_compile.PycInvalidationMode.CHECKED_HASH
            py_compile.compile(os.path.abspath(path), doraise=True, invalidation_mode=mode)
    except (py_compile.PyCompileError, OSError):
        pass


def compile_side_by_side(paths: List[str]) -> None:
    """A worker that dies only leaves its files to be compiled when they are imported."""
    paths = sorted(paths, key=os.path.getsize, reverse=True)
    worthwhile = 1 + sum(map(os.path.getsize, paths)) // BYTES_FOR_A_WORKER
    workers = min(len(os.sched_getaffinity(0)), MOST_WORKERS, worthwhile)
    for number in range(workers):
        if os.fork() == 0:
            for path in paths[number::workers]:
                keep_bytecode(path)
            os._exit(0)
    for _ in range(workers):
        os.wait()


# Before 3.7, bytecode goes by a file's time and size, and could be stale.
if sys.version_info >= (3, 7):
    MODULES = [path for path in sources(sys.argv[2:]) if path.endswith(".py")]
    MODULES = [path for path in MODULES if not os.path.islink(os.path.dirname(cache_from_source(path)))]
    for module in MODULES:
        forget(module)
    compile_side_by_side(list(filter(is_imported, MODULES)))
