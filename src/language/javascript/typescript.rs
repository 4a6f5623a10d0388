//! Rewrites a snippet for a runner that has no compiler: without its types, or with `require` for its imports.

use tree_sitter::Node;

use crate::language::parts::{Grammar, children, edited, nodes, whole_lines};

/// What has a meaning at run time, such as an `enum`, stays. The test then fails to load, and is not proposed.
pub fn without_types(grammar: Grammar, source: &str) -> Option<String> {
    let tree = grammar.parse(source)?;
    let range = |node: Node| match node.kind() {
        "type_annotation"
        | "type_predicate_annotation"
        | "asserts_annotation"
        | "type_arguments"
        | "type_parameters"
        | "implements_clause"
        | "accessibility_modifier" => Some(node.byte_range()),
        "interface_declaration" | "type_alias_declaration" | "ambient_declaration" | "function_signature" => {
            let statement = node.parent().filter(|parent| parent.kind() == "export_statement").unwrap_or(node);
            Some(whole_lines(statement.byte_range(), source))
        }
        "import_statement" if source[node.byte_range()].starts_with("import type ") => {
            Some(whole_lines(node.byte_range(), source))
        }
        "import_specifier" if source[node.byte_range()].starts_with("type ") => {
            Some(node.start_byte()..node.next_sibling().filter(|next| next.kind() == ",").unwrap_or(node).end_byte())
        }
        "as_expression" | "satisfies_expression" | "non_null_expression" => {
            Some(node.named_child(0)?.end_byte()..node.end_byte())
        }
        "optional_parameter" | "public_field_definition" => node
            .children(&mut node.walk())
            .find(|mark| ["?", "!", "readonly"].contains(&mark.kind()))
            .map(|mark| mark.byte_range()),
        _ => None,
    };
    let ranges = nodes(tree.root_node()).into_iter().filter_map(|(node, _)| range(node));
    Some(edited(source, ranges.map(|range| (range, String::new())).collect()))
}

pub fn with_require(grammar: Grammar, source: &str) -> Option<String> {
    let tree = grammar.parse(source)?;
    let required = |statement: Node| {
        let path = statement.child_by_field_name("source").filter(|_| statement.kind() == "import_statement")?;
        let load = format!("require({})", &source[path.byte_range()]);
        let binding = |node: Node| match (node.kind(), &source[node.byte_range()]) {
            ("identifier", name) => format!("const {name} = {load}.default ?? {load};"),
            ("namespace_import", all) => format!("const {} = {load};", all.rsplit(' ').next().unwrap_or_default()),
            (_, names) => format!("const {} = {load};", names.replace(" as ", ": ")),
        };
        let clause = children(statement).into_iter().find(|child| child.kind() == "import_clause");
        let lines = clause.map(|clause| children(clause).into_iter().map(binding).collect::<Vec<_>>().join("\n"));
        Some((statement.byte_range(), lines.unwrap_or_else(|| format!("{load};"))))
    };
    Some(edited(source, children(tree.root_node()).into_iter().filter_map(required).collect()))
}
