//! Finds the import for a name, in the project's own code and documents, or else in the standard library.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::manifest::Manifest;
use super::names::NameUse;
use super::syntax;
use crate::language::Files;

/// How many files are searched, which bounds the time in a very large repository.
const MOST_FILES: usize = 3000;

pub const STANDARD_MODULES: &str = "abc argparse array ast asyncio base64 binascii bisect builtins calendar cmath codecs \
    collections configparser contextlib contextvars copy csv ctypes dataclasses datetime decimal difflib dis doctest \
    enum errno fnmatch fractions functools gc glob gzip hashlib heapq hmac html importlib inspect io ipaddress \
    itertools json locale logging math multiprocessing numbers operator os pathlib pickle platform pprint queue random \
    re secrets shlex shutil signal socket sqlite3 ssl statistics string struct subprocess sys tarfile tempfile \
    textwrap threading time timeit tomllib traceback types typing unicodedata unittest uuid warnings weakref zipfile \
    zlib zoneinfo pytest numpy pandas";

pub const STANDARD_NAMES: [(&str, &str); 23] = [
    ("abc", "ABC ABCMeta abstractmethod"),
    ("collections", "ChainMap Counter OrderedDict defaultdict deque namedtuple"),
    ("concurrent.futures", "ProcessPoolExecutor ThreadPoolExecutor"),
    ("contextlib", "asynccontextmanager contextmanager redirect_stdout suppress"),
    ("copy", "copy deepcopy"),
    ("dataclasses", "InitVar asdict dataclass field"),
    ("datetime", "date datetime timedelta timezone"),
    ("decimal", "Decimal"),
    ("enum", "Enum Flag IntEnum IntFlag StrEnum auto"),
    ("fractions", "Fraction"),
    ("functools", "cached_property lru_cache partial reduce wraps"),
    ("io", "BytesIO StringIO"),
    ("itertools", "chain combinations cycle islice permutations product repeat"),
    ("pathlib", "Path PurePath"),
    ("pprint", "pprint"),
    ("textwrap", "dedent"),
    ("threading", "Lock Thread"),
    ("time", "sleep"),
    (
        "typing",
        "Annotated Any Callable ClassVar Dict Final FrozenSet Generic Iterable Iterator List Literal Mapping NamedTuple \
         NewType Optional Protocol Sequence Set Tuple Type TypeVar TypedDict Union",
    ),
    ("unittest", "TestCase mock"),
    ("unittest.mock", "MagicMock Mock patch"),
    ("uuid", "UUID uuid4"),
    ("zoneinfo", "ZoneInfo"),
];

pub const ALIASES: [(&str, &str); 5] = [
    ("np", "numpy"),
    ("pd", "pandas"),
    ("plt", "matplotlib.pyplot"),
    ("dt", "datetime"),
    ("ET", "xml.etree.ElementTree"),
];

pub struct Importer<'a> {
    files: &'a dyn Files,
    modules: BTreeMap<String, &'a str>,
    /// The project's code and documents, by path.
    texts: OnceCell<BTreeMap<&'a str, String>>,
}

