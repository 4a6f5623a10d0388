"""What the project's own code, tests and documents write for a name. The files are read once, and only if asked."""

import collections
import os
import re
from typing import Any, Dict, List, Optional

LARGEST_FILE = 1 << 19
IMPORT = re.compile(rb"import (\([^()]*\)|[^\n#;]*)")
BEFORE_IMPORT = re.compile(rb"[ \t]*(?:>>> |\.\.\. +)?(?:from ([A-Za-z_][\w.]*) )?")
ITEM = re.compile(r"([\w.]+)(?: as (\w+))?")
# As in `>>> f = Function('f')`.
NAMESAKE = re.compile(rb""">>> (\w+) = ([A-Za-z_]\w*)\((['"])\1\3\)[ \t\r]*\n""")


def is_public(module: str) -> bool:
    return not re.search(r"(?:^|\.)(?:_|tests?\b|test_|conftest|bench|examples?\b)", module)


class Index:
    def __init__(self, plan: Dict[str, Any]) -> None:
        self.root = os.getcwd()
        self.paths = plan["texts"]  # type: List[str]
        self.modules = plan["modules"]  # type: Dict[str, str]
        self.read = None  # type: Optional[Dict[str, bytes]]
        self.written = None  # type: Optional[Dict[str, Any]]
        self.made = None  # type: Optional[Dict[str, List[str]]]

    def texts(self) -> Dict[str, bytes]:
        if self.read is None:
            texts = {}
            for path in self.paths:
                try:
                    with open(os.path.join(self.root, path), "rb") as file:
                        texts[path] = b"\n" + file.read(LARGEST_FILE)
                except OSError:
                    continue
            self.read = texts
        return self.read

    def imports(self, name: str) -> List[str]:
        """The absolute imports that bind the name, commonest first."""
        if self.written is None:
            self.written = self.count_imports()
        counts = self.written.get(name, {})
        return sorted(counts, key=lambda line: (-counts[line], len(line), line))

    def count_imports(self) -> Dict[str, Any]:
        statements = collections.Counter()  # type: Any
        for text in self.texts().values():
            for found in IMPORT.finditer(text):
                before = BEFORE_IMPORT.fullmatch(text, text.rfind(b"\n", 0, found.start()) + 1, found.start())
                if before:
                    statements[before.group(1), found.group(1)] += 1
        written = collections.defaultdict(collections.Counter)  # type: Dict[str, Any]
        for (module, items), count in statements.items():
            start = "from %s import " % module.decode() if module else "import "
            for item in items.decode("ascii", "replace").strip("()").split(","):
                parts = ITEM.fullmatch(item.strip(" \t\r\n."))
                if parts:
                    written[parts.group(2) or parts.group(1)][start + parts.group()] += count
        return written

    def home(self, name: str) -> Optional[str]:
        """The one public module that defines the name, where shallow ones come before deep ones."""
        word = name.encode()
        definition = re.compile(rb"\n(?:(?:async def|def|class) %s\b|%s *[:=])" % (word, word))
        sources = ((module, self.texts().get(path, b"")) for module, path in self.modules.items())
        homes = [module for module, text in sources if word in text and is_public(module) and definition.search(text)]
        homes.sort(key=lambda module: module.count("."))
        is_clear = len(homes) == 1 or (len(homes) > 1 and homes[0].count(".") < homes[1].count("."))
        return homes[0] if is_clear else None

    def makers(self, name: str) -> List[str]:
        """What the documents call to make a thing that only bears a name: this name, or three others."""
        if self.made is None:
            made = collections.defaultdict(list)  # type: Dict[str, List[str]]
            for text in self.texts().values():
                for target, maker, _ in NAMESAKE.findall(text):
                    made[maker.decode()].append(target.decode())
            self.made = made
        uses = self.made
        fitting = [maker for maker, names in uses.items() if name in names or len(set(names)) >= 3]
        return sorted(fitting, key=lambda maker: (-len(uses[maker]), maker))
