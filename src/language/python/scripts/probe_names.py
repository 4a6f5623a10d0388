"""Finds the lines that bind a name which the reporter left out, and tries them in the live interpreter."""

import ast
import re
import types
from typing import Any, Dict, Iterator, List, Optional, Set

from probe_index import Index, is_public

MOST_CANDIDATES = 4
SHORT_NAME = re.compile(r"[^\W\d_]{1,2}\d*")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
NOTHING = object()


def walk(node: ast.AST, closed: Any) -> Iterator[Any]:
    """The node and those below it, in the order of the source, but not what is inside the closed kinds."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, closed):
            pending.extend(list(ast.iter_child_nodes(node))[::-1])


def bound_by(statement: ast.AST, closed: Any = FUNCTIONS + COMPREHENSIONS + (ast.ClassDef,)) -> Set[str]:
    names = set()
    for node in walk(statement, closed):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.split(".")[0])
        elif isinstance(getattr(node, "name", None), str):
            names.add(node.name)
    return names


def read_by(statement: ast.AST) -> List[str]:
    """The names that it reads at once and does not bind. After a star import, only running it can tell."""
    bound = bound_by(statement, FUNCTIONS)
    names = (node.id for node in walk(statement, FUNCTIONS) if isinstance(node, ast.Name) and node.id not in bound)
    return [] if "*" in bound else list(dict.fromkeys(names))


class Usage:
    """How code uses a name. It is false if the code does not."""

    def __init__(self, name: str, code: ast.AST) -> None:
        self.is_used = self.is_called = False
        self.paths = []  # type: List[List[str]]
        for node in ast.walk(code):
            self.is_used |= getattr(node, "id", None) == name
            callees = [node.func] if isinstance(node, ast.Call) else getattr(node, "decorator_list", [])
            self.is_called |= any(getattr(callee, "id", None) == name for callee in callees)
            path = []  # type: List[str]
            while isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
                path, node = [node.attr] + path, node.value
            if path and getattr(node, "id", None) == name:
                self.paths.append(path)

    def __bool__(self) -> bool:
        return self.is_used

    def fits(self, value: Any) -> bool:
        if value is NOTHING or (self.is_called and not callable(value)):
            return False
        if isinstance(value, types.ModuleType) and not self.paths:
            return False
        try:
            return all(hasattr(value, path[0]) for path in self.paths)
        except Exception:
            return True


def value_of(name: str, lines: List[str]) -> Any:
    scope = {}  # type: Dict[str, Any]
    try:
        exec("\n".join(lines), scope)
    except (Exception, SystemExit):
        return NOTHING
    return scope.get(name, NOTHING)


def bears(value: Any, name: str) -> bool:
    try:
        return not isinstance(value, str) and str(value) == name
    except Exception:
        return False


class Supplier:
    def __init__(self, plan: Dict[str, Any], names: Dict[str, Any]) -> None:
        self.plan = plan
        self.names = names
        self.index = Index(plan)

    def is_own(self, module: str) -> bool:
        return module.split(".")[0] in self.plan["packages"]

    def public_imports(self, name: str) -> List[str]:
        return [line for line in self.index.imports(name) if is_public(line.split()[1])]

    def own_imports(self, name: str) -> List[str]:
        return [line for line in self.public_imports(name) if self.is_own(line.split()[1])]

    def supply(self, name: str, usage: Usage) -> Optional[Dict[str, Any]]:
        """Binds the name. Raises ImportError if it stands for a library that is not installed."""
        lines = self.package(name, usage) or self.real(name, usage)
        is_stand_in = not lines
        lines = lines or self.stand_in(name, usage)
        if not lines:
            return None
        # Only the name itself is bound, so that each name has lines of its own.
        scope = {}  # type: Dict[str, Any]
        exec("\n".join(lines), scope)
        self.names[name] = scope[name]
        return {"name": name, "lines": lines, "is_stand_in": is_stand_in}

    def package(self, name: str, usage: Usage) -> List[str]:
        if not self.is_own(name) or usage.is_called:
            return []
        lines = ["import " + name]
        # It is supplied once, so later statements count too.
        for dotted in sorted(set(re.findall(r"(?<![\w.])%s\.([\w.]+)" % name, "".join(self.plan["cells"])))):
            path = dotted.split(".")
            value = value_of(name, lines)
            for depth, part in enumerate(path):
                module = ".".join([name] + path[: depth + 1])
                if module not in self.plan["modules"]:
                    break
                if not hasattr(value, part):
                    lines.append("import " + module)
                    value_of(name, lines)
                value = getattr(value, part, None)
        return lines

    def real(self, name: str, usage: Usage) -> List[str]:
        for line in self.candidates(name, usage):
            if usage.fits(value_of(name, [line])):
                return [line]
        return []

    def candidates(self, name: str, usage: Usage) -> Iterator[str]:
        is_module = bool(usage.paths) and name in self.plan["standard_modules"].split()
        if is_module:
            yield "import " + name
        for package in self.plan["packages"]:
            if self.exports(package, name):
                yield "from %s import %s" % (package, name)
        # A lower-case name that is only passed around is the reporter's own variable.
        if not (usage.is_called or usage.paths or name[0].isupper()):
            return
        is_short = bool(SHORT_NAME.fullmatch(name))
        for line in self.own_imports(name)[: 1 if is_short else MOST_CANDIDATES]:
            value = value_of(name, [line])
            if bears(value, name) and not isinstance(value, type):
                return
            yield line
        home = None if is_short else self.index.home(name)
        if home and (name[0].isupper() or callable(value_of(name, ["from %s import %s" % (home, name)]))):
            yield "from %s import %s" % (home, name)
        for module, names in self.plan["standard_names"]:
            if name in names.split():
                yield "from %s import %s" % (module, name)
        aliased = [module for alias, module in self.plan["aliases"] if alias == name and usage.paths]
        for module in aliased + [name] * is_module:
            __import__(module)
            yield "import %s as %s" % (module, name)
        foreign = [line for line in self.public_imports(name) if not self.is_own(line.split()[1])]
        for line in foreign[:1]:
            if line.startswith("import ") and usage.paths and not is_short:
                __import__(line.split()[1])
            if line.startswith("import ") or not is_short:
                yield line

    def exports(self, package: str, name: str) -> bool:
        """A project of loose modules may have scripts among them, which must not run."""
        is_loose = not self.plan["modules"].get(package, "").endswith("__init__.py")
        if (is_loose and package != self.plan["packages"][0]) or not is_public(package):
            return False
        value = value_of(name, ["from %s import %s" % (package, name)])
        # What it imports for its own use is not its export.
        return not isinstance(value, types.ModuleType) or self.is_own(value.__name__)

    def stand_in(self, name: str, usage: Usage) -> List[str]:
        ways = [[line] for line in self.own_imports(name)[:MOST_CANDIDATES]]
        # A module from which the documents take an `x` may hold names that they never use.
        ways += [[line[:-1] + name] for line in self.own_imports("x")[:1] if line.endswith(" import x")]
        fallback = []  # type: List[str]
        for lines in (lines for group in (ways, self.assignments(name)) for lines in group):
            value = value_of(name, lines)
            if bears(value, name) and usage.fits(value):
                if isinstance(value, type) == usage.is_called:
                    return lines
                fallback = fallback or lines
        return fallback

    def assignments(self, name: str) -> Iterator[List[str]]:
        for maker in self.index.makers(name)[:MOST_CANDIDATES] if SHORT_NAME.fullmatch(name) else []:
            lines = self.real(maker, Usage(maker, ast.parse(maker + "()")))
            value = value_of(maker, lines)
            # The import must not replace a name of the reporter's.
            if lines and self.is_own(lines[0].split()[1]) and self.names.get(maker, value) is value:
                yield lines + ["%s = %s(%r)" % (name, maker, name)]
