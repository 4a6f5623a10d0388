//! Makes a Go file of a snippet: a package clause, the imports that it lacks, and a function to start from.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::detect;
use super::imports::{self, Import};
use super::repair::Repair;
use super::syntax::{self, children, descendants, field, text};
use crate::language::{Cell, Files, Snippet};

/// It prints all the values of a call, its error too.
pub const ECHO: &str = "fmt.Println(";

pub struct Completed {
    pub source: String,
    /// The same lines, with a call of the driver where each echoing cell starts and ends.
    pub marked: String,
    /// The one cell that echoes, when it has no statement to mark. All that is printed is then its echo.
    pub whole_echo: Option<usize>,
    pub added_lines: Vec<String>,
    pub package: String,
    /// The folder of the project's package that the snippet says it is part of.
    pub host: Option<String>,
    pub runs_tests: bool,
}

/// A snippet's code, sorted by where in a file it belongs.
#[derive(Default)]
struct Parts {
    package: Option<String>,
    imports: Vec<Import>,
    declarations: String,
    statements: String,
    functions: Vec<Function>,
    /// How many values the loose statements return.
    returned: usize,
    /// The cell whose output is being recorded at the end of the statements.
    open: Option<usize>,
}

struct Function {
    name: String,
    parameters: String,
    results: Vec<String>,
}

pub fn snippet(files: &dyn Files, snippet: &Snippet) -> Completed {
    let repairs = Repair::all(snippet);
    let mut parts = Parts::default();
    let is_broken =
        |cell: &Cell| syntax::parse(&without_elisions(&cell.code)).is_none_or(|tree| tree.root_node().has_error());
    // A block that is cut across cells makes sense only as a whole.
    if snippet.cells.len() > 1 && snippet.cells.iter().any(is_broken) {
        let lines = snippet.cells.iter().flat_map(|cell| cell.code.lines());
        parts.add(&lines.collect::<Vec<_>>().join("\n"), None, &repairs);
    } else {
        for (index, cell) in snippet.cells.iter().enumerate() {
            parts.add(&cell.code, cell.echo.then_some(index), &repairs);
        }
    }
    let (mut entry, runs_tests) = parts.entry();
    for repair in &repairs {
        if let Repair::Arguments(words) = repair {
            let words: Vec<String> = words.iter().map(|word| serde_json::json!(word).to_string()).collect();
            entry += &format!("\n\nfunc init() {{ os.Args = append(os.Args[:1], {}) }}", words.join(", "));
        }
    }
    let body = using(&format!("{}\n{entry}", parts.declarations.trim_matches('\n')), &repairs);

    let packages = detect::packages(files);
    let mut list = imports::complete(files, &packages, parts.imports, &body, &repairs);
    list.sort_by(|one, other| one.path.cmp(&other.path));
    let is_host = |package: &&detect::GoPackage| {
        let imports_it = list.iter().any(|import| import.path == package.import);
        package.name != "main" && parts.package.as_ref() == Some(&package.name) && !imports_it
    };
    let host = packages.iter().find(is_host);
    let package = host.map_or("main", |host| &host.name).to_owned();
    let list: String = list.iter().map(|import| format!("\t{import}\n")).collect();
    let list = if list.is_empty() { list } else { format!("import (\n{list})\n\n") };
    let marked = format!("package {package}\n\n{list}{}\n", body.trim_matches('\n'));
    let source = pattern!(r"(?:defer )?reproforgeCell\(-?\d+\); ").replace_all(&marked, "").into_owned();
    let echoing: Vec<usize> = (0..snippet.cells.len()).filter(|&index| snippet.cells[index].echo).collect();
    let whole_echo = echoing.first().copied().filter(|_| echoing.len() == 1 && marked == source);

    let written =
        snippet.cells.iter().flat_map(|cell| cell.code.lines()).map(|line| line.trim().trim_start_matches("import "));
    let written: BTreeSet<&str> = written.chain(["", "}", ")", "("]).collect();
    let is_added = |line: &&str| !written.contains(line.trim().trim_start_matches("import "));
    let added_lines = source.lines().filter(is_added).map(|line| line.trim().into()).collect();
    Completed {
        source,
        marked,
        whole_echo,
        added_lines,
        package,
        host: host.map(|host| host.folder.into()),
        runs_tests,
    }
}

