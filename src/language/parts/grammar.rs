//! The syntax trees of all languages, through the little that they have in common.

use tree_sitter::{Node, Parser, Tree};

/// Deeper than code that people write, and a bound on the work for code that they do not.
const DEEPEST: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grammar {
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Rust,
    Go,
}

impl Grammar {
    pub fn of_path(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "py" | "pyi" => Self::Python,
            "js" | "mjs" | "cjs" | "jsx" | "json" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "rs" => Self::Rust,
            "go" => Self::Go,
            _ => return None,
        })
    }

    pub(in crate::language) fn parse(self, text: &str) -> Option<Tree> {
        let language = match self {
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
        };
        let mut parser = Parser::new();
        parser.set_language(&language.into()).ok()?;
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
    const BODIES: [&str; 8] = [
        "module",
        "program",
        "source_file",
        "block",
        "statement_block",
        "statement_list",
        "class_body",
        "declaration_list",
    ];
    const NO_STATEMENTS: [&str; 4] = ["attribute_item", "empty_statement", "package_clause", "statement_list"];
    match BODIES.contains(&node.kind()) {
        true => node.named_children(&mut node.walk()).filter(|child| !NO_STATEMENTS.contains(&child.kind())).collect(),
        false => Vec::new(),
    }
}

pub fn is_import(statement: Node, text: &str) -> bool {
    let loads = || statement.kind().ends_with("_declaration") && text[statement.byte_range()].contains("= require(");
    statement.kind().contains("import_")
        || matches!(statement.kind(), "use_declaration" | "extern_crate_declaration")
        || (!statement.kind().starts_with("function") && loads())
}

pub fn is_print(statement: &str) -> bool {
    const STARTS: [&str; 9] =
        ["print(", "pprint(", "pprint.pprint(", "console.", "print!", "println!", "dbg!", "fmt.Print", "log.Print"];
    STARTS.iter().any(|start| statement.starts_with(start))
}
