//! The parts of code and of text that can be cut out of it.

mod flow;
mod grammar;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::Range;

use tree_sitter::Node;

use super::customs::any_has;
pub use flow::{bystanders, is_sound, keeps, meaning};
pub use grammar::Grammar;
pub(super) use grammar::{children, is_import, is_print, nodes};

/// Puts `with` in the place of a range of one among several texts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cut {
    pub text: usize,
    pub range: Range<usize>,
    pub with: String,
}

impl Cut {
    pub fn out(text: usize, range: Range<usize>) -> Self {
        Self { text, range, with: String::new() }
    }
}

/// The order of the passes. The numbers are depths in the tree.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Pass {
    Statements(usize),
    Elements(usize),
    /// They lie inside each other, so each is a pass of its own.
    Unwrap(usize),
    StringLines,
}

/// The texts with these cuts made. One that starts inside another is left out.
pub fn cut(texts: &[String], cuts: &[Cut]) -> Vec<String> {
    let edits =
        |index| cuts.iter().filter(move |cut| cut.text == index).map(|cut| (cut.range.clone(), cut.with.clone()));
    texts.iter().enumerate().map(|(index, text)| edited(text, edits(index).collect())).collect()
}

pub(super) fn edited(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let (mut result, mut copied) = (String::new(), 0);
    for (range, with) in edits {
        if range.start < copied {
            continue;
        }
        result += &text[copied..range.start];
        result += &with;
        copied = range.end;
        // The last element of a list takes the comma before it along.
        let closes = with.is_empty() && text[copied..].trim_start_matches(' ').starts_with([')', ']', '}']);
        if let Some(kept) = result.trim_end_matches(' ').strip_suffix(',').filter(|_| closes) {
            result.truncate(kept.len());
        }
    }
    result + &text[copied..]
}

pub fn lines(index: usize, text: &str) -> Vec<Cut> {
    let mut end = 0;
    let line = |line: &str| {
        end += line.len();
        Cut::out(index, end - line.len()..end)
    };
    text.split_inclusive('\n').map(line).collect()
}

/// The passes over `texts`, which are numbered from `first`: statements from the outermost in, then arguments and
/// elements, then wrappers such as an `if` around its body, then the lines of long strings.
pub fn of_code(grammar: Grammar, first: usize, texts: &[String]) -> Vec<Vec<Cut>> {
    let mut passes: BTreeMap<Pass, Vec<Cut>> = BTreeMap::new();
    let mut wrappers = 0;
    for (index, text) in (first..).zip(texts) {
        let Some(tree) = grammar.parse(text) else { continue };
        for (node, depth) in nodes(tree.root_node()) {
            let statements = grammar::statements(node);
            if statements.len() > 1 || node.kind() != "block" || grammar.has_empty_blocks {
                let cuts = statements.iter().map(|statement| Cut::out(index, with_its_lines(*statement, text)));
                passes.entry(Pass::Statements(depth)).or_default().extend(cuts);
            }
            let cuts = elements(node, text).into_iter().map(|range| Cut::out(index, range));
            passes.entry(Pass::Elements(depth)).or_default().extend(cuts);
            for with in unwrapped(grammar, node, text) {
                wrappers += 1;
                passes.insert(Pass::Unwrap(wrappers), vec![Cut { text: index, range: node.byte_range(), with }]);
            }
            if node.kind().ends_with("_content") || node.kind() == "string_fragment" {
                let (start, inner) = (node.start_byte(), lines(index, &text[node.byte_range()]));
                let moved = |line: &Cut| Cut::out(index, start + line.range.start..start + line.range.end);
                passes
                    .entry(Pass::StringLines)
                    .or_default()
                    .extend(inner.iter().filter(|_| inner.len() > 1).map(moved));
            }
        }
    }
    passes.into_values().filter(|pass| !pass.is_empty()).collect()
}

/// A statement with the attributes above it, and with its whole lines where it has them to itself.
fn with_its_lines(statement: Node, text: &str) -> Range<usize> {
    let attributes = std::iter::successors(statement.prev_named_sibling(), Node::prev_named_sibling);
    let first = attributes.take_while(|node| node.kind() == "attribute_item").last().unwrap_or(statement);
    whole_lines(first.start_byte()..statement.end_byte(), text)
}