impl<'a> Importer<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Self { files, modules: Manifest::read(files).modules(files), texts: OnceCell::new() }
    }

    /// The lines that bind the name. A lower-case name that is only passed around is the reporter's own variable.
    pub fn lines(&self, name: &str, usage: &NameUse) -> Vec<String> {
        let submodules = usage.attributes.iter().map(|attribute| format!("{name}.{attribute}"));
        let mut own: Vec<String> = submodules.filter(|module| self.modules.contains_key(module)).collect();
        if own.is_empty() && self.modules.contains_key(name) && !usage.called {
            own.push(name.into());
        }
        if !own.is_empty() {
            return own.iter().map(|module| format!("import {module}")).collect();
        }
        if !usage.called && usage.attributes.is_empty() && !name.starts_with(char::is_uppercase) {
            return Vec::new();
        }
        let line = standard_module(name, usage)
            .or_else(|| self.exported(name))
            .or_else(|| self.submodule(name, usage))
            .or_else(|| self.customary(name, true))
            .or_else(|| self.defined(name).filter(|_| usage.called || name.starts_with(char::is_uppercase)))
            .or_else(|| standard_name(name))
            .or_else(|| self.customary(name, false));
        line.into_iter().collect()
    }

    fn texts(&self) -> &BTreeMap<&'a str, String> {
        self.texts.get_or_init(|| {
            let is_text = |path: &&str| [".py", ".md", ".rst"].iter().any(|ending| path.ends_with(ending));
            let paths =
                self.modules.values().copied().chain(self.files.paths().iter().map(String::as_str).filter(is_text));
            let mut texts = BTreeMap::new();
            for path in paths.take(MOST_FILES) {
                texts.entry(path).or_insert_with(|| self.files.read(path).unwrap_or_default());
            }
            texts
        })
    }

    fn source(&self, module: &str) -> &str {
        self.modules.get(module).and_then(|path| self.texts().get(path)).map_or("", String::as_str)
    }

    /// Bound at the top of one of the project's packages, by a definition or by an import from within the project.
    fn exported(&self, name: &str) -> Option<String> {
        let exports = |package: &&String| {
            let source = self.source(package);
            let Some(tree) = source.contains(name).then(|| syntax::parse(source)).flatten() else { return false };
            let statements = syntax::children(tree.root_node()).into_iter().filter(|node| syntax::is_import(*node));
            let mut imports = statements.flat_map(|statement| syntax::imported(statement, source));
            defines(source, name) || imports.any(|(bound, line)| bound == name && self.is_own(&line))
        };
        let starred = |package: &&String| {
            let from =
                self.source(package).lines().filter_map(|line| line.strip_prefix("from ")?.split_once(" import *"));
            let mut modules =
                from.map(|(from, _)| if from.starts_with('.') { format!("{package}{from}") } else { from.into() });
            modules.any(|module| defines(self.source(&module), name))
        };
        let mut packages = self.modules.keys().filter(|module| !module.contains('.'));
        packages
            .find(|package| exports(package) || starred(package))
            .map(|package| format!("from {package} import {name}"))
    }

    fn is_own(&self, import: &str) -> bool {
        let module = import.split(' ').nth(1).unwrap_or_default();
        module.starts_with('.') || self.modules.contains_key(module)
    }

    /// A module of that name that has all which the snippet asks of it.
    fn submodule(&self, name: &str, usage: &NameUse) -> Option<String> {
        let fits = |module: &&String| {
            let has = |attribute: &String| {
                let source = self.source(module);
                defines(source, attribute)
                    || (self.modules[*module].ends_with("__init__.py") && source.contains(attribute))
            };
            module.ends_with(&format!(".{name}")) && !usage.attributes.is_empty() && usage.attributes.iter().all(has)
        };
        let (package, _) = self.modules.keys().filter(fits).min_by_key(|module| module.len())?.rsplit_once('.')?;
        Some(format!("from {package} import {name}"))
    }

    /// The import that the project's tests and documents write most often for the name, of its `own` code or of other.
    fn customary(&self, name: &str, own: bool) -> Option<String> {
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for line in self.texts().values().filter(|text| text.contains(name)).flat_map(|text| text.lines()) {
            let line = line.trim_start().trim_start_matches(">>> ").split('#').next().unwrap_or_default();
            let Some((from, list)) = line.split_once("import ").filter(|_| line.contains(name)) else { continue };
            let is_absolute = matches!(from.split_whitespace().collect::<Vec<_>>()[..], [] | ["from", _])
                && !from.starts_with("from .");
            let is_plain = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "_. ".contains(c));
            let binds = |item: &&str| *item == name || (item.ends_with(&format!(" as {name}")) && is_plain(item));
            if let Some(item) = list.split(',').map(str::trim).find(binds).filter(|_| is_absolute && is_plain(from)) {
                *counts.entry(format!("{from}import {item}")).or_default() += 1;
            }
        }
        let fitting = counts.into_iter().filter(|(line, _)| self.is_own(line) == own);
        fitting.min_by_key(|(line, count)| (Reverse(*count), line.len())).map(|(line, _)| line)
    }

    /// The one module that defines it, where public modules come before private ones and shallow before deep.
    fn defined(&self, name: &str) -> Option<String> {
        let rank = |module: &str| (module.contains("._") || module.contains(".test"), module.matches('.').count());
        let mut homes: Vec<&String> = self.modules.keys().filter(|module| defines(self.source(module), name)).collect();
        homes.sort_by_key(|module| rank(module));
        let best = homes.first()?;
        homes.get(1).is_none_or(|next| rank(next) != rank(best)).then(|| format!("from {best} import {name}"))
    }
}

fn defines(source: &str, name: &str) -> bool {
    let defines_it = |line: &str| {
        let definition = ["def ", "async def ", "class "].iter().find_map(|keyword| line.strip_prefix(keyword));
        let rest = definition.unwrap_or(line).strip_prefix(name).map(str::trim_start);
        rest.is_some_and(|rest| rest.starts_with(if definition.is_some() { ['(', ':', '['] } else { ['=', ':', ':'] }))
    };
    source.contains(name) && source.lines().any(defines_it)
}

fn standard_module(name: &str, usage: &NameUse) -> Option<String> {
    let of_the_class =
        ["now", "utcnow", "today", "strptime", "fromisoformat", "fromtimestamp", "combine", "min", "max"];
    let is_class = name == "datetime" && of_the_class.iter().any(|attribute| usage.attributes.contains(*attribute));
    let is_module = !usage.called && !usage.attributes.is_empty() && !is_class;
    (is_module && STANDARD_MODULES.split_whitespace().any(|module| module == name)).then(|| format!("import {name}"))
}

fn standard_name(name: &str) -> Option<String> {
    let home = STANDARD_NAMES.iter().find(|(_, names)| names.split_whitespace().any(|known| known == name));
    let alias =
        || ALIASES.iter().find(|(alias, _)| *alias == name).map(|(_, module)| format!("import {module} as {name}"));
    home.map(|(module, _)| format!("from {module} import {name}")).or_else(alias)
}
