//! Python source as a syntax tree.

use tree_sitter::{Node, Tree};

use super::customs::GRAMMAR;
pub use crate::language::node::{children, field, text};

pub fn parse(source: &str) -> Option<Tree> {
    GRAMMAR.parse(source)
}

/// The node and all below it, in the order of the source.
pub fn descendants(node: Node) -> Vec<Node> {
    let (mut all, mut pending) = (Vec::new(), vec![node]);
    while let Some(next) = pending.pop() {
        all.push(next);
        pending.extend(children(next).into_iter().rev());
    }
    all
}

/// Each name that an import statement binds, with a statement that binds that name alone.
pub fn imported<'a>(statement: Node, source: &'a str) -> Vec<(&'a str, String)> {
    let module = field(statement, "module_name", source);
    let from = if module.is_empty() { String::new() } else { format!("from {module} ") };
    let bound = |name: Node| match name.kind() {
        "aliased_import" => field(name, "alias", source),
        _ => text(name, source).split('.').next().unwrap_or_default(),
    };
    statement
        .children_by_field_name("name", &mut statement.walk())
        .map(|name| (bound(name), format!("{from}import {}", text(name, source))))
        .collect()
}

pub fn is_import(node: Node) -> bool {
    matches!(node.kind(), "import_statement" | "import_from_statement" | "future_import_statement")
}
