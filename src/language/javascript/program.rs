//! Completes a snippet and puts it under the driver.
//!
//! The completed snippet is for people. What runs is a copy with the same lines, and with marks for the driver.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::package::{Packages, package_of};
use super::syntax::{Facts, Parsed};
use crate::config::{Step, quote};
use crate::language::{Drive, Files, Program, REPRODUCER_DIR, Snippet, TextFile};

/// The repair that loads imports with `require`. Every other repair is a line to add.
pub const AS_COMMONJS: &str = "commonjs";
/// Part of the name under which the marked copy runs.
pub const RUNNING_NAME: &str = "reproforge-snippet";
const DRIVER: [(&str, &str); 5] = [
    ("driver.cjs", include_str!("driver/driver.cjs")),
    ("hang.cjs", include_str!("driver/hang.cjs")),
    ("names.cjs", include_str!("driver/names.cjs")),
    ("record.cjs", include_str!("driver/record.cjs")),
    ("typescript.cjs", include_str!("driver/typescript.cjs")),
];
const TEST_NAMES: [&str; 3] = ["describe", "it", "test"];
const MODULE_SCOPE: [(&str, &str); 3] = [
    ("require", r#"const require = (await import("node:module")).createRequire(import.meta.url);"#),
    ("__dirname", "const __dirname = process.cwd();"),
    ("__filename", "const __filename = process.argv[1];"),
];

/// What the driver is told, and what is needed to read its record.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DriverPlan {
    /// The completed snippet's path.
    pub source: String,
    /// The marked copy runs at the root, where the report's files and the project's are found by relative paths.
    pub runs_as: String,
    pub is_module: bool,
    pub typescript: bool,
    pub jsx: bool,
    /// A test runner, not the driver, says how it went.
    pub is_test: bool,
    /// Other forms of each echoed value are recorded too.
    #[serde(default)]
    pub is_probe: bool,
    pub free_names: Value,
    pub packages: Vec<String>,
    pub dependencies: Vec<String>,
    pub hang_after_ms: Option<u128>,
    /// Why a clean end would prove nothing.
    pub incomplete: Option<String>,
}

impl DriverPlan {
    pub fn of(program: &Program) -> Self {
        let file = program.files.iter().find(|file| file.path.ends_with("/plan.json"));
        file.and_then(|file| serde_json::from_str(&file.text).ok()).unwrap_or_default()
    }
}

/// The snippet's text, and where each echoed cell lies in it.
#[derive(Default)]
struct Completed {
    text: String,
    echoed: Vec<(usize, Range<usize>)>,
    added: Vec<String>,
    incomplete: Option<String>,
}

fn file(name: &str, text: impl Into<String>) -> TextFile {
    TextFile { path: format!("{REPRODUCER_DIR}/{name}"), text: text.into() }
}

