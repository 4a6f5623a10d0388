//! Go source as a syntax tree.

use std::collections::BTreeSet;

use tree_sitter::{Node, Tree};

use super::customs::GRAMMAR;
pub use crate::language::node::{children, field, text};

pub fn parse(source: &str) -> Option<Tree> {
    GRAMMAR.parse(source)
}

/// The node and those below it for whose kind `enter` holds on the way down, in the order of the source.
pub fn descendants(node: Node, enter: impl Fn(&str) -> bool) -> Vec<Node> {
    let (mut all, mut pending) = (Vec::new(), vec![node]);
    while let Some(next) = pending.pop() {
        all.push(next);
        pending.extend(children(next).into_iter().rev().filter(|child| enter(child.kind())));
    }
    all
}

/// The names that this very node declares.
pub fn declared<'a>(node: Node, source: &'a str) -> Vec<&'a str> {
    let names = match node.kind() {
        "short_var_declaration" | "range_clause" | "receive_statement" | "type_switch_statement" => {
            node.child_by_field_name("left").or(node.child_by_field_name("alias")).map(children).unwrap_or_default()
        }
        "qualified_type" | "field_declaration" | "method_declaration" | "method_elem" => Vec::new(),
        _ => node.children_by_field_name("name", &mut node.walk()).collect(),
    };
    names.into_iter().map(|name| text(name, source)).collect()
}

/// The names that a file declares for its whole package.
pub fn top_level(source: &str) -> BTreeSet<&str> {
    let Some(tree) = parse(source) else { return BTreeSet::new() };
    let enter = |kind: &str| {
        let declares = ["function_declaration", "type_declaration", "type_spec", "type_alias"].contains(&kind);
        declares || kind.starts_with("var_") || kind.starts_with("const_")
    };
    descendants(tree.root_node(), enter).into_iter().flat_map(|node| declared(node, source)).collect()
}

/// The name in the package clause.
pub fn package(source: &str) -> Option<&str> {
    source.lines().find_map(|line| line.strip_prefix("package ")?.split_whitespace().next())
}
