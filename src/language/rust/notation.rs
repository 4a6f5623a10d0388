//! How Rust is written in a report.

use regex::Regex;
use tree_sitter::{Node, Tree};

use super::Rust;
use super::complete::{self, name, parts};
use crate::config::quote;
use crate::language::node::{field, text};
use crate::language::notation::{Layout, Scoping, is_worth_opening, kind_of_expression, prints, program_name, whole};
use crate::language::parts::nodes;
use crate::language::{Files, Notation, Piece, PieceKind, Tool};

const SCOPING: Scoping = Scoping {
    names: &["identifier", "type_identifier", "shorthand_field_identifier"],
    binders: &[
        ("let_declaration", "pattern"),
        ("let_condition", "pattern"),
        ("for_expression", "pattern"),
        ("match_arm", "pattern"),
        ("parameter", "pattern"),
        ("closure_expression", "parameters"),
        ("function_item", "name"),
        ("struct_item", "name"),
        ("enum_item", "name"),
        ("union_item", "name"),
        ("trait_item", "name"),
        ("type_item", "name"),
        ("const_item", "name"),
        ("static_item", "name"),
        ("mod_item", "name"),
        ("macro_definition", "name"),
    ],
    labels: &[("enum_variant", "name"), ("attribute_item", "")],
    readers: &["scoped_identifier"],
    scopes: &[
        "function_item",
        "closure_expression",
        "block",
        "declaration_list",
        "for_expression",
        "if_expression",
        "while_expression",
        "match_arm",
    ],
};

impl Notation for Rust {
    fn tags(&self) -> &'static [&'static str] {
        &["rs", "rust"]
    }

    fn signs(&self) -> &'static Regex {
        pattern!(
            r"(?m)^\s*(?:use \w+::|(?:pub )?fn \w+|let mut |#\[\w+|extern crate)|\w!\(|\.unwrap\(\)|^\s*let .*\w::\w"
        )
    }

    fn prompt(&self) -> Option<&'static Regex> {
        None
    }

    fn is_session(&self, _text: &str) -> bool {
        false
    }

    fn is_one_session(&self) -> bool {
        false
    }

    fn pieces(&self, code: &str) -> Vec<Piece> {
        let Some((tree, source)) = parse(code) else { return whole(code) };
        match opened_main(&tree, &source) {
            Some((main, inner)) => Layout::opened(&tree, main, &inner, &source, describe).pieces(code),
            None => Layout::of(&tree, &source, describe).pieces(code),
        }
    }

    fn runs_alone(&self, code: &str) -> bool {
        if !code.contains("fn ") {
            return false;
        }
        let Some((tree, source)) = parse(code) else {
            return pattern!(r"(?m)^\s*(?:pub |async )*fn \w").is_match(code);
        };
        let top = parts(tree.root_node());
        let is_entry = |node: &Node| {
            let takes_nothing = node.kind() == "function_item" && field(*node, "parameters", &source) == "()";
            let words = code.split(|c: char| !c.is_alphanumeric() && c != '_');
            takes_nothing
                && (name(*node, &source) == "main" || words.filter(|word| *word == name(*node, &source)).count() == 1)
        };
        let has_statements = top.iter().any(|node| complete::is_statement(*node, &source));
        let starts = has_tests(code) || (top.iter().any(is_entry) && !has_statements);
        starts && opened_main(&tree, &source).is_none()
    }

    fn lines_in_trace(&self, _text: &str, _is_foreign: &dyn Fn(&str) -> bool) -> Vec<String> {
        // Its backtraces hold no source.
        Vec::new()
    }

    fn literal(&self, text: &str) -> String {
        format!("{text:?}")
    }

    fn command(&self, words: &[String]) -> Option<Tool> {
        let mut rest = words.iter().map(String::as_str).skip(1).skip_while(|word| word.starts_with('+'));
        Some(match (program_name(words)?, rest.next().unwrap_or_default()) {
            ("rustup", _) | ("cargo" | "rustc", "--version" | "-V" | "-vV" | "-Vv") => Tool::Prepares,
            ("cargo", "new" | "init" | "add" | "install" | "update" | "tree" | "clean" | "version") => Tool::Prepares,
            ("cargo", "run" | "r") if rest.all(|word| word.starts_with('-') && word != "--" && !word.contains('=')) => {
                Tool::Script(String::new())
            }
            ("cargo", "run" | "r" | "test" | "t" | "nextest") => Tool::RunsProject,
            ("cargo" | "rustc", _) => Tool::Other,
            _ => return None,
        })
    }

    fn example(&self, files: &dyn Files, name: &str, input: &str) -> Option<String> {
        let exists = [".rs", "/main.rs"].iter().any(|ending| files.has(&format!("examples/{name}{ending}")));
        exists.then(|| format!("cargo run --quiet --example {} -- {}", quote(name), quote(input)))
    }
}