pub(super) fn whole_lines(range: Range<usize>, text: &str) -> Range<usize> {
    let before = text[..range.start].trim_end_matches([' ', '\t']);
    let end = range.start + text[range.clone()].trim_end().len();
    let rest = text[end..].trim_start_matches([' ', '\t', '\r', ';']);
    let line = rest.split_inclusive('\n').next().unwrap_or_default();
    let ends_line = line.trim().is_empty() || line.starts_with("//") || line.starts_with("# ");
    match (before.is_empty() || before.ends_with('\n')) && ends_line {
        true => before.len()..text.len() - rest.len() + line.len(),
        false if line.trim().is_empty() => before.len()..text.len() - rest.len(),
        false => range.start..text.len() - rest.len(),
    }
}

/// Each with the comma after it.
fn elements(list: Node, text: &str) -> Vec<Range<usize>> {
    let tokens: Vec<Node> = list.children(&mut list.walk()).collect();
    let items: Vec<Range<usize>> = match (list.kind(), tokens.as_slice()) {
        // The arguments of a Rust macro are bare tokens.
        ("token_tree", [_, inner @ .., _]) => {
            let runs = inner.split(|token| token.kind() == ",");
            runs.filter_map(|run| Some(run.first()?.start_byte()..run.last()?.end_byte())).collect()
        }
        ("import_from_statement", _) => {
            list.children_by_field_name("name", &mut list.walk()).map(|name| name.byte_range()).collect()
        }
        (kind, _) if any_has(|one| one.list_nodes, kind) => children(list).iter().map(Node::byte_range).collect(),
        _ => Vec::new(),
    };
    let is_bare = list.kind() == "import_from_statement" && tokens.last().is_some_and(|last| last.kind() != ")");
    let with_comma =
        |(at, item): (usize, &Range<usize>)| match text[item.end..].trim_start_matches(' ').strip_prefix(',') {
            Some(rest) => whole_lines(item.start..text.len() - rest.len(), text),
            None if is_bare && at > 0 => items[at - 1].end..item.end,
            None if text[item.end..].starts_with('\n') => whole_lines(item.clone(), text),
            None => item.clone(),
        };
    items.iter().enumerate().map(with_comma).collect()
}

/// What a node could be replaced with: its body, its only argument, its receiver, an operand, or the assigned value.
fn unwrapped(grammar: Grammar, node: Node, text: &str) -> Vec<String> {
    let field = |name| node.child_by_field_name(name);
    let inner = match node.kind() {
        "if_statement" | "if_expression" | "for_statement" | "for_in_statement" | "for_expression"
        | "while_statement" | "try_statement" | "with_statement" => {
            return field("consequence")
                .or(field("body"))
                .and_then(|body| outdented(node, body, text))
                .into_iter()
                .collect();
        }
        "call" | "call_expression" => {
            let only_argument = field("arguments").map(children).filter(|all| all.len() == 1).map(|all| all[0]);
            let receiver = field("function").and_then(|callee| {
                ["object", "operand", "value"].into_iter().find_map(|name| callee.child_by_field_name(name))
            });
            [only_argument, receiver].into_iter().flatten().filter(|inner| inner.kind().starts_with("call")).collect()
        }
        "binary_operator" | "boolean_operator" | "binary_expression" => {
            [field("left"), field("right")].into_iter().flatten().collect()
        }
        "assignment" if !grammar.has_declarations => field("right").into_iter().collect(),
        _ => Vec::new(),
    };
    inner.iter().map(|inner| text[inner.byte_range()].to_owned()).collect()
}

/// The statements of a body, moved left to where `outer` starts.
pub(super) fn outdented(outer: Node, body: Node, text: &str) -> Option<String> {
    let list = children(body).into_iter().find(|child| child.kind() == "statement_list").unwrap_or(body);
    let statements = grammar::statements(list);
    let (first, last) = (statements.first()?, statements.last()?);
    let surplus = first.start_position().column.saturating_sub(outer.start_position().column);
    let margin =
        text[..first.start_byte()].get(first.start_byte() - surplus..).filter(|margin| margin.trim().is_empty());
    Some(text[first.start_byte()..last.end_byte()].replace(&format!("\n{}", margin.unwrap_or_default()), "\n"))
}
