//! Finds the names that a statement binds and reads, from a table of its grammar.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::{Piece, PieceKind};
use crate::language::node::text;

/// A kind of node and one of its fields. An empty field stands for the children that have none.
type Place = (&'static str, &'static str);

pub struct Scoping {
    /// The kinds of node that are a name.
    pub names: &'static [&'static str],
    /// Where names are bound.
    pub binders: &'static [Place],
    /// Where a name is neither bound nor read, as the keyword of a call.
    pub labels: &'static [Place],
    /// The kinds that read their names even on the left of an assignment.
    pub readers: &'static [&'static str],
    /// The kinds whose names, but for their own, are not seen outside.
    pub scopes: &'static [&'static str],
}

impl Scoping {
    pub fn piece(&self, kind: PieceKind, statement: Node, source: &str) -> Piece {
        let mut piece = Piece { kind, ..Piece::default() };
        let (mut locals, mut inner_uses) = (BTreeSet::new(), BTreeSet::new());
        let mut pending = vec![(statement, false, false)];
        while let Some((node, binds, is_inner)) = pending.pop() {
            let parent = node.kind();
            if self.names.contains(&parent) {
                let before = source.get(..node.start_byte()).unwrap_or_default();
                let is_member = before.ends_with("::") || (before.ends_with('.') && !before.ends_with(".."));
                let names = match (binds, is_inner) {
                    _ if is_member && !binds => continue,
                    (true, true) => &mut locals,
                    (true, false) => &mut piece.binds,
                    (false, true) => &mut inner_uses,
                    (false, false) => &mut piece.uses,
                };
                names.insert(text(node, source).to_owned());
                continue;
            }
            let mut cursor = node.walk();
            let mut more = cursor.goto_first_child();
            while more {
                let (child, field) = (cursor.node(), cursor.field_name().unwrap_or_default());
                more = cursor.goto_next_sibling();
                if !child.is_named() || self.labels.contains(&(parent, field)) {
                    continue;
                }
                let reads = self.readers.contains(&parent) || ["type", "value", "right"].contains(&field);
                let binds = self.binders.contains(&(parent, field)) || (binds && !reads);
                // `total += 1` reads what it binds.
                if binds && parent.starts_with("augmented") {
                    pending.push((child, false, is_inner));
                }
                pending.push((child, binds, is_inner || (self.scopes.contains(&parent) && field != "name")));
            }
        }
        piece.uses.extend(inner_uses.difference(&locals).cloned());
        if kind == PieceKind::Definition {
            piece.uses.retain(|name| !piece.binds.contains(name));
        }
        piece
    }
}

/// The kind of a statement that is this expression.
pub fn kind_of_expression(expression: Node) -> PieceKind {
    const ACTS: [&str; 6] = ["call", "new_expression", "macro_invocation", "await", "method_inv", "object_creation"];
    let is_operation = ["operator", "binary", "attribute", "member", "subscript", "index", "selector", "field_"]
        .iter()
        .any(|word| expression.kind().contains(word) && !expression.kind().starts_with("unary"));
    let nodes = crate::language::parts::nodes(expression);
    let acts = nodes.iter().any(|(node, _)| ACTS.iter().any(|kind| node.kind().starts_with(kind)));
    if is_operation || acts { PieceKind::Expression } else { PieceKind::Value }
}
