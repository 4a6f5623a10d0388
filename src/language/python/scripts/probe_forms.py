"""The other ways in which a reporter may have seen a value, each with the cell that shows it in that way."""

import functools
import io
import re
import sys
import tokenize
from typing import Any, Callable, Iterator, List, Optional, Tuple

# A template has lines to put first, and then the statement, with {} for the expression.
Way = Tuple[str, Callable[[], Any]]

DISPLAYS = ["html", "markdown", "latex", "svg", "png", "jpeg", "json", "javascript", "pdf", "mimebundle"]
# A project may export a function that gives what a notebook shows.
TEXT_DISPLAYS = ["latex"]
LAYOUT = (tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT, tokenize.ENDMARKER)


def forms(value: Any, printed: str, packages: List[str]) -> Iterator[Way]:
    if value is None:
        if not printed:
            yield "print({})", lambda: "None"
        return
    from pprint import pformat

    yield "print({})", lambda: str(value)
    yield "from pprint import pformat\nprint(pformat({}))", lambda: pformat(value)
    for package in packages:
        for kind in TEXT_DISPLAYS:
            printer = getattr(sys.modules.get(package), "__dict__", {}).get(kind)
            if callable(printer) and not isinstance(printer, type):
                yield "from %s import %s\nprint(%s({}))" % (package, kind, kind), functools.partial(printer, value)
        pretty = getattr(sys.modules.get(package), "__dict__", {}).get("pretty")
        if not callable(pretty):
            continue
        switch = unicode_switch(pretty)
        for settings in [{switch: True}, {switch: False}] if switch else [{}]:
            arguments = "".join(", %s=%s" % setting for setting in settings.items())
            template = "from %s import pretty\nprint(pretty({}%s))" % (package, arguments)
            yield template, functools.partial(pretty, value, **settings)


@functools.lru_cache()
def unicode_switch(pretty: Any) -> Optional[str]:
    """Where it takes any keyword, the functions beside it name them."""
    import inspect

    def parameters(function: Any) -> List[Any]:
        return list(inspect.signature(function).parameters.values())

    try:
        known = parameters(pretty)
        if any(one.kind == one.VAR_KEYWORD for one in known):
            beside = vars(sys.modules[pretty.__module__]).values()
            known += [one for function in beside if inspect.isfunction(function) for one in parameters(function)]
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
    switches = (one.name for one in known if one.default is None or isinstance(one.default, bool))
    return next((name for name in switches if "unicode" in name), None)


def displays(value: Any) -> Iterator[Way]:
    """What a notebook calls to show the value."""
    for method in ("_repr_%s_" % kind for kind in DISPLAYS):
        if not isinstance(value, type) and callable(getattr(type(value), method, None)):
            keywords = {"include": None, "exclude": None} if "mimebundle" in method else {}
            arguments = ", ".join("%s=None" % keyword for keyword in sorted(keywords))
            display = functools.partial(getattr(type(value), method), value, **keywords)
            yield "({}).%s(%s)" % (method, arguments), display


def raising(category: type, message: str, code: str) -> str:
    """The cell in which that one warning is an error."""
    start = re.split(r"0x|\n", message.strip())[0][:60]
    pattern = (r"\s*" if message[:1].isspace() else "") + re.sub(r"([][\\.^$*+?{}|()])", r"\\\1", start)
    kind = ", " + category.__name__ if category.__module__ == "builtins" else ""
    return 'import warnings\nwarnings.filterwarnings("error", %r%s)\n%s' % (pattern, kind, code.rstrip())


def rewritten(code: str, template: str) -> Optional[str]:
    """The code with the template around its last statement, which is an expression."""
    offsets = [0]
    for line in code.split("\n"):
        offsets.append(offsets[-1] + len(line) + 1)
    start = end = depth = 0
    is_new, is_tuple = True, False
    try:
        for token in tokenize.generate_tokens(io.StringIO(code).readline):
            if token.type == tokenize.NEWLINE or (token.type == tokenize.OP and token.string == ";"):
                is_new = True
            elif token.type not in LAYOUT:
                if is_new:
                    start, is_new, is_tuple = offsets[token.start[0] - 1] + token.start[1], False, False
                end = offsets[token.end[0] - 1] + token.end[1]
                if token.type == tokenize.OP:
                    depth += (token.string in "([{") - (token.string in ")]}")
                    is_tuple = is_tuple or (token.string == "," and depth == 0)
    except (tokenize.TokenError, SyntaxError):
        return None
    first, newline, statement = template.rpartition("\n")
    expression = "(%s)" % code[start:end] if is_tuple else code[start:end]
    return first + newline + code[:start] + statement.replace("{}", expression)
