//! A test for Vitest, Jest or Mocha where the project has one of them, and else for `node:test`.

use serde_json::Value;
use tree_sitter::Node;

use super::JavaScript;
use super::customs::JAVASCRIPT;
use super::typescript::{with_require, without_types};
use crate::config::quote;
use crate::language::parts::{Grammar, children, edited, is_import, is_print, nodes, whole_lines};
use crate::language::regression::{
    COMMAND_FAILED, NOTICE, OutputCheck, TestDraft, TestRequest, WRONG_RESULT, WritesTests, folder_of, free_path,
    indented, literal,
};
use crate::language::{Files, LanguageId, TextFile};

struct Runner {
    name: &'static str,
    command: &'static str,
    /// The function that declares a test, and the module that it comes from unless it is global.
    declares: (&'static str, Option<&'static str>),
}

static RUNNERS: [Runner; 3] = [
    Runner { name: "vitest", command: "vitest run --coverage.enabled=false", declares: ("test", Some("vitest")) },
    Runner { name: "jest", command: "jest --coverage=false --runTestsByPath", declares: ("test", None) },
    Runner { name: "mocha", command: "mocha", declares: ("it", None) },
];
static NODE: Runner = Runner { name: "node:test", command: "node --test", declares: ("test", Some("node:test")) };

impl WritesTests for JavaScript {
    fn test_drafts(&self, request: &TestRequest, grammar: Grammar) -> Option<Vec<TestDraft>> {
        drafts(request, grammar)
    }

    fn running_script(&self, _files: &dyn Files, script: &str, must_succeed: bool) -> TextFile {
        TextFile { path: "commands.cjs".into(), text: of_script(script, must_succeed) }
    }
}

fn drafts(request: &TestRequest, grammar: Grammar) -> Option<Vec<TestDraft>> {
    let (files, code) = (request.files, request.code);
    let manifest: Value =
        files.read("package.json").and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let in_folder = |path: &str| ["test/", "tests/", "__tests__/"].iter().any(|name| folder_of(path).ends_with(name));
    let is_named = |path: &str| path.contains(".test.") || path.contains(".spec.");
    let is_code = |path: &&String| LanguageId::of_path(path) == Some(LanguageId::JavaScript);
    let tests = files.paths().iter().filter(is_code).filter(|path| is_named(path) || in_folder(path));
    let neighbour =
        tests.min_by_key(|path| (!is_named(path), path.matches('/').count())).map_or("test/a.test.js", String::as_str);
    let (folder, infix) = (folder_of(neighbour), if neighbour.contains(".spec.") { "spec" } else { "test" });

    let source = relocated(grammar, &code.text, folder, &manifest)?;
    let plain = if grammar == JAVASCRIPT { source.clone() } else { without_types(grammar, &source)? };
    let required = with_require(JAVASCRIPT, &plain)?;
    let is_module = required != plain || code.path.ends_with(".mjs");
    let (module, script) = if manifest["type"] == "module" { ("js", "cjs") } else { ("mjs", "js") };

    let own = RUNNERS.iter().find(|runner| request.project.tools.iter().any(|tool| tool == runner.name));
    let mut forms = Vec::new();
    if let Some(runner) = own.filter(|_| !source.contains("node:test")) {
        // The runner's settings take files like the project's own, and may compile them.
        let language = if neighbour.ends_with("ts") || neighbour.ends_with("tsx") { "ts" } else { "js" };
        let extension = format!("{language}{}", if code.path.ends_with('x') { "x" } else { "" });
        let (text, grammar) = if language == "ts" { (&source, grammar) } else { (&plain, JAVASCRIPT) };
        forms.push((runner, grammar, text, extension, is_module || runner.name == "vitest"));
        let may_require = is_module && runner.name != "vitest";
        forms.extend(may_require.then(|| (runner, JAVASCRIPT, &required, script.into(), false)));
    }
    forms.extend(is_module.then(|| (&NODE, JAVASCRIPT, &plain, module.into(), true)));
    forms.push((&NODE, JAVASCRIPT, &required, script.into(), false));

    let draft = |(runner, grammar, text, extension, is_module): (&Runner, Grammar, &String, String, bool)| {
        let path = free_path(files, |suffix| format!("{folder}reported-bug{suffix}.{infix}.{extension}"));
        let text = format!("// {NOTICE}\n{}", test(grammar, text, request.check, runner, is_module)?);
        let command = format!("{} {}", runner.command, quote(&format!("./{path}")));
        Some(TestDraft { framework: runner.name, file: TextFile { path, text }, command, folder: String::new() })
    };
    Some(forms.into_iter().filter_map(draft).collect())
}

fn of_script(script: &str, must_succeed: bool) -> String {
    let ending = match must_succeed {
        true => format!("if (ran.status !== 0) throw new Error(\"{COMMAND_FAILED}\" + ran.stdout + ran.stderr);"),
        false => "console.log(ran.stdout);".into(),
    };
    let run = format!("const ran = spawnSync(\"sh\", [\"-c\", {}], {{ encoding: \"utf8\" }});", literal(script));
    format!("const {{ spawnSync }} = require(\"node:child_process\");\n{run}\n{ending}\n")
}

