//! How Rust's files are laid out, and what its commands mean.

use std::sync::LazyLock;

use regex::Regex;

use super::{Rust, linked, roll};
use crate::language::customs::{Conventions, Customs, Echo, FixedFile};
use crate::language::linked::{Dependent, Playground};
use crate::language::parts::Grammar;
use crate::language::settings::toml_with_settings_of;
use crate::language::{Files, LanguageId, Project, Roll};

pub const GRAMMAR: Grammar = Grammar {
    language: LanguageId::Rust,
    endings: &["rs"],
    load: || tree_sitter_rust::LANGUAGE.into(),
    has_empty_blocks: true,
    has_declarations: true,
};

/// The tables of a manifest that say what a crate is and needs.
const CRATE_KEYS: [&str; 10] = [
    "package",
    "workspace",
    "lib",
    "bin",
    "features",
    "dependencies",
    "dev-dependencies",
    "build-dependencies",
    "target",
    "patch",
];

static CONVENTIONS: Conventions = Conventions {
    name: "rust",
    title: "Rust",
    endings: &["rs"],
    mentions: &super::mentions::MENTIONS,
    grammars: &[GRAMMAR],
    list_nodes: &[
        "arguments",
        "array_expression",
        "field_declaration_list",
        "field_initializer_list",
        "tuple_expression",
        "use_list",
    ],
    body_nodes: &["source_file", "block", "declaration_list"],
    prints: &["print!", "println!", "dbg!"],
    echo: Some(Echo { opening: "println!(\"{:?}\", ", closing: ")", terminator: ";" }),
    manifests: &["Cargo.toml"],
    build_files: &[r"build\.rs"],
    test_files: &[r"tests?\.rs"],
    module_endings: &[".rs", "/mod.rs"],
    usual_paths: &["src/main.rs", "src/lib.rs"],
    foreign_paths: &["/registry/src/", "/rustc/"],
    counting_drivers: &["_driver.rs"],
    test_tools: &["cargo"],
    other_test_runners: &["nextest"],
    test_calls: &["cargo test"],
    builds: &["cargo (?:build|check|install)"],
    compiled_runs: &[
        ("cargo run", r#"cargo run --config 'target."cfg(all())".runner="true"'"#),
        ("cargo test", "cargo test --no-run"),
    ],
    roll_lines: roll::LINES,
    exits: &["exit"],
    catches: &[r"\bcatch_unwind\b", r"\bset_hook\("],
    chances: &[r"rand::", r"\b(?:SystemTime|Instant)::now\b", r"\bRandomState\b", r"\bprocess::id\("],
    introspections: &[r"\bcfg!\(\s*test\b", r"\bnot\(test\)", r"\bLocation::caller\b", r"\bcurrent_exe\("],
    ..Conventions::NONE
};

impl Customs for Rust {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn playground(&self, address: &url::Url) -> Option<Playground> {
        linked::playground(address)
    }

    fn dependent(&self, linked: &dyn Files, checkout: &dyn Files, folder: &str) -> Option<Dependent> {
        Some(linked::dependent(linked, checkout, folder))
    }

    fn pin_line(&self, package: &str, version: &str) -> String {
        format!("cargo update {package} --precise {version}")
    }

    fn imports(&self, code: &str) -> Vec<String> {
        static MODULE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^\s*mod\s+(\w+)").expect("a valid pattern"));
        MODULE.captures_iter(code).map(|found| found[1].to_owned()).collect()
    }

    fn spellings(&self, before: &str, word: &str, _runs_tests: bool) -> Vec<String> {
        let folder = match before {
            "--example" => "examples",
            "--test" => "tests",
            "--bench" => "benches",
            "--bin" => "src/bin",
            _ => return Vec::new(),
        };
        vec![format!("{folder}/{word}.rs"), format!("{folder}/{word}")]
    }

    fn with_reproducer_restored(&self, file: &FixedFile) -> Option<String> {
        let (before, after) =
            file.runs_tests.then(|| file.before.read(file.path).zip(file.after.read(file.path)))??;
        match file.name() {
            "Cargo.toml" => toml_with_settings_of(&before, &after, &|keys| Some(!CRATE_KEYS.contains(&keys[0]))),
            name if name.ends_with(".rs") => with_test_module_of(&before, &after),
            _ => None,
        }
    }

    fn roll_hook(&self) -> String {
        roll::hook()
    }

    fn read_roll(&self, lines: &[&str], roll: &mut Roll) {
        roll::read(lines, roll);
    }

    fn forgery(&self) -> &'static Regex {
        pattern!(r"\b(?:unsafe|set_hook|no_mangle|export_name)\b|\binclude!|process::Command|#\[path\b")
    }

    fn runs_the_project(&self, words: &[&str], _projects: &[Project], _foreign_folder: &str) -> Option<bool> {
        let ["cargo", "run", rest @ ..] = words else { return None };
        let flags = ["-q", "--quiet", "--offline", "--release", "--bin", "--example", "-p", "--features"];
        Some(rest.iter().take_while(|word| **word != "--").all(|word| !word.starts_with('-') || flags.contains(word)))
    }
}

/// A Rust file with its module of unit tests as it was, if that differs.
fn with_test_module_of(before: &str, after: &str) -> Option<String> {
    static TESTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?ms)^#\[cfg\(test\)\]\s*mod \w+ \{\s*$.*?^\}").expect("a valid pattern"));
    let tests = TESTS.find(before)?.as_str();
    match TESTS.find(after) {
        Some(now) if now.as_str() == tests => None,
        Some(now) => Some([&after[..now.start()], tests, &after[now.end()..]].concat()),
        None => Some(format!("{after}\n{tests}\n")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unit_tests_come_back_and_the_code_around_them_stays() {
        let file =
            |code: &str, test: &str| format!("{code}\n#[cfg(test)]\nmod tests {{\n    fn t() {{\n{test}\n    }}\n}}\n");
        let before = file("fn old() {}", "        check();");
        assert_eq!(
            with_test_module_of(&before, &file("fn new() {}", "")),
            Some(file("fn new() {}", "        check();"))
        );
        assert_eq!(with_test_module_of(&before, "fn new() {}"), Some(file("fn new() {}", "        check();")));
        assert_eq!(with_test_module_of(&before, &file("fn new() {}", "        check();")), None);
    }
}