fn without_elisions(code: &str) -> String {
    let is_elision = |line: &&str| matches!(line.trim(), "..." | "…");
    code.lines().filter(|line| !is_elision(line)).map(|line| format!("{line}\n")).collect()
}

impl Parts {
    fn add(&mut self, code: &str, echo: Option<usize>, repairs: &[Repair]) {
        let code = without_elisions(code);
        let Some(tree) = syntax::parse(&code) else { return };
        let nodes = children(tree.root_node());
        if nodes.is_empty() && tree.root_node().has_error() {
            self.statements += &code;
        }
        let mut from = 0;
        for (at, &node) in nodes.iter().enumerate() {
            // Each piece takes the comments before it, and the rest of its last line.
            let next = nodes.get(at + 1).map_or(code.len(), Node::start_byte);
            let gap = code.get(node.end_byte()..next).unwrap_or_default();
            let to = gap.find('\n').filter(|_| next < code.len()).map_or(next, |end| node.end_byte() + end + 1);
            let piece = code.get(from..to).unwrap_or_default();
            let (before, after) = (code.get(from..node.start_byte()), code.get(node.end_byte()..to));
            from = to;
            match node.kind() {
                "package_clause" => self.package = node.named_child(0).map(|name| text(name, &code).into()),
                "import_declaration" => self.add_imports(node, &code),
                "function_declaration" => {
                    self.functions.push(function(node, &code));
                    self.declarations += piece;
                }
                "method_declaration" | "type_declaration" => self.declarations += piece,
                "var_declaration" | "const_declaration" if self.statements.is_empty() => self.declarations += piece,
                _ => {
                    let returns = descendants(node, |kind| kind != "func_literal")
                        .into_iter()
                        .filter(|node| node.kind() == "return_statement");
                    let values = returns.filter_map(|node| node.named_child(0)).map(|list| children(list).len());
                    self.returned = values.fold(self.returned, usize::max);
                    let statement = text(node, &code);
                    let is_silent = repairs.contains(&Repair::NoEcho) || repairs.contains(&Repair::silent(statement));
                    let has_value = node.kind() == "expression_statement" && !prints(statement) && !is_silent;
                    let (open, close) =
                        if has_value && echo.is_some() && at + 1 == nodes.len() { (ECHO, ")") } else { ("", "") };
                    let mark = self.mark(echo);
                    self.statements.extend([
                        before.unwrap_or_default(),
                        &mark,
                        open,
                        statement,
                        close,
                        after.unwrap_or_default(),
                    ]);
                }
            }
        }
    }

    /// What tells the driver that the output is another cell's from here on, or none's.
    fn mark(&mut self, cell: Option<usize>) -> String {
        match std::mem::replace(&mut self.open, cell) == cell {
            true => String::new(),
            false => format!("reproforgeCell({}); ", cell.map_or("-1".into(), |index| index.to_string())),
        }
    }

    fn add_imports(&mut self, declaration: Node, code: &str) {
        for spec in descendants(declaration, |_| true).into_iter().filter(|node| node.kind() == "import_spec") {
            let alias = Some(field(spec, "name", code)).filter(|alias| !alias.is_empty()).map(Into::into);
            self.imports.push(Import { alias, path: field(spec, "path", code).trim_matches(['"', '`']).into() });
        }
    }

    /// The function to add, if any, and whether the file is then one of tests.
    fn entry(&self) -> (String, bool) {
        // Indenting would change a raw string that spans lines.
        let is_indented = self.statements.trim_start_matches('\n').starts_with([' ', '\t']);
        let indent = if is_indented || self.statements.contains('`') { "" } else { "\t" };
        let statements: String =
            self.statements.trim_matches('\n').lines().map(|line| format!("{indent}{line}\n")).collect();
        if uses_t(&self.statements) {
            // The runner's own lines are no part of a cell.
            let closing = if self.statements.contains("reproforgeCell(") { "defer reproforgeCell(-1); " } else { "" };
            return (format!("\nfunc TestSnippet(t *testing.T) {{{closing}\n{statements}}}"), true);
        }
        if self.returned > 0 {
            let results = format!("{}_ error", "_ interface{}, ".repeat(self.returned - 1));
            let call = checked("snippet", self.returned);
            return (
                format!("\nfunc snippet() ({results}) {{\n{statements}\treturn\n}}\n\nfunc main() {{\n{call}}}"),
                false,
            );
        }
        if !self.statements.is_empty() {
            return (format!("\nfunc main() {{\n{statements}}}"), false);
        }
        if self.functions.iter().any(|function| function.name == "main") {
            return (String::new(), false);
        }
        let is_test =
            |function: &Function| function.name.starts_with("Test") && function.parameters.contains("testing.T");
        if self.functions.iter().any(is_test) {
            return (String::new(), true);
        }
        let is_unused = |function: &&Function| {
            function.name != "init" && self.declarations.matches(&format!("{}(", function.name)).count() == 1
        };
        let unused: Vec<&Function> = self.functions.iter().filter(is_unused).collect();
        if let Some(test) = unused
            .iter()
            .find(|function| function.parameters.ends_with("*testing.T)") && !function.parameters.contains(','))
        {
            return (format!("\nfunc TestSnippet(t *testing.T) {{\n\t{}(t)\n}}", test.name), true);
        }
        let calls: String =
            unused.iter().filter(|function| function.parameters == "()").map(|function| function.call()).collect();
        let starts = self.functions.iter().any(|function| function.name == "init")
            || self.functions.is_empty() && self.declarations.contains("= ");
        (if calls.is_empty() && !starts { String::new() } else { format!("\nfunc main() {{\n{calls}}}") }, false)
    }
}