/// With its paths as seen from `folder`. Outside the sandbox, only a package with `exports` can import itself by name.
fn relocated(grammar: Grammar, source: &str, folder: &str, manifest: &Value) -> Option<String> {
    let tree = grammar.parse(source)?;
    let root = if folder.is_empty() { "./".into() } else { "../".repeat(folder.matches('/').count()) };
    let name = manifest["name"].as_str().filter(|_| manifest["exports"].is_null() && manifest["workspaces"].is_null());
    let main = manifest["main"].as_str().unwrap_or("index.js").trim_start_matches("./");
    let moved = |node: Node| {
        let callee = node.child_by_field_name("function").map(|callee| &source[callee.byte_range()]);
        let string = match callee {
            Some("require" | "import") => node.child_by_field_name("arguments")?.named_child(0),
            _ => node.child_by_field_name("source"),
        };
        let range = string.filter(|string| string.kind() == "string")?.named_child(0)?.byte_range();
        let path = &source[range.clone()];
        let inside = match name.and_then(|name| path.strip_prefix(name)) {
            _ if path.starts_with('.') => {
                path.trim_start_matches("../").trim_start_matches("./").trim_start_matches("..")
            }
            Some("") => main,
            rest => rest?.strip_prefix('/')?,
        };
        Some((range, format!("{root}{inside}")))
    };
    Some(edited(source, nodes(tree.root_node()).into_iter().filter_map(|(node, _)| moved(node)).collect()))
}

fn test(
    grammar: Grammar,
    source: &str,
    check: Option<&OutputCheck>,
    runner: &Runner,
    is_module: bool,
) -> Option<String> {
    let tree = grammar.parse(source)?;
    let statements = children(tree.root_node());
    let text_of = |node: &Node| &source[node.byte_range()];
    let declares_test = |node: &Node| {
        ["test(", "it(", "describe("]
            .iter()
            .any(|start| text_of(node).starts_with(start) && text_of(node).contains(['"', '\'', '`']))
    };
    if statements.iter().any(declares_test) {
        return check.is_none().then(|| source.into());
    }
    let load = |names: &str, path: &str| match is_module {
        true => format!("import {{ {names} }} from \"{path}\";\n"),
        false => format!("const {{ {} }} = require(\"{path}\");\n", names.replace(" as ", ": ")),
    };
    let (declare, origin) = runner.declares;
    let mut head = origin.map(|path| load(declare, path)).unwrap_or_default();
    head.extend(check.map(|_| load("format as formatLog", "node:util")));

    // An error in a promise that nothing waits for would come after the test has passed.
    let waits = ["async", "await", ".then(", "Promise"].iter().any(|word| source.contains(word));
    let leading =
        statements.iter().take_while(|node| is_import(**node, source)).count().min(statements.len().checked_sub(1)?);
    let mut edits = Vec::new();
    for (at, statement) in statements.iter().enumerate() {
        let (start, text) = (statement.start_byte(), text_of(statement));
        if at < leading || statement.kind() == "import_statement" {
            head += &format!("{text}\n");
            edits.push((whole_lines(statement.byte_range(), source), String::new()));
        } else if statement.kind() == "export_statement" {
            let inner = statement.child_by_field_name("declaration").or(statement.child_by_field_name("value"));
            edits.push((start..inner.map_or(statement.end_byte(), |inner| inner.start_byte()), String::new()));
        } else if waits
            && !is_print(text)
            && statement
                .named_child(0)
                .is_some_and(|inner| inner.kind() == "call_expression" && inner.start_byte() == start)
        {
            edits.push((start..start, "await ".into()));
        }
    }
    let mut body = edited(source, edits).trim().to_owned();
    if let Some(OutputCheck { text, is_whole, is_wanted }) = check {
        let fails = match is_whole {
            true => format!("printed {} {}", if *is_wanted { "!==" } else { "===" }, literal(text)),
            false => format!("{}printed.includes({})", if *is_wanted { "!" } else { "" }, literal(text)),
        };
        let (lines, values) = if grammar == JAVASCRIPT { ("", "") } else { (": string[]", ": unknown[]") };
        body = format!(
            "const logged{lines} = [];\n\
             const console = {{ ...globalThis.console, log: (...values{values}) => logged.push(formatLog(...values)) }};\n\n\
             {body}\n\nconst printed = logged.join(\"\\n\").trim();\n\
             if ({fails}) throw new Error(\"{WRONG_RESULT}\" + printed);"
        );
    }
    let opening = format!("{declare}(\"the reported bug is gone\", {}() => {{", if waits { "async " } else { "" });
    Some(format!("{head}\n{opening}\n{}}});\n", indented(grammar, &body, "  ")))
}
