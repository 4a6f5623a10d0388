//! Splits code into pieces by whole lines, whatever its grammar, and gives each its comments.

use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::{Piece, PieceKind};
use crate::language::node::text;
use crate::language::parts::{children, nodes};

/// Says what kind of statement a node is, and which names it binds and uses.
pub type Describe = fn(Node, &str) -> Piece;

/// Where the statements and comments of a text are.
#[derive(Default)]
pub struct Layout {
    statements: Vec<(Range<usize>, Piece)>,
    comments: Vec<(Range<usize>, String)>,
    /// The lines that open and close a `main`.
    dropped: Vec<usize>,
}

fn rows(node: Node, offset: usize) -> Range<usize> {
    let (start, end) = (node.start_position(), node.end_position());
    let ends_with_newline = end.column == 0 && end.row > start.row;
    offset + start.row..offset + end.row + usize::from(!ends_with_newline)
}

impl Layout {
    pub fn of(tree: &Tree, source: &str, describe: Describe) -> Self {
        let mut layout = Self::default();
        layout.add(tree, &children(tree.root_node()), source, 0, describe);
        layout
    }

    /// The same with the statements of `main` in its place.
    pub fn opened(tree: &Tree, main: Node, inner: &[Node], source: &str, describe: Describe) -> Self {
        let top = children(tree.root_node()).into_iter();
        let statements: Vec<Node> =
            top.flat_map(|node| if node == main { inner.to_vec() } else { vec![node] }).collect();
        let mut layout = Self { dropped: vec![main.start_position().row, main.end_position().row], ..Self::default() };
        layout.add(tree, &statements, source, 0, describe);
        layout
    }

    /// Adds statements of a tree whose source starts at the line `offset`.
    pub fn add(&mut self, tree: &Tree, statements: &[Node], source: &str, offset: usize, describe: Describe) {
        let mut attribute = None;
        for &node in statements.iter().filter(|node| node.kind() != "empty_statement") {
            // In code without semicolons, one at the start of a line guards the next statement.
            let is_guarded = text(node, source)
                .strip_suffix(';')
                .is_some_and(|rest| rest.trim_end_matches([' ', '\t']).ends_with('\n'));
            let last = is_guarded.then(|| children(node).pop()).flatten().unwrap_or(node);
            let rows = rows(node, offset).start..rows(last, offset).end;
            if node.kind() == "attribute_item" {
                attribute.get_or_insert(rows.start);
            } else {
                self.add_statement(attribute.take().unwrap_or(rows.start)..rows.end, describe(node, source));
            }
        }
        let mut pending = if source.contains(['#', '/']) { vec![tree.root_node()] } else { Vec::new() };
        while let Some(node) = pending.pop() {
            if node.kind().ends_with("_comment") || node.kind() == "comment" {
                self.comments.push((rows(node, offset), words(text(node, source))));
            } else {
                pending.extend(node.named_children(&mut node.walk()).collect::<Vec<_>>().into_iter().rev());
            }
        }
    }

    /// Statements that share a line are one, of the kind of the last.
    pub fn add_statement(&mut self, rows: Range<usize>, piece: Piece) {
        let Some((known, first)) = self.statements.last_mut().filter(|(known, _)| rows.start < known.end) else {
            return self.statements.push((rows, piece));
        };
        known.end = known.end.max(rows.end);
        first.uses.extend(piece.uses.into_iter().filter(|name| !first.binds.contains(name)));
        first.binds.extend(piece.binds);
        if first.kind != PieceKind::Broken {
            first.kind = piece.kind;
        }
    }

    pub fn pieces(mut self, code: &str) -> Vec<Piece> {
        let lines: Vec<&str> = code.split('\n').collect();
        if self.statements.is_empty() {
            return whole(code);
        }
        let starts: Vec<usize> = self.statements.iter().skip(1).map(|(rows, _)| rows.start).collect();
        let mut comments = self.comments.into_iter().peekable();
        let (mut pieces, mut from) = (Vec::new(), 0);
        for (at, (rows, mut piece)) in std::mem::take(&mut self.statements).into_iter().enumerate() {
            let above = std::iter::from_fn(|| comments.next_if(|(comment, _)| comment.start < rows.start));
            piece.above = above.map(|(_, words)| words).collect::<Vec<_>>().join("\n");
            let next = starts.get(at).copied();
            let (mut end, mut continues) = (rows.end, false);
            let belongs =
                |comment: &Range<usize>, end| next.is_none_or(|next| comment.start <= end && comment.start < next);
            while let Some((comment, words)) = comments.next_if(|(comment, _)| belongs(comment, end)) {
                match piece.comments.last_mut().filter(|_| continues && comment.start == end) {
                    Some(last) => last.extend(["\n", &words]),
                    None => piece.comments.push(words),
                }
                (continues, end) = (comment.start >= rows.end, end.max(comment.end));
            }
            piece.comments.retain(|comment| !comment.trim().is_empty());
            let to = next.map_or(lines.len(), |next| end.min(next)).clamp(from, lines.len());
            let own: Vec<&str> = (from..to).filter(|row| !self.dropped.contains(row)).map(|row| lines[row]).collect();
            pieces.push(Piece { line: rows.start, code: without_blank_ends(&own), ..piece });
            from = to;
        }
        pieces
    }
}

/// All of the code as one piece.
pub fn whole(code: &str) -> Vec<Piece> {
    let lines: Vec<&str> = code.split('\n').collect();
    let first = lines.iter().position(|line| !line.trim().is_empty());
    first.map(|line| Piece { line, code: without_blank_ends(&lines), ..Piece::default() }).into_iter().collect()
}

fn without_blank_ends(lines: &[&str]) -> String {
    let has_text = |line: &&str| !line.trim().is_empty();
    let ends = lines.iter().position(has_text).zip(lines.iter().rposition(has_text));
    ends.map(|(first, last)| lines[first..=last].join("\n")).unwrap_or_default()
}

/// A comment without its marks. Its indentation stays, since a result may be drawn with it.
fn words(comment: &str) -> String {
    let Some(inside) = comment.strip_prefix("/*") else {
        let words = comment.trim_start_matches(if comment.starts_with('#') { '#' } else { '/' });
        return words.strip_prefix(' ').unwrap_or(words).trim_end().into();
    };
    let lines = inside.trim_start_matches('*').trim_end_matches("*/").lines();
    let lines: Vec<&str> = lines.map(|line| line.trim_start().strip_prefix("* ").unwrap_or(line).trim_end()).collect();
    lines.join("\n").trim().into()
}

/// Whether a `main` can lose its first and last line, and gains by it: a comment or a silent statement may be the
/// complaint, where a program that prints speaks for itself.
pub fn is_worth_opening(main: Node, source: &str, prints: bool) -> bool {
    let lines: Vec<&str> = source.split('\n').skip(main.start_position().row).take(rows(main, 0).len()).collect();
    let [first, _, .., last] = lines[..] else { return false };
    let stands_apart = pattern!(r"^\s*(?:pub )?(?:fn|func) main\(\) *\{\s*$").is_match(first) && last.trim() == "}";
    let has_comment = || {
        let holds = |node: &Node| node.children(&mut node.walk()).any(|child| child.kind().ends_with("comment"));
        nodes(main).iter().any(|(node, _)| holds(node))
    };
    stands_apart && (!prints || has_comment())
}