pub fn assemble(files: &dyn Files, checkout: &Packages, snippet: &Snippet, drive: &Drive, is_probe: bool) -> Program {
    let tagged = matches!(snippet.dialect.as_deref(), Some("ts" | "tsx" | "mts" | "cts" | "typescript"));
    let repairs: Vec<&str> = snippet.repairs.iter().map(String::as_str).filter(|line| *line != AS_COMMONJS).collect();
    let draft = join(snippet, &repairs, None);
    let Some(source) = Parsed::parse(&draft.text, tagged) else { return Program::default() };
    let facts = source.facts();
    let has_imports = source.statements().iter().any(|node| node.kind() == "import_statement");
    let has_exports = source.statements().iter().any(|node| node.kind() == "export_statement");
    let as_commonjs = snippet.repairs.iter().any(|repair| repair == AS_COMMONJS);
    let is_module = facts.needs_module || ((has_imports || has_exports) && !as_commonjs);

    let scope = MODULE_SCOPE.iter().filter(|(name, _)| is_module && facts.free.contains_key(name));
    let head: Vec<&str> = scope.map(|(_, line)| *line).chain(repairs).collect();
    let (call, never_called) = entry_call(&source, &facts);
    let mut completed = join(snippet, &head, call);
    completed.incomplete = never_called.or_else(|| ignores_project(checkout, &facts));

    let extension = match (source.typescript, facts.has_jsx, is_module || has_imports) {
        (true, true, _) => "tsx",
        (true, false, _) => "ts",
        (false, true, _) => "jsx",
        (false, false, true) => "mjs",
        (false, false, false) => "cjs",
    };
    let shown = file(&format!("repro.{extension}"), completed.text.as_str());
    let mut free_names = facts.free.clone();
    if facts.has_jsx && !facts.used.contains("React") && !completed.text.contains("React") {
        free_names.entry("React").or_default();
    }
    let mut plan = DriverPlan {
        source: shown.path.clone(),
        runs_as: format!("{RUNNING_NAME}.{}", if is_module { "mjs" } else { "cjs" }),
        is_module,
        typescript: source.typescript,
        jsx: facts.has_jsx,
        is_test: facts.specifiers.iter().any(|(path, _)| *path == "node:test"),
        is_probe,
        free_names: json!(free_names),
        packages: checkout.importable().map(|(name, _)| name.into()).collect(),
        dependencies: checkout.dependencies().into_iter().map(Into::into).collect(),
        hang_after_ms: drive.hang_after.map(|limit| limit.as_millis()),
        incomplete: completed.incomplete.clone(),
    };
    let mut all = vec![shown];
    let line = if let Some(runner) = project_runner(checkout, &facts) {
        plan.is_test = true;
        plan.runs_as = test_path(files, extension);
        let (from, to) = (quote(&plan.source), quote(&format!("./{}", plan.runs_as)));
        format!("cp {from} {to} && {runner} {to}; status=$?; rm -f {to}; exit $status")
    } else {
        let marked = Parsed::parse(&completed.text, source.typescript).map(|all| mark(&all, &completed, is_module));
        all.push(file("marked.txt", marked.unwrap_or_default()));
        all.extend(DRIVER.map(|(name, text)| file(name, text)));
        format!("node {REPRODUCER_DIR}/driver.cjs")
    };
    all.push(file("plan.json", format!("{:#}\n", json!(plan))));
    let run = vec![Step::new(line).purpose("run the snippet")];
    Program { files: all, build: Vec::new(), run, added_lines: completed.added }
}

fn join(snippet: &Snippet, head: &[&str], call: Option<String>) -> Completed {
    let mut joined = Completed { added: head.iter().map(|&line| line.into()).collect(), ..Completed::default() };
    joined.text = head.iter().map(|line| format!("{line}\n")).collect();
    for (index, cell) in snippet.cells.iter().enumerate() {
        let code = cell.code.replace("\r\n", "\n");
        let code = if code.starts_with("#!") { format!("//{code}") } else { code };
        // At a prompt, a line that starts like this does not go on from the one before.
        if index > 0 && code.trim_start().starts_with(['(', '[', '`', '+', '-']) {
            joined.text += ";";
        }
        let start = joined.text.len();
        joined.text += code.trim_end();
        joined.text += "\n";
        joined.echoed.extend(cell.echo.then_some((index, start..joined.text.len())));
    }
    if let Some(call) = call {
        joined.text += &format!("{call}\n");
        joined.added.push(call);
    }
    joined
}

/// Whether the code holds tests, or does nothing until a call is added.
pub fn needs_whole_file(code: &str) -> bool {
    let Some(source) = Parsed::parse(code, false) else { return false };
    let facts = source.facts();
    let has_tests = TEST_NAMES.iter().any(|name| facts.free.contains_key(name))
        || facts.specifiers.iter().any(|(path, _)| ["node:test", "vitest", "@jest/globals"].contains(path));
    has_tests || (!facts.acts && entry_call(&source, &facts).0.is_some())
}

/// The call of the one function that nothing calls, or why the snippet does nothing without one.
fn entry_call(source: &Parsed, facts: &Facts) -> (Option<String>, Option<String>) {
    let mut uncalled = source.functions();
    uncalled.retain(|function| !facts.used.contains(function.name));
    match uncalled.as_slice() {
        // To call a component is not to render it.
        [only] if !(only.needs_arguments || (facts.has_jsx && only.name.starts_with(char::is_uppercase))) => {
            (Some(format!("{}();", only.name)), None)
        }
        [first, ..] if !facts.acts => (None, Some(format!("it never calls `{}`", first.name))),
        _ if !facts.acts && !source.functions().is_empty() => (None, Some("it calls none of its functions".into())),
        _ => (None, None),
    }
}

/// Code that loads nothing of the project, such as a formatter's input, ends well at every commit.
fn ignores_project(checkout: &Packages, facts: &Facts) -> Option<String> {
    let reaches =
        |path: &str| path.starts_with(['.', '/']) || path.ends_with("child_process") || checkout.owns(package_of(path));
    (!facts.specifiers.iter().any(|(path, _)| reaches(path))).then(|| "it imports nothing from the project".into())
}

