//! Makes a program of a snippet: the imports that it lacks above it, and below it a call to what it only defines.

use tree_sitter::Node;

use super::imports::Importer;
use super::names::Names;
use super::syntax::{self, children, field, text};
use crate::config::Step;
use crate::language::{Drive, Files, Program, REPRODUCER_DIR, Snippet, TextFile};

const DRIVER: &str = include_str!("scripts/driver.py");
/// How many missing names are looked up. Each costs a search of the project.
const MOST_NAMES: usize = 40;

fn driver_path() -> String {
    format!("{REPRODUCER_DIR}/driver.py")
}

pub fn program(files: &dyn Files, snippet: &Snippet, drive: &Drive) -> Program {
    let cells = cells(snippet);
    let body = cells.concat();
    let header = header(files, snippet, &body);
    let footer = footer(&body);

    let mut source: String = header.iter().map(|line| format!("{line}\n")).collect();
    let (mut starts, mut next_line) = (vec!["0".to_owned()], header.len() + 1);
    for (index, (code, cell)) in cells.iter().zip(&snippet.cells).enumerate() {
        let echo = if cell.echo { format!(":{index}") } else { String::new() };
        starts.push(format!("{next_line}{echo}"));
        next_line += code.lines().count();
        source += code;
    }
    starts.push(next_line.to_string());
    source.extend(footer.iter().map(|line| format!("{line}\n")));

    let hang_after = drive.hang_after.unwrap_or_default().as_secs_f32();
    let line = format!("python3 {} {hang_after} {}", driver_path(), starts.join(" "));
    Program {
        files: vec![
            TextFile { path: format!("{REPRODUCER_DIR}/repro.py"), text: source },
            TextFile { path: driver_path(), text: DRIVER.into() },
        ],
        build: Vec::new(),
        run: vec![Step::new(line).purpose("run the snippet")],
        added_lines: [header, footer].concat(),
    }
}

/// A repair is an import line, for a name that the interpreter found undefined.
pub fn repair(files: &dyn Files, snippet: &Snippet, undefined: &[String]) -> Option<Snippet> {
    let body = cells(snippet).concat();
    let present = header(files, snippet, &body);
    let mut lines = imports(files, &Names::of(&body), undefined.iter().map(String::as_str).collect());
    lines.retain(|line| !present.contains(line));
    (!lines.is_empty()).then(|| Snippet { repairs: [snippet.repairs.clone(), lines].concat(), ..snippet.clone() })
}

fn header(files: &dyn Files, snippet: &Snippet, body: &str) -> Vec<String> {
    let names = Names::of(&format!("{}\n{body}", snippet.repairs.join("\n")));
    [imports(files, &names, names.unbound()), snippet.repairs.clone()].concat()
}

fn imports(files: &dyn Files, names: &Names, wanted: Vec<&str>) -> Vec<String> {
    if wanted.is_empty() {
        return Vec::new();
    }
    let importer = Importer::new(files);
    let used = wanted.into_iter().take(MOST_NAMES).filter_map(|name| names.used.get_key_value(name));
    let mut lines: Vec<String> = used.flat_map(|(name, usage)| importer.lines(name, usage)).collect();
    lines.sort_by_key(|line| (line.starts_with("from"), line.clone()));
    lines.dedup();
    lines
}

/// Each cell at the left margin and with a final newline. A notebook's own commands become comments.
pub fn cells(snippet: &Snippet) -> Vec<String> {
    let plain = |code: &str| {
        let code_lines = code.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#'));
        let margin = code_lines.map(|line| line.len() - line.trim_start_matches([' ', '\t']).len()).min().unwrap_or(0);
        let is_broken =
            code.contains(['%', '!']) && syntax::parse(code).is_some_and(|tree| tree.root_node().has_error());
        let line = |line: &str| {
            let line = line
                .split_at_checked(margin)
                .filter(|(indent, _)| indent.trim().is_empty())
                .map_or(line, |(_, rest)| rest);
            match line.strip_prefix("%time ").or(line.strip_prefix("%timeit ")).filter(|_| is_broken) {
                Some(timed) => format!("{timed}\n"),
                None if is_broken && line.starts_with(['%', '!']) => format!("# {line}\n"),
                None => format!("{line}\n"),
            }
        };
        code.lines().map(line).collect()
    };
    snippet.cells.iter().map(|cell| plain(&cell.code)).collect()
}

