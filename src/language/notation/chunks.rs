//! Finds the statements in code that does not parse as a whole, as when output was pasted among them.

use regex::Regex;
use tree_sitter::Tree;

use super::split::{Describe, Layout};
use super::{Piece, PieceKind};
use crate::language::parts::children;

/// How many brackets that never close are got past. Each costs a scan of the rest.
const MOST_UNCLOSED: usize = 20;

/// What is needed to cut a language at its left margin.
pub struct Margin {
    /// Strings, comments, brackets, and the quotes of strings that span lines.
    pub tokens: &'static Regex,
    /// A line that goes on with the statement above it.
    pub continuation: &'static Regex,
    pub comment: &'static str,
    /// The tree of a text that has no error.
    pub parse: fn(&str) -> Option<Tree>,
    pub describe: Describe,
}

impl Margin {
    pub fn layout(&self, source: &str) -> Layout {
        if let Some(tree) = (self.parse)(source) {
            return Layout::of(&tree, source, self.describe);
        }
        let lines: Vec<&str> = source.split('\n').collect();
        let (mut layout, mut from, mut unclosed) = (Layout::default(), 0, 0);
        while from < lines.len() {
            let length = self.length(&lines[from..]).unwrap_or_else(|| {
                unclosed += 1;
                if unclosed > MOST_UNCLOSED { lines.len() - from } else { 1 }
            });
            let chunk = lines[from..from + length].join("\n");
            if !chunk.trim().is_empty() {
                // A text of one chunk has been tried already.
                match (length < lines.len()).then(|| (self.parse)(&chunk)).flatten() {
                    Some(tree) => layout.add(&tree, &children(tree.root_node()), &chunk, from, self.describe),
                    None => {
                        layout.add_statement(from..from + length, Piece { kind: PieceKind::Broken, ..Piece::default() })
                    }
                }
            }
            from += length;
        }
        layout
    }

    /// How many lines the first statement has. `None` when it never closes.
    fn length(&self, lines: &[&str]) -> Option<usize> {
        let is_idle = |line: &str| line.trim().is_empty() || line.trim_start().starts_with(self.comment);
        let indent = |line: &str| line.len() - line.trim_start().len();
        if is_idle(lines[0]) {
            return Some(1);
        }
        let (mut depth, mut closer, mut length) = (0_usize, None, 0);
        for (at, line) in lines.iter().enumerate() {
            if at > 0 && depth == 0 && closer.is_none() {
                if is_idle(line) {
                    continue;
                }
                let before = lines[length - 1].trim();
                let is_awaited = before.starts_with('@') || before.ends_with('\\') || before.ends_with("=>");
                // An indented line below a whole statement is pasted output.
                let opens =
                    before.split(self.comment).next().is_some_and(|code| code.trim_end().ends_with([':', '=', ',']));
                let is_inside = indent(line) > indent(lines[0]) && (opens || length > 1 || !self.is_whole(lines[0]));
                if !(is_awaited || is_inside || self.continuation.is_match(line)) {
                    return Some(length);
                }
            }
            for token in self.tokens.find_iter(line).map(|token| token.as_str()) {
                match token {
                    _ if closer.is_some() => closer = closer.filter(|&closer| !token.ends_with(closer)),
                    "\"\"\"" | "'''" | "`" => closer = Some(token),
                    "/*" => closer = Some("*/"),
                    "(" | "[" | "{" => depth += 1,
                    ")" | "]" | "}" => depth = depth.saturating_sub(1),
                    _ => {}
                }
            }
            length = at + 1;
        }
        (depth == 0 && closer.is_none()).then_some(length)
    }

    fn is_whole(&self, line: &str) -> bool {
        (self.parse)(line.trim()).is_some()
    }
}
