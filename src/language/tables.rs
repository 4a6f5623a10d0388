//! Table tests in Go and Python: finds those that some rows would fit, and makes a test of those rows alone.

use tree_sitter::Node;

use super::Files;
use super::node::{field, text};
use super::parts::{Grammar, children, is_import, nodes};

/// It bounds the work in a large project.
const MOST_FILES: usize = 300;

/// One of the project's tests, with other rows in its table.
#[derive(Debug)]
pub struct TableTest {
    pub path: String,
    pub name: String,
    /// The rows that it has in the project.
    pub own_rows: String,
    pub code: String,
}

/// The tests whose table has a row with the same kinds of value as each of `rows`.
pub fn fitting(files: &dyn Files, language: &str, rows: &str) -> Vec<TableTest> {
    let (grammar, listed, is_test_file): (_, _, fn(&&String) -> bool) = match language {
        "go" => (Grammar::Go, format!("var _ = []T{{\n{rows}\n}}\n"), |path| path.ends_with("_test.go")),
        "python" => (Grammar::Python, format!("[\n{rows}\n]\n"), |path| path.contains("test") && path.ends_with(".py")),
        _ => return Vec::new(),
    };
    let tree = grammar.parse(&listed).filter(|tree| !tree.root_node().has_error());
    let Some(wanted) = tree.as_ref().and_then(|tree| tables(tree.root_node(), &listed).into_iter().next()) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for path in files.paths().iter().filter(is_test_file).take(MOST_FILES) {
        let Some(source) = files.read(path) else { continue };
        let Some(tree) = grammar.parse(&source) else { continue };
        let statements = children(tree.root_node());
        for &test in &statements {
            let name = field(test.child_by_field_name("definition").unwrap_or(test), "name", &source);
            let fits = |table: &Table| wanted.shapes.iter().all(|shape| table.shapes.contains(shape));
            let table = name.to_lowercase().starts_with("test").then(|| tables(test, &source).into_iter().find(fits));
            let Some(Table { node, .. }) = table.flatten() else { continue };
            let (opening, closing) = (test.start_byte()..node.start_byte() + 1, node.end_byte() - 1..test.end_byte());
            let body = format!("{}\n{rows}\n{}", &source[opening], &source[closing]);
            let code = format!("{}\n{body}", header(&statements, &source, &body));
            found.push(TableTest { path: path.clone(), name: name.into(), own_rows: text(node, &source).into(), code });
        }
    }
    found
}

struct Table<'a> {
    node: Node<'a>,
    shapes: Vec<Vec<&'a str>>,
}

/// The outermost first.
fn tables<'a>(root: Node<'a>, source: &'a str) -> Vec<Table<'a>> {
    let lists = nodes(root).into_iter().filter(|(node, _)| matches!(node.kind(), "literal_value" | "list"));
    let table = |(node, _)| {
        let shapes: Option<Vec<_>> = children(node).into_iter().map(|row| shape(row, source)).collect();
        Some(Table { node, shapes: shapes.filter(|shapes| !shapes.is_empty())? })
    };
    lists.filter_map(table).collect()
}

/// The key or the kind of each value in a row.
fn shape<'a>(row: Node<'a>, source: &'a str) -> Option<Vec<&'a str>> {
    let inner = |node: Node<'a>| node.named_child(0).filter(|_| node.kind() == "literal_element").unwrap_or(node);
    let kind = |value: Node<'a>| match inner(value).kind() {
        "keyed_element" => value.named_child(0).map_or("", |key| text(key, source)),
        "true" | "false" => "boolean",
        "integer" | "float" | "int_literal" | "float_literal" | "unary_operator" | "unary_expression" => "number",
        kind if kind.contains("string") => "string",
        _ => "other",
    };
    matches!(inner(row).kind(), "literal_value" | "tuple").then(|| children(inner(row)).into_iter().map(kind).collect())
}

/// Go's package clause, from which its imports are completed, or the imports of Python that `body` needs.
fn header(statements: &[Node], source: &str, body: &str) -> String {
    let is_used = |import: &str| {
        let names = import.split_once("import ").map_or("", |(_, names)| names);
        pattern!(r"\w+").find_iter(names).any(|name| body.contains(name.as_str()))
    };
    let is_kept = |node: &&Node| match node.kind() {
        "package_clause" => true,
        "import_declaration" => false,
        _ => is_import(**node, source) && !text(**node, source).starts_with("from .") && is_used(text(**node, source)),
    };
    statements.iter().filter(is_kept).map(|node| format!("{}\n", text(*node, source))).collect()
}