/// A function or class at the top of the snippet that nothing in it mentions.
struct Unused<'a> {
    name: &'a str,
    is_class: bool,
    is_test_case: bool,
    is_async: bool,
    /// It has neither a decorator nor a parameter that needs a value.
    is_callable: bool,
}

fn unused<'a>(statement: Node, source: &'a str, names: &Names) -> Option<Unused<'a>> {
    let definition = statement.child_by_field_name("definition").unwrap_or(statement);
    let name = field(definition, "name", source);
    let parameters = definition.child_by_field_name("parameters").map(children).unwrap_or_default();
    let needs_values = parameters.iter().any(|parameter| matches!(parameter.kind(), "identifier" | "typed_parameter"));
    (definition.kind().ends_with("_definition") && !names.used.contains_key(name)).then(|| Unused {
        name,
        is_class: definition.kind() == "class_definition",
        is_test_case: field(definition, "superclasses", source).contains("TestCase"),
        is_async: text(definition, source).starts_with("async"),
        is_callable: definition.kind() == "function_definition" && definition == statement && !needs_values,
    })
}

/// Whether the code holds tests, or functions that only a footer would call.
pub fn needs_whole_file(code: &str) -> bool {
    starts_runner(code) || !footer(code).is_empty()
}

pub fn starts_runner(code: &str) -> bool {
    code.contains("unittest.main(") || code.contains("pytest.main(")
}

fn footer(body: &str) -> Vec<String> {
    let Some(tree) = syntax::parse(body) else { return Vec::new() };
    if starts_runner(body) {
        return Vec::new();
    }
    let (statements, names) = (children(tree.root_node()), Names::of(body));
    let unused: Vec<Unused> = statements.iter().filter_map(|statement| unused(*statement, body, &names)).collect();
    let has_test_methods = body.contains(" def test");
    let is_test = |one: &&Unused| {
        if one.is_class { one.name.starts_with("Test") && has_test_methods } else { one.name.starts_with("test") }
    };
    let mut called: Vec<&Unused> = unused.iter().filter(is_test).collect();
    let guarded = |module: &str, call: &str| {
        vec!["if __name__ == \"__main__\":".into(), format!("    import {module}"), format!("    {call}")]
    };
    if unused.iter().any(|one| one.is_test_case) {
        return guarded("unittest", "unittest.main()");
    }
    if called.iter().any(|test| !test.is_callable) {
        return guarded("pytest", "pytest.main([__file__, \"-qs\", \"-o\", \"addopts=\"])");
    }
    if called.is_empty() {
        let acts = statements.iter().any(|statement| acts(*statement));
        called = unused.iter().filter(|one| one.is_callable && (!acts || one.name == "main")).collect();
    }
    let call =
        |one: &&Unused| if one.is_async { format!("asyncio.run({}())", one.name) } else { format!("{}()", one.name) };
    let import = called.iter().any(|one| one.is_async).then(|| "import asyncio".to_owned());
    import.into_iter().chain(called.iter().map(call)).collect()
}

/// Whether a statement does more than import, define or assign.
fn acts(statement: Node) -> bool {
    let inner = statement.named_child(0).filter(|_| statement.kind() == "expression_statement").unwrap_or(statement);
    !syntax::is_import(inner)
        && !inner.kind().ends_with("_definition")
        && !matches!(inner.kind(), "assignment" | "string" | "ellipsis")
}

/// Whether running the source would try nothing. Imports alone can be the whole reproducer, and so can a class that
/// has a base or a decorator.
pub fn only_defines(source: &str) -> bool {
    let Some(tree) = syntax::parse(source) else { return false };
    let statements = children(tree.root_node());
    let is_inert = |statement: &Node| {
        let mut pending = vec![*statement];
        while let Some(node) = pending.pop() {
            match node.kind() {
                "call" | "decorator" | "argument_list" | "subscript" | "binary_operator" | "attribute" => return false,
                "function_definition" | "lambda" => {}
                _ => pending.extend(children(node)),
            }
        }
        !acts(*statement)
    };
    let only_imports = !statements.is_empty() && statements.iter().all(|statement| syntax::is_import(*statement));
    !only_imports && statements.iter().all(is_inert)
}
