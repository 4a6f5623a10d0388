//! How the files of C and C++ are laid out, and what their commands mean.

use regex::Regex;
use serde_json::Value;

use super::{C, detect, stack};
use crate::language::customs::{Conventions, Customs};
use crate::language::mentions::Mentions;
use crate::language::parts::Grammar;
use crate::language::{Files, LanguageId, Roll, braced};
use crate::verdict::Frame;

const ENDINGS: &[&str] = &["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "ipp", "tcc"];

/// That of C++ reads nearly all C.
pub const GRAMMAR: Grammar = Grammar {
    language: LanguageId::C,
    endings: ENDINGS,
    load: || tree_sitter_cpp::LANGUAGE.into(),
    has_empty_blocks: true,
    has_declarations: true,
};

static MENTIONS: Mentions = Mentions {
    versioned_in_prose: &["gcc", r"g\+\+", r"clang(?:\+\+)?", "cmake", "meson", "msvc", "valgrind"],
    versioned_in_labels: &["gcc", "clang", "cmake"],
    versioned_in_commands: &["gcc ", r"g\+\+ ", "clang", "cmake "],
    ..Mentions::NONE
};

static CONVENTIONS: Conventions = Conventions {
    name: "c",
    title: "C",
    endings: ENDINGS,
    mentions: &MENTIONS,
    grammars: &[GRAMMAR],
    list_nodes: &["argument_list", "initializer_list"],
    body_nodes: &["translation_unit", "compound_statement"],
    prints: &["printf(", "fprintf(", "puts(", "std::cout", "cout"],
    build_files: &[
        r"meson\.build",
        r"meson(?:_options\.txt|\.options)",
        r".*\.cmake",
        r"configure(?:\.ac)?",
        r"Makefile\.(?:am|in)",
    ],
    test_files: &[r"(?:tests?|unittests?)(?:[_-].*)?\.(?:c|cc|cpp|cxx)"],
    usual_paths: &["src/main.c", "src/main.cpp"],
    test_tools: &["meson"],
    other_test_runners: &["ctest"],
    test_calls: &["ctest", "meson test"],
    builds: &["cmake", "ninja", "meson (?:setup|compile)", r"\./configure"],
    roll_lines: &["^ *[0-9]+/[0-9]+ "],
    trace_starts: &[
        r"==\d+==",
        r"Segmentation fault",
        r"terminate called ",
        r"Program (?:received|terminated with) signal",
        r"#0 +0x",
        r"Assertion failed: ",
        r"\S+: \S+:\d+: .*Assertion .*failed\.",
        r"\S+\.[ch]\w*:\d+:\d+: (?:runtime |fatal )?error: ",
    ],
    assertions: &[r"(?:EXPECT|ASSERT)_\w+\(", r"(?:CHECK|REQUIRE)\w*\("],
    exits: &["exit", "_exit", "_Exit", "quick_exit"],
    catches: &[
        r"\bcatch *\(",
        r"\b(?:signal|sigaction|\w*setjmp)\(",
        r"\bNDEBUG\b",
        "no_?-?sanitize",
        r"_default_(?:options|suppressions)",
    ],
    chances: &[r"\b(?:rand|random|time|getpid|clock)\(", r"random_device"],
    introspections: &[r"\bbacktrace\(", "__builtin_return_address", "__SANITIZE_", "program_invocation"],
    ..Conventions::NONE
};

impl Customs for C {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn pin_line(&self, package: &str, version: &str) -> String {
        format!("apt-get install {package}={version}")
    }

    fn arguments_repair(&self, arguments: &Value) -> Option<String> {
        Some(braced::arguments_repair(arguments))
    }

    fn definitions<'a>(&self, source: &'a str) -> Vec<&'a str> {
        let definition = pattern!(
            r"(?m)^(?:# *define (\w+)|\} *(\w+) *;|(?:\w+\([^()]*\) +)?(?:[A-Za-z_][\w:<>,*& \t]*[ *&\t])?(\w+) *\()",
            r"|\b(?:class|struct|enum|union|namespace) +(?:[A-Z0-9_]+ +)?(\w+)\s*(?:final\s*)?[:{]|^\s*using (\w+) *=|^typedef [^;{(]*\b(\w+);"
        );
        let names = definition.captures_iter(source).filter_map(|found| found.iter().skip(1).flatten().next());
        let is_common = |name: &str| {
            name.len() < 3
                || super::includes::is_standard(name)
                || ["main", "std", "operator", "NULL", "bool", "true", "false", "inline", "const", "void"]
                    .contains(&name)
        };
        names.map(|name| name.as_str()).filter(|name| !is_common(name)).collect()
    }

    /// By the end of its path, or with none by its function. The file must hold that function, unless a folder agrees too.
    fn source_of(&self, files: &dyn Files, frame: &Frame) -> Option<String> {
        let function =
            frame.function.as_deref().and_then(|name| name.rsplit("::").next()).filter(|name| *name != "main");
        if frame.file == stack::NO_SOURCE {
            let function = function.filter(|name| !name.starts_with("__") && !super::includes::is_standard(name))?;
            let defines = |text: String| text.contains(function) && self.definitions(&text).contains(&function);
            return detect::sources(files)
                .chain(detect::headers(files))
                .find(|path| files.read(path).is_some_and(defines))
                .map(Into::into);
        }
        let printed = frame.file.replace('\\', "/");
        LanguageId::of_path(&printed).filter(|&id| {
            id == LanguageId::C
                && !pattern!(r"/(?:sysdeps|libsanitizer|compiler-rt|c\+\+|glibc[^/]*)/").is_match(&printed)
        })?;
        let shared =
            |path: &str| path.rsplit('/').zip(printed.rsplit('/')).take_while(|(own, other)| own == other).count();
        let own = files.paths().iter().filter(|path| shared(path) > 0 && !detect::is_aside(path));
        let path = own.max_by_key(|path| (shared(path), std::cmp::Reverse(path.len())))?;
        let holds_it = match function {
            Some(function) => files.read(path)?.contains(function),
            None => frame.function.is_none() && !pattern!(r"(?:^|/)main\.").is_match(path),
        };
        (holds_it || shared(path) > 1).then(|| path.clone())
    }

    fn is_own_source(&self, _files: &dyn Files, path: &str, _is_entry_point: &dyn Fn(&str) -> bool) -> Option<bool> {
        (LanguageId::of_path(path) == Some(LanguageId::C)).then(|| !detect::is_aside(path))
    }

    fn roll_hook(&self) -> String {
        String::new()
    }

    fn read_roll(&self, lines: &[&str], roll: &mut Roll) {
        super::output::tests(lines).into_iter().for_each(|(name, state)| roll.add(&name, state));
    }

    fn forgery(&self) -> &'static Regex {
        pattern!(
            r"\b(?:asm|__asm__|system|popen|exec[lv]\w*|fork|raise|kill|abort|dlsym|mprotect|syscall|__assert\w*|__\w*san\w*|reproforge\w*)\b",
            r"|(?m)^\s*# *(?:line\b|\d|define|undef|include.*\.(?:c|cc|cpp)\b)"
        )
    }
}
