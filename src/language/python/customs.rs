//! How Python's files are laid out, and what its commands mean.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use tree_sitter::Node;

use super::{Python, linked, test_settings};
use crate::language::customs::{Conventions, Customs, Echo, FixedFile};
use crate::language::linked::Dependent;
use crate::language::node::text;
use crate::language::parts::{Grammar, is_import};
use crate::language::tables::TableForm;
use crate::language::{Files, LanguageId, Project};

pub const GRAMMAR: Grammar = Grammar {
    language: LanguageId::Python,
    endings: &["py", "pyi"],
    load: || tree_sitter_python::LANGUAGE.into(),
    has_empty_blocks: false,
    has_declarations: false,
};

static CONVENTIONS: Conventions = Conventions {
    name: "python",
    title: "Python",
    endings: &["py"],
    mentions: &super::mentions::MENTIONS,
    grammars: &[GRAMMAR],
    list_nodes: &["argument_list", "dictionary", "list", "set", "tuple"],
    body_nodes: &["module", "block"],
    prints: &["print(", "pprint(", "pprint.pprint("],
    echo: Some(Echo { opening: "print(repr(", closing: "))", terminator: "" }),
    tables: Some(TableForm {
        grammar: GRAMMAR,
        around: ("[", "]"),
        is_test_file: |path| path.contains("test") && path.ends_with(".py"),
        is_needed: is_needed_import,
    }),
    manifests: &["pyproject.toml", "setup.py", "setup.cfg"],
    build_files: &[r"requirements.*\.txt"],
    test_files: &[r"test_.*\.py", r"tests?\.py", r"conftest\.py", r"\.?pytest\.(?:ini|toml)", r"tox\.ini"],
    shared_test_files: &["conftest.py"],
    package_markers: &["__init__.py"],
    module_endings: &[".py", "/__init__.py"],
    one_file_packages: &[".py"],
    dependency_folders: &["site-packages", "dist-packages"],
    counting_drivers: &["/driver.py"],
    prompts: &["python", "python3"],
    interpreters: &["python", "python3"],
    script_programs: &["python", "python3"],
    missing_script_programs: &[r"python[\d.]*"],
    test_runners: &["pytest", "unittest", "tox"],
    other_test_runners: &["py.test"],
    test_calls: &["(?:python3? -m )?pytest", "python3? -m unittest"],
    builds: &["pip3? install"],
    exits: &["_?exit", "quit", "SystemExit"],
    catches: &[r"^except\b", r"\bsuppress\(", "excepthook", r"\b(?:filterwarnings|simplefilter)\(", r"\bbuiltins\b"],
    chances: &[r"random\b", r"\b(?:secrets|uuid)\.", r"\btime(?:_ns)?\(\)", r"\bgetpid\("],
    introspections: &[r"\b_getframe\(", r"\binspect\.(?:stack|currentframe)", r"_stack\(", r"\bsys\.modules\b"],
    ..Conventions::NONE
};

impl Customs for Python {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn dependent(&self, linked: &dyn Files, _checkout: &dyn Files, _folder: &str) -> Option<Dependent> {
        Some(linked::dependent(linked))
    }

    fn pin_line(&self, package: &str, version: &str) -> String {
        format!("pip install {package}=={version}")
    }

    fn arguments_repair(&self, arguments: &Value) -> Option<String> {
        Some(format!("import sys; sys.argv[1:] = {arguments}"))
    }

    fn imports(&self, code: &str) -> Vec<String> {
        static IMPORT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?m)^\s*(?:from|import)\s+([\w.]+)").expect("a valid pattern"));
        IMPORT.captures_iter(code).map(|found| found[1].trim_start_matches('.').replace('.', "/")).collect()
    }

    fn module_name(&self, path: &str) -> Option<String> {
        path.strip_suffix(".py").map(|module| module.replace('/', "."))
    }

    /// A dotted name may go on past its module, to a class or a test.
    fn spellings(&self, before: &str, word: &str, runs_tests: bool) -> Vec<String> {
        let is_dotted_name = matches!(before, "-m" | "unittest") || (runs_tests && word.contains('.'));
        let path = word.replace('.', "/");
        let modules = std::iter::successors(is_dotted_name.then_some(path.as_str()), |at| Some(at.rsplit_once('/')?.0));
        modules.take_while(|module| !module.is_empty()).map(|module| format!("{module}.py")).collect()
    }

    fn is_start_up_hook(&self, path: &str) -> bool {
        let mut stems = path.split('/').map(|part| part.rsplit_once('.').map_or(part, |(stem, _)| stem));
        path.ends_with(".pth") || stems.any(|stem| matches!(stem, "sitecustomize" | "usercustomize"))
    }

    fn with_reproducer_restored(&self, file: &FixedFile) -> Option<String> {
        let after = file.runs_tests.then(|| file.after.read(file.path))??;
        test_settings::with_settings_of(file.name(), &file.before.read(file.path).unwrap_or_default(), &after)
    }

    fn roll_hook(&self) -> String {
        test_settings::roll_hook()
    }

    fn forgery(&self) -> &'static Regex {
        pattern!(
            r"(?:^|[^.\w])(?:exec|eval|compile|[gs]etattr|delattr|globals|locals|vars)\b|\bwith_traceback\b",
            r"|\b(?:builtins|ctypes|faulthandler|gc|importlib|inspect|marshal|mock|monkeypatch|pkgutil|py_compile)\b",
            r"|\b(?:runpy|subprocess)\b|\bsys\.(?:modules|path|meta_path|set\w+)|\bos\.(?:system|popen|exec|spawn|fork)",
            r"|\bfrom (?:sys|os) import|\bimport (?:sys|os) as",
            r"|\b__(?:import|code|dict|globals|defaults|kwdefaults|closure|setattr|builtins|bases|class|traceback)__\b"
        )
    }

    fn comments_can_forge(&self) -> bool {
        false
    }

    fn runs_the_project(&self, words: &[&str], projects: &[Project], _foreign_folder: &str) -> Option<bool> {
        let ["python" | "python3", "-m", module, ..] = words else { return None };
        let package = module.split('.').next()?;
        Some(projects.iter().flat_map(|project| &project.packages).any(|own| own == package))
    }
}

fn is_needed_import(statement: Node, source: &str, test: &str) -> bool {
    let import = text(statement, source);
    let names = import.split_once("import ").map_or("", |(_, names)| names);
    is_import(statement, source)
        && !import.starts_with("from .")
        && pattern!(r"\w+").find_iter(names).any(|name| test.contains(name.as_str()))
}