/// The command of the project's test runner, for a snippet that is a test and brings no runner of its own.
fn project_runner(checkout: &Packages, facts: &Facts) -> Option<&'static str> {
    let imports = |name: &str| facts.specifiers.iter().any(|(path, _)| *path == name);
    let is_bare_test = TEST_NAMES.iter().any(|name| facts.free.contains_key(name));
    // A runner cannot add an import, so the driver first gets to say which are missing.
    let lacks_imports =
        facts.specifiers.iter().all(|(path, _)| !path.starts_with('.') && !checkout.owns(package_of(path)));
    let dependencies = checkout.dependencies();
    if lacks_imports {
        None
    } else if imports("vitest") || (is_bare_test && dependencies.contains("vitest")) {
        Some("vitest run --globals --coverage.enabled=false")
    } else if imports("@jest/globals") || (is_bare_test && dependencies.contains("jest")) {
        Some("jest --coverage=false --runInBand --runTestsByPath")
    } else {
        None
    }
}

/// Beside one of the project's tests and named like it, so that the runner's settings and relative imports apply.
fn test_path(files: &dyn Files, extension: &str) -> String {
    let like = |path: &String| {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
        let in_test_folder = || name.rfind('.').filter(|_| folder.ends_with("__tests__/"));
        let ending = &name[name.rfind(".test.").or(name.rfind(".spec.")).or_else(in_test_folder)?..];
        let is_code = ["js", "ts", "jsx", "tsx"].iter().any(|kind| ending.ends_with(kind));
        is_code.then(|| format!("{folder}{RUNNING_NAME}{ending}"))
    };
    let plain = if extension.ends_with("js") { "js" } else { extension };
    let alike = files.paths().iter().filter_map(like).min_by_key(|path| (!path.ends_with(plain), path.len()));
    alike.unwrap_or_else(|| format!("{RUNNING_NAME}.test.{plain}"))
}

/// A path that climbs out of the reporter's test or example folder, from the root.
fn from_root(specifier: &str) -> String {
    match specifier.trim_start_matches("../") {
        ".." => "./".into(),
        inside if inside.len() < specifier.len() => format!("./{inside}"),
        unchanged => unchanged.into(),
    }
}

fn mark(source: &Parsed, completed: &Completed, is_module: bool) -> String {
    let statements = source.statements();
    let mut names = BTreeSet::new();
    let redeclares = !source.declarations().iter().all(|(name, _)| names.insert(*name));
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    let mut open_cell = None;
    for (at, statement) in statements.iter().enumerate() {
        // It is a directive only while nothing stands before it.
        if at == 0 && source.text_of(*statement).trim_matches(['"', '\'', ';']) == "use strict" {
            continue;
        }
        let start = statement.start_byte();
        let after = completed.echoed.partition_point(|(_, range)| range.end <= start);
        let cell = completed.echoed.get(after).filter(|(_, range)| range.contains(&start));
        let index = cell.map(|(index, _)| *index);
        if std::mem::replace(&mut open_cell, index) != index {
            edits.push((start..start, format!("globalThis.reproforgeCell = {};", json!(index))));
        }
        let ends_cell =
            cell.is_some_and(|(_, range)| statements.get(at + 1).is_none_or(|next| next.start_byte() >= range.end));
        let expression = statement.named_child(0).map(|inner| inner.kind());
        let keyword = statement.child_by_field_name("kind");
        match (statement.kind(), keyword) {
            ("expression_statement", _) if ends_cell => {
                edits.push((start..start, "globalThis.reproforgeEcho = ".into()))
            }
            ("expression_statement", _) if expression == Some("call_expression") => {
                edits.push((start..start, "globalThis.reproforgeResult = ".into()));
            }
            // Joined blocks and prompts declare a name again.
            ("lexical_declaration", Some(keyword)) if redeclares => edits.push((keyword.byte_range(), "var".into())),
            ("import_statement", _) if !is_module => {
                let lines = "\n".repeat(source.text_of(*statement).matches('\n').count());
                edits.extend(
                    source.as_require(*statement, from_root).map(|load| (statement.byte_range(), load + &lines)),
                );
            }
            _ => {}
        }
    }
    edits.extend(source.facts().specifiers.iter().map(|&(path, start)| (start..start + path.len(), from_root(path))));
    edits.sort_by_key(|(range, _)| range.start);
    let (mut marked, mut copied) = (String::new(), 0);
    for (range, text) in edits {
        if range.start >= copied {
            marked += &source.text[copied..range.start];
            marked += &text;
            copied = range.end;
        }
    }
    marked + &source.text[copied..] + ";globalThis.reproforgeLastLine = true;\n"
}