/// The tree and its source, in which the last statement has its `;`.
fn parse(code: &str) -> Option<(Tree, String)> {
    [code.to_owned(), format!("{code};"), format!("{code}\n;")]
        .into_iter()
        .find_map(|source| Some((complete::parse(&source).filter(|tree| !tree.root_node().has_error())?, source)))
}

fn has_tests(code: &str) -> bool {
    code.contains("#[test]") || code.contains("::test]")
}

/// A `main` that is to be opened, and its statements.
fn opened_main<'a>(tree: &'a Tree, source: &str) -> Option<(Node<'a>, Vec<Node<'a>>)> {
    let top = parts(tree.root_node());
    let at = top.iter().position(|node| node.kind() == "function_item" && name(*node, source) == "main")?;
    let inner = parts(top[at].child_by_field_name("body")?);
    let has_attribute = top[..at].last().is_some_and(|node| node.kind() == "attribute_item");
    // Loose statements take the items around them into their function, where a module could not see them.
    let is_plain = !has_attribute && !has_tests(source) && top.iter().all(|node| node.kind() != "mod_item");
    let acts = inner.iter().any(|node| complete::is_statement(*node, source));
    (is_plain && acts && is_worth_opening(top[at], source, prints(text(top[at], source)))).then_some((top[at], inner))
}

/// The code with its last statement, if that is an expression, put in place of the `EXPRESSION` of a template.
pub fn with_last_expression(code: &str, template: &str) -> Option<String> {
    let (tree, mut source) = parse(code)?;
    let last = parts(tree.root_node()).pop()?;
    let expression = if last.kind() == "expression_statement" { last.named_child(0)? } else { last };
    source.replace_range(expression.byte_range(), &template.replace("EXPRESSION", text(expression, &source)));
    Some(source)
}

fn describe(statement: Node, source: &str) -> Piece {
    let inner = statement.named_child(0).filter(|_| statement.kind() == "expression_statement").unwrap_or(statement);
    let code = text(statement, source);
    let kind = match inner.kind() {
        "use_declaration" | "extern_crate_declaration" | "inner_attribute_item" => return import(inner, source),
        "let_declaration" | "const_item" | "static_item" | "assignment_expression" | "compound_assignment_expr" => {
            PieceKind::Assignment
        }
        kind if kind.ends_with("_item") || kind == "macro_definition" => PieceKind::Definition,
        "macro_invocation" if code.starts_with("assert") || code.starts_with("debug_assert") => PieceKind::Assertion,
        _ if code.ends_with('}') && inner.kind() != "struct_expression" => PieceKind::Other,
        _ => kind_of_expression(inner),
    };
    let mut piece = SCOPING.piece(kind, statement, source);
    if code.contains('!') {
        let formatted = pattern!(r"\{([A-Za-z_]\w*)[:}]").captures_iter(code).map(|found| found[1].to_owned());
        piece.uses.extend(formatted.filter(|_| kind != PieceKind::Definition));
    }
    // An `impl` is part of its type, and an assignment needs the declaration of what it sets.
    let changed = match inner.kind() {
        "impl_item" => field(inner, "type", source).split('<').next(),
        _ if kind == PieceKind::Assignment => Some(field(inner, "left", source)),
        _ => None,
    };
    piece.binds.extend(changed.filter(|name| piece.uses.contains(*name)).map(Into::into));
    piece
}

fn import(statement: Node, source: &str) -> Piece {
    let code = text(statement, source);
    let mut piece = Piece { kind: PieceKind::Import, ..Piece::default() };
    if statement.kind() != "use_declaration" || code.contains('*') || code.contains("as _") {
        piece.binds.insert("*".into());
    }
    if statement.kind() != "inner_attribute_item" {
        let bound = pattern!(r"(\w+)\s*(?:[,;}]|::\s*\{\s*self\b)").captures_iter(code);
        piece.binds.extend(bound.map(|found| found[1].to_owned()).filter(|name| name != "self" && name != "_"));
        let owner =
            nodes(statement).into_iter().find(|(node, _)| ["identifier", "crate", "super"].contains(&node.kind()));
        piece.uses.extend(owner.map(|(node, _)| text(node, source).into()));
    }
    piece
}