impl Function {
    fn call(&self) -> String {
        match self.results.last() {
            None => format!("\t{}()\n", self.name),
            Some(last) if last == "error" => checked(&self.name, self.results.len()),
            Some(_) => format!("\tfmt.Println({}())\n", self.name),
        }
    }
}

fn function(node: Node, code: &str) -> Function {
    let result = field(node, "result", code).trim_matches(['(', ')']);
    let results = result.split(',').filter_map(|one| one.split_whitespace().last()).map(Into::into).collect();
    Function { name: field(node, "name", code).into(), parameters: field(node, "parameters", code).into(), results }
}

fn checked(name: &str, results: usize) -> String {
    format!("\tif {}err := {name}(); err != nil {{\n\t\tpanic(err)\n\t}}\n", "_, ".repeat(results - 1))
}

fn prints(expression: &str) -> bool {
    ["fmt.Print", "fmt.Fprint", "log.", "print"].iter().any(|start| expression.starts_with(start))
}

/// Whether the statements were cut from a test, and use its `t` without declaring one.
fn uses_t(statements: &str) -> bool {
    let Some(tree) = syntax::parse(statements) else { return false };
    let nodes = descendants(tree.root_node(), |_| true);
    let reports = ["t.Fatal", "t.Error", "t.Log", "t.Run(", "(t, "].iter().any(|call| statements.contains(call));
    reports
        && !nodes
            .iter()
            .any(|node| node.kind() != "parameter_declaration" && syntax::declared(*node, statements).contains(&"t"))
}

/// The body with a use of each variable and expression that the compiler found unused.
fn using(body: &str, repairs: &[Repair]) -> String {
    let Some(tree) = syntax::parse(body) else { return body.into() };
    let mut insertions: Vec<(usize, String)> = Vec::new();
    for node in descendants(tree.root_node(), |_| true) {
        if node.kind() == "expression_statement" && repairs.contains(&Repair::Print(text(node, body).replace(' ', "")))
        {
            insertions.extend([(node.start_byte(), "fmt.Println(".into()), (node.end_byte(), ")".into())]);
        }
        if !matches!(node.kind(), "short_var_declaration" | "range_clause" | "var_spec") {
            continue;
        }
        for name in
            syntax::declared(node, body).into_iter().filter(|name| repairs.contains(&Repair::Use((*name).into())))
        {
            insertions.extend(place_for_use(node).map(|at| (at, format!("\n\t_ = {name}"))));
        }
    }
    insertions.sort_by_key(|(at, _)| *at);
    let mut body = body.to_owned();
    for (at, added) in insertions.into_iter().rev() {
        body.insert_str(at, &added);
    }
    body
}

/// Right after a declaration that is a statement, or at the start of the block that it heads.
fn place_for_use(mut declaration: Node) -> Option<usize> {
    loop {
        let parent = declaration.parent()?;
        match parent.kind() {
            "statement_list" | "block" => return Some(declaration.end_byte()),
            "if_statement" | "for_statement" => {
                let block = parent.child_by_field_name("consequence").or(parent.child_by_field_name("body"))?;
                return Some(block.start_byte() + 1);
            }
            "var_declaration" | "var_spec_list" | "for_clause" => declaration = parent,
            _ => return None,
        }
    }
}
