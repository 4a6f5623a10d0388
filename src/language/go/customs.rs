//! How Go's files are laid out, and what its commands mean.

use regex::Regex;
use serde_json::{Value, json};

use super::{Go, linked, roll};
use crate::language::customs::{Conventions, Customs};
use crate::language::linked::{Dependent, Playground};
use crate::language::parts::Grammar;
use crate::language::regression::folder_of;
use crate::language::tables::TableForm;
use crate::language::{Files, LanguageId, Project, Roll};

pub const GRAMMAR: Grammar = Grammar {
    language: LanguageId::Go,
    endings: &["go"],
    load: || tree_sitter_go::LANGUAGE.into(),
    has_empty_blocks: true,
    has_declarations: true,
};

static CONVENTIONS: Conventions = Conventions {
    name: "go",
    title: "Go",
    endings: &["go"],
    mentions: &super::mentions::MENTIONS,
    grammars: &[GRAMMAR],
    list_nodes: &["argument_list", "field_declaration_list", "import_spec_list", "literal_value"],
    body_nodes: &["source_file", "block", "statement_list"],
    prints: &["fmt.Print", "log.Print"],
    tables: Some(TableForm {
        grammar: GRAMMAR,
        around: ("var _ = []T{", "}"),
        is_test_file: |path| path.ends_with("_test.go"),
        // The imports are completed from it.
        is_needed: |statement, _, _| statement.kind() == "package_clause",
    }),
    manifests: &["go.mod"],
    build_files: &[r"go\.sum"],
    dependency_folders: &["vendor"],
    foreign_paths: &["/pkg/mod/"],
    interpreters: &["go run"],
    test_tools: &["go"],
    test_calls: &["go test"],
    builds: &["go (?:build|check|install)"],
    compiled_runs: &[("go run", "go run -exec true"), ("go test", "go test -exec true")],
    roll_lines: roll::LINES,
    exits: &["Exit"],
    catches: &[r"\brecover\(\)"],
    chances: &[r"\brand\.", r"\btime\.Now\(", r"\bGetpid\("],
    introspections: &[r"\bruntime\.(?:Callers?|Stack)\(", r"\btesting\.Testing\(", r#""test\.\w+""#],
    ..Conventions::NONE
};

impl Customs for Go {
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
        format!("go get {package}@v{version}")
    }

    fn arguments_repair(&self, arguments: &Value) -> Option<String> {
        Some(json!({ "arguments": arguments }).to_string())
    }

    fn is_own_source(&self, files: &dyn Files, path: &str, is_entry_point: &dyn Fn(&str) -> bool) -> Option<bool> {
        let text = path.ends_with(".go").then(|| files.read(path).unwrap_or_default())?;
        let has_line = |wanted: &str| text.lines().any(|line| line.trim() == wanted);
        let folder = folder_of(path);
        let is_command =
            files.has(&format!("{folder}go.mod")) || is_entry_point(folder.rsplit('/').nth(1).unwrap_or_default());
        Some(!has_line("//go:build ignore") && (!has_line("package main") || is_command))
    }

    fn roll_hook(&self) -> String {
        roll::hook()
    }

    fn read_roll(&self, lines: &[&str], roll: &mut Roll) {
        roll::read(lines, roll);
    }

    fn forgery(&self) -> &'static Regex {
        pattern!(r#"(?://|/\*)line |go:linkname|"(?:unsafe|os/exec|syscall|plugin|C)""#)
    }

    fn runs_the_project(&self, words: &[&str], _projects: &[Project], foreign_folder: &str) -> Option<bool> {
        let ["go", "run", package, ..] = words else { return None };
        let is_here = *package == "." || (package.starts_with("./") && !package.ends_with(".go"));
        Some(is_here && !package.contains("..") && !package.contains(foreign_folder))
    }
}
