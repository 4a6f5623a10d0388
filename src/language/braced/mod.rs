//! What the languages share whose statements end in a semicolon, and run only inside a function.

mod body;
mod transcript;

use tree_sitter::{Node, Tree};

use super::node::text;
use super::notation::{Describe, Layout, whole};
use super::parts::{Grammar, children};
use super::{Piece, Snippet};
pub use body::{MainBody, added_lines, arguments, arguments_repair, read_echoes, repairs_of};
pub use transcript::{Compilation, fold_compilations, rewrite_calls};

/// Where in a file a piece of code belongs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    /// An import and the like.
    Head,
    Type,
    Function,
    /// A variable that can only stand outside a function.
    Field,
    Variable,
    /// A statement that may have a value.
    Call,
    /// An expression that is there only to be shown.
    Value,
    Action,
}

impl Slot {
    pub fn is_statement(self) -> bool {
        matches!(self, Self::Call | Self::Value | Self::Action)
    }
}

/// A top-level statement or declaration of a snippet.
pub struct Item {
    pub place: Slot,
    /// The comments and the margin before it, and the rest of its last line.
    pub before: String,
    pub code: String,
    pub after: String,
    /// Its cell, if that echoes.
    pub cell: Option<usize>,
    pub is_last_of_cell: bool,
}

impl Item {
    /// Whole lines.
    pub fn text(&self) -> String {
        format!("{}{}{}\n", self.before, self.code, self.after.trim_end())
    }
}

pub struct Syntax {
    pub grammar: Grammar,
    pub place: fn(Node, &str) -> Slot,
    /// The same for code that does not parse, by a line at its top or by all the rest.
    pub place_of_text: fn(&str) -> Slot,
    pub describe: Describe,
}

impl Syntax {
    /// The code with the semicolons that it lacks and without its elisions, on the same lines, if it then parses.
    pub fn parsed(&self, code: &str) -> Option<(String, Tree)> {
        let lines: Vec<&str> = code.split('\n').map(|line| if is_elision(line) { "" } else { line }).collect();
        let last = lines.iter().rposition(|line| !without_comment(line).is_empty())?;
        let ended = |is_open: &dyn Fn(usize) -> bool| -> String {
            let line = |(at, line): (usize, &&str)| {
                let (code, comment) = line.split_at(without_comment(line).len());
                format!("{code}{}{comment}\n", if is_open(at) { ";" } else { "" })
            };
            lines.iter().enumerate().map(line).collect()
        };
        let seems_whole = |at: usize| {
            let goes_on = |next: &&str| next.trim_start().starts_with(['.', '{', '+', '<', '?', ':', '&', '|', ')']);
            pattern!(r#"^\s*[^#@\s].*[\w)\]"']$"#).is_match(without_comment(lines[at]))
                && !lines.get(at + 1).is_some_and(goes_on)
        };
        let tries: [&dyn Fn(usize) -> bool; 3] = [&|_| false, &|at| at == last, &seems_whole];
        tries.into_iter().map(ended).find_map(|source| {
            let tree = self.grammar.parse(&source).filter(|tree| !tree.root_node().has_error())?;
            Some((source, tree))
        })
    }

    pub fn pieces(&self, code: &str) -> Vec<Piece> {
        // With a semicolon added, any two words are a declaration.
        let may_be_code = code.contains(';') || pattern!(r"[\w>]\(|(?m)^#include").is_match(code);
        match may_be_code.then(|| self.parsed(code)).flatten() {
            Some((source, tree)) => Layout::of(&tree, &source, self.describe).pieces(code),
            None => {
                let uses = words(code).map(String::from).collect();
                whole(code).pop().map(|piece| Piece { uses, ..piece }).into_iter().collect()
            }
        }
    }

    /// The places of the top-level statements, each with its text.
    pub fn outline(&self, code: &str) -> Vec<Item> {
        let mut items = Vec::new();
        self.add(code, None, &mut items);
        items
    }

    pub fn items(&self, snippet: &Snippet) -> Vec<Item> {
        let cells = || snippet.cells.iter().enumerate().filter(|(_, cell)| !cell.code.trim().is_empty());
        let joined = cells().map(|(_, cell)| cell.code.as_str()).collect::<Vec<_>>().join("\n");
        // A block that is cut across cells makes sense only as a whole.
        if cells().any(|(_, cell)| self.parsed(&cell.code).is_none()) && self.parsed(&joined).is_some() {
            return self.outline(&joined);
        }
        let mut items = Vec::new();
        cells().for_each(|(index, cell)| self.add(&cell.code, cell.echo.then_some(index), &mut items));
        items
    }

    fn add(&self, code: &str, cell: Option<usize>, items: &mut Vec<Item>) {
        let item = |place, code: &str| Item {
            place,
            before: String::new(),
            code: code.into(),
            after: String::new(),
            cell,
            is_last_of_cell: false,
        };
        let Some((source, tree)) = self.parsed(code) else {
            let is_head = |line: &&str| (self.place_of_text)(line) == Slot::Head;
            let (head, rest): (Vec<&str>, Vec<&str>) = code.lines().filter(|line| !is_elision(line)).partition(is_head);
            let rest = rest.join("\n");
            items.extend(head.into_iter().map(|line| item(Slot::Head, line)));
            return items.extend((!rest.trim().is_empty()).then(|| item((self.place_of_text)(&rest), &rest)));
        };
        let (nodes, mut from) = (children(tree.root_node()), 0);
        for (at, &node) in nodes.iter().enumerate() {
            let next = nodes.get(at + 1).map(Node::start_byte);
            let code = text(node, &source).trim_end();
            let end = node.start_byte() + code.len();
            let gap = &source[end..next.unwrap_or(source.len())];
            let to = end + gap.find('\n').filter(|_| next.is_some()).map_or(gap.len(), |newline| newline + 1);
            items.push(Item {
                before: source[from..node.start_byte()].into(),
                after: source[end..to].into(),
                is_last_of_cell: next.is_none(),
                ..item((self.place)(node, &source), code)
            });
            from = to;
        }
    }
}

fn is_elision(line: &str) -> bool {
    matches!(line.trim(), "..." | "…" | "[...]")
}

const STRING_OR_COMMENT: &str = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.){1,6}'|//[^\n]*|(?s:/\*.*?\*/)"#;

fn without_comment(line: &str) -> &str {
    let comment = pattern!(STRING_OR_COMMENT).find_iter(line).last();
    let comment = comment.filter(|found| found.as_str().starts_with('/') && found.end() >= line.trim_end().len());
    line[..comment.map_or(line.len(), |found| found.start())].trim_end()
}

/// Code without its comments and the text of its literals.
pub fn bare(code: &str) -> String {
    pattern!(STRING_OR_COMMENT).replace_all(code, " ").into_owned()
}

pub fn words(code: &str) -> impl Iterator<Item = &str> {
    pattern!(r"\b[A-Za-z_]\w*").find_iter(code).map(|word| word.as_str())
}

/// The place of a statement that is an expression. `prints` says whether it shows something by itself.
pub fn place_of_expression(statement: Node, prints: bool) -> Slot {
    match children(statement).first().map_or("", Node::kind) {
        _ if prints => Slot::Action,
        "" | "assignment_expression" | "update_expression" | "delete_expression" => Slot::Action,
        "method_invocation" | "object_creation_expression" | "call_expression" | "new_expression" => Slot::Call,
        _ => Slot::Value,
    }
}
