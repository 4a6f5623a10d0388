//! Table tests: finds those that some rows would fit, and makes a test of those rows alone.

use tree_sitter::Node;

use super::node::{field, text};
use super::parts::{Grammar, children, nodes};
use super::{Files, LanguageId};

/// It bounds the work in a large project.
const MOST_FILES: usize = 300;

/// How a language writes its table tests.
pub struct TableForm {
    pub grammar: Grammar,
    /// What makes a table of bare rows.
    pub around: (&'static str, &'static str),
    pub is_test_file: fn(&str) -> bool,
    /// Whether a statement of a source must stand above the test that is taken from it.
    pub is_needed: fn(statement: Node, source: &str, test: &str) -> bool,
}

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
pub fn fitting(files: &dyn Files, language: LanguageId, rows: &str) -> Vec<TableTest> {
    let Some(TableForm { grammar, around, is_test_file, is_needed }) = &language.get().conventions().tables else {
        return Vec::new();
    };
    let listed = format!("{}\n{rows}\n{}\n", around.0, around.1);
    let tree = grammar.parse(&listed).filter(|tree| !tree.root_node().has_error());
    let Some(wanted) = tree.as_ref().and_then(|tree| tables(tree.root_node(), &listed).into_iter().next()) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for path in files.paths().iter().filter(|path| is_test_file(path)).take(MOST_FILES) {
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
            let needed = statements.iter().filter(|node| is_needed(**node, &source, &body));
            let header: String = needed.map(|node| format!("{}\n", text(*node, &source))).collect();
            let code = format!("{header}\n{body}");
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
