//! The syntax trees of all languages, through the little that they have in common.

use tree_sitter::{Node, Parser, Tree};

use crate::language::LanguageId;
use crate::language::customs::{any_has, of_all};

/// Deeper than code that people write, and a bound on the work for code that they do not.
const DEEPEST: usize = 64;

#[derive(Debug, Clone, Copy)]
pub struct Grammar {
    pub language: LanguageId,
    /// Of the files that it reads. No two grammars share one.
    pub(in crate::language) endings: &'static [&'static str],
    pub(in crate::language) load: fn() -> tree_sitter::Language,
    pub(in crate::language) has_empty_blocks: bool,
    /// Without them, an assignment is what makes a variable.
    pub(in crate::language) has_declarations: bool,
}

impl PartialEq for Grammar {
    fn eq(&self, other: &Self) -> bool {
        self.endings == other.endings
    }
}

impl Grammar {
    pub fn of_path(path: &str) -> Option<Self> {
        let (_, ending) = path.rsplit_once('.')?;
        of_all(|one| one.grammars).find(|grammar| grammar.endings.contains(&ending))
    }

    pub(in crate::language) fn parse(self, text: &str) -> Option<Tree> {
        let mut parser = Parser::new();
        parser.set_language(&(self.load)()).ok()?;
        parser.parse(text, None)
    }
}

/// Named children, without comments.
pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.kind().ends_with("comment")).collect()
}

/// The node and all below it, each with its depth, in the order of the source.
pub fn nodes(root: Node) -> Vec<(Node, usize)> {
    let (mut all, mut pending) = (Vec::new(), vec![(root, 0)]);
    while let Some((node, depth)) = pending.pop() {
        all.push((node, depth));
        if depth < DEEPEST {
            pending.extend(children(node).into_iter().rev().map(|child| (child, depth + 1)));
        }
    }
    all
}

/// The statements and comments that a node holds, if it is a file or a body.
pub fn statements(node: Node) -> Vec<Node> {
    const NO_STATEMENTS: [&str; 4] = ["attribute_item", "empty_statement", "package_clause", "statement_list"];
    match any_has(|one| one.body_nodes, node.kind()) {
        true => node.named_children(&mut node.walk()).filter(|child| !NO_STATEMENTS.contains(&child.kind())).collect(),
        false => Vec::new(),
    }
}

pub fn is_import(statement: Node, text: &str) -> bool {
    let loads = || statement.kind().ends_with("_declaration") && text[statement.byte_range()].contains("= require(");
    statement.kind().contains("import_")
        || matches!(statement.kind(), "use_declaration" | "extern_crate_declaration" | "preproc_include")
        || (!statement.kind().starts_with("function") && loads())
}

pub fn is_print(statement: &str) -> bool {
    of_all(|one| one.prints).any(|start| statement.starts_with(start))
}
