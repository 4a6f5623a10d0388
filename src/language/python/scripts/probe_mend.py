"""Mechanical mends of a statement: Python 2, and a stray indent."""

import ast
import re
from typing import Any, Callable, List

import driver

TEXT = re.compile(
    r'''"""(?:[^\\]|\\.)*?"""|\'\'\'(?:[^\\]|\\.)*?\'\'\'|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|#[^\n]*''', re.S
)
PRINT = re.compile(r"(^[ \t]*|[:;][ \t]*)print\b(?![ \t]*[=.,)])[ \t]*", re.M)
SYNTAX = [
    (r"\b[uU]([rR]\0)", r"\1"),
    (r"\b(\d+|0[xX][\da-fA-F]+)[lL]\b", r"\1"),
    (r"(?<![\w.])0([0-7]{3})\b(?!\.)", r"0o\1"),
    (r"<>", "!="),
    (r"`([^`\n]+)`", r"repr(\1)"),
    (r"(?m)^([ \t]*except +(?:[\w.]+|\([^)]*\))) *, *(\w+) *:", r"\1 as \2:"),
    (r"(?m)^([ \t]*raise +[\w.]+) *, *([^\n\x01]*[^\s\x01])", r"\1(\2)"),
    (r"(?m)^([ \t]*)exec +([^\s(]\S*)$", r"\1exec(\2)"),
]
CALLED = {"xrange": "range", "unichr": "chr", "long": "int", "raw_input": "input"}
TYPES = {"unicode": "str", "basestring": "str"}


def parses(code: str) -> bool:
    try:
        compile(code, driver.PATH, "exec", ast.PyCF_ONLY_AST | driver.TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def mended(code: str, is_bound: Callable[[str], bool]) -> str:
    """The code as it is, unless a mend makes it valid."""
    indent = re.search(r"^([ \t]*)[^\s#]", code, re.M)
    margin = indent.group(1) if indent else ""
    shapes = [code]
    if margin:
        shapes.append(outside_text(code, lambda bare: re.sub("(?m)^" + margin, "", bare)))
    for shape in shapes:
        for version in (shape, outside_text(shape, from_python_2)):
            if parses(version) and not (version is shape and re.search(r"(?m)^\s*print *>>", shape)):
                return renamed(version, is_bound)
    return code


def outside_text(code: str, change: Callable[[str], str]) -> str:
    """Changes the code while each string is a number between two NULs, and each comment one between two SOHs."""
    texts = []  # type: List[str]

    def hide(found: Any) -> str:
        texts.append(found.group())
        return "{0}_{1}{0}".format("\1" if found.group().startswith("#") else "\0", len(texts) - 1)

    if "\0" in code or "\1" in code:
        return code
    return re.sub("[\0\1]_(\\d+)[\0\1]", lambda found: texts[int(found.group(1))], change(TEXT.sub(hide, code)))


def from_python_2(code: str) -> str:
    for pattern, replacement in SYNTAX:
        code = re.sub(pattern, replacement, code)
    for found in reversed(list(PRINT.finditer(code))):
        end, depth = found.end(), 0
        while end < len(code) and (depth > 0 or code[end] not in "\n;\1" or code[end - 1] == "\\"):
            depth += (code[end] in "([{") - (code[end] in ")]}")
            end += 1
        values = code[found.end() : end].rstrip()
        if not re.fullmatch(r"\((?:[^()]|\([^()]*\))*\)", values):
            rest = code[found.end() + len(values) :]
            code = "%sprint(%s)%s" % (code[: found.end(1)], print_arguments(values), rest)
    return code


def print_arguments(values: str) -> str:
    stream = re.match(r">> *([^,]+),? *", values)
    arguments = [values[stream.end() if stream else 0 :].rstrip(",")]
    arguments += ['end=" "'] if values.endswith(",") else []
    arguments += ["file=" + stream.group(1)] if stream else []
    return ", ".join(argument for argument in arguments if argument)


def renamed(code: str, is_bound: Callable[[str], bool]) -> str:
    """With today's names for those of Python 2 that nothing binds."""
    if not any(name in code for name in list(CALLED) + list(TYPES)):
        return code
    nodes = list(ast.walk(compile(code, driver.PATH, "exec", ast.PyCF_ONLY_AST | driver.TOP_LEVEL_AWAIT)))
    read = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    bound.update(getattr(node, "name", None) for node in nodes)  # type: ignore[misc]
    bound.update(node.arg for node in nodes if isinstance(node, ast.arg))
    for old, new in dict(CALLED, **TYPES).items():
        if old in read and old not in bound and not is_bound(old):
            pattern = r"(?<![\w.])%s\b%s" % (old, r"(?=\()" if old in CALLED else r"(?!=[^=])")
            code = outside_text(code, lambda bare: re.sub(pattern, new, bare))
    return code
