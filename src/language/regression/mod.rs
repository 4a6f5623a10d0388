//! Writes a reproducer as a test for the project's own framework. A draft proves nothing until it has been run.

mod check;
mod name;
#[cfg(test)]
mod tests;

use tree_sitter::Node;

use super::customs::Echo;
use super::parts::{Grammar, children, edited, is_print, nodes};
use super::{Files, Project, Snippet, TextFile};
pub use check::{OutputCheck, WRONG_RESULT, checks};
pub use name::BugName;

/// Starts the message of a test whose command did not exit with 0.
pub const COMMAND_FAILED: &str = "the command failed: ";
pub(super) const NOTICE: &str = "Proposed by ReproForge from a reproduced bug. Review it before you commit it.";

pub struct TestRequest<'a> {
    pub files: &'a dyn Files,
    pub project: &'a Project,
    /// A completed snippet.
    pub code: &'a TextFile,
    pub repairs: &'a [String],
    /// What the report asks of the project's build.
    pub extras: &'a [String],
    /// Without one, the test only has to end without a failure.
    pub check: Option<&'a OutputCheck>,
}

#[derive(Debug)]
pub struct TestDraft {
    pub framework: &'static str,
    /// At the path where it belongs.
    pub file: TextFile,
    /// The shell line that runs it alone.
    pub command: String,
    /// Where the runner runs it: empty for the root, else with a `/` at its end.
    pub folder: String,
}

/// The part of [`super::Language`] that writes tests.
pub trait WritesTests {
    /// Best first. `grammar` is that of the request's code. A draft is named `reported_bug`, in the language's own case,
    /// until [`BugName`] names it.
    fn test_drafts(&self, request: &TestRequest, grammar: Grammar) -> Option<Vec<TestDraft>>;

    /// Code that runs a shell script from the root and prints its output.
    fn running_script(&self, files: &dyn Files, script: &str, must_succeed: bool) -> TextFile;
}

/// The ways to write the test, best first.
pub fn drafts(request: &TestRequest) -> Vec<TestDraft> {
    let grammar = Grammar::of_path(&request.code.path);
    grammar.and_then(|grammar| grammar.language.get().test_drafts(request, grammar)).unwrap_or_default()
}

/// Code in the project's language that runs shell lines from the root and prints their output.
pub fn of_commands(files: &dyn Files, project: &Project, lines: &[&str], must_succeed: bool) -> TextFile {
    let script = match lines {
        [only] => (*only).to_owned(),
        // Each has a shell of its own, as in an attempt. The line break ends a comment or a here-document.
        _ => {
            let apart = |line: &&str| format!("( {line}{})", if line.contains(['#', '\n']) { "\n" } else { " " });
            lines.iter().map(apart).collect::<Vec<_>>().join(" && ")
        }
    };
    project.language.get().running_script(files, &script, must_succeed)
}

/// The snippet up to the cell with the `result`, printing by itself what a prompt would have shown there. With no
/// such cell, it prints all that a prompt would have.
pub fn printing(snippet: &Snippet, grammar: Grammar, result: Option<usize>) -> Snippet {
    let mut snippet = snippet.clone();
    snippet.cells.truncate(result.map_or(usize::MAX, |index| index + 1));
    for (index, cell) in snippet.cells.iter_mut().enumerate() {
        let shows = std::mem::take(&mut cell.echo) && result.is_none_or(|result| result == index);
        let Some(Echo { opening, closing, terminator }) = &grammar.language.get().conventions().echo else {
            cell.echo = shows;
            continue;
        };
        let text = format!("{}{terminator}", cell.code.trim_end());
        let tree = grammar.parse(&text).filter(|_| shows);
        let statements = tree.as_ref().map(|tree| children(tree.root_node())).unwrap_or_default();
        let last = statements.into_iter().rfind(|node| node.kind() != "empty_statement");
        let value = last.filter(|last| last.kind() == "expression_statement").and_then(|last| {
            let range = last.start_byte()..children(last).last()?.end_byte();
            (!last.named_child(0)?.kind().contains("assignment") && !is_print(&text[range.clone()])).then_some(range)
        });
        if let Some(range) = value {
            cell.code = edited(&text, vec![(range.clone(), format!("{opening}{}{closing}", &text[range]))]);
        }
    }
    snippet
}

/// A string literal in the form that most languages share with JSON.
pub(super) fn literal(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The path that `named` gives with no suffix, or with the first number that no file of the project has.
pub(super) fn free_path(files: &dyn Files, named: impl Fn(&str) -> String) -> String {
    let suffixes = [String::new()].into_iter().chain((2..files.paths().len() + 2).map(|number| number.to_string()));
    suffixes.map(|suffix| named(&suffix)).find(|path| !files.has(path)).unwrap_or_default()
}

/// Empty for the root, else with a `/` at its end.
pub(super) fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

/// Code moved to the right, but for the lines that start inside a string.
pub(super) fn indented(grammar: Grammar, code: &str, margin: &str) -> String {
    let code = code.trim_matches('\n').trim_end();
    let tree = grammar.parse(code);
    let all = tree.as_ref().map(|tree| nodes(tree.root_node())).unwrap_or_default();
    let is_long_string =
        |node: &Node| node.kind().contains("string") && node.end_position().row > node.start_position().row;
    let strings: Vec<Node> = all.into_iter().map(|(node, _)| node).filter(is_long_string).collect();
    let line = |(row, line): (usize, &str)| {
        let in_string = strings.iter().any(|node| node.start_position().row < row && row <= node.end_position().row);
        format!("{}{line}\n", if in_string || line.is_empty() { "" } else { margin })
    };
    code.split('\n').enumerate().map(line).collect()
}

/// The function of this name at the top of a file.
pub(super) fn function<'a>(root: Node<'a>, name: &str, text: &str) -> Option<Node<'a>> {
    let is_named = |node: &Node| node.child_by_field_name("name").is_some_and(|own| &text[own.byte_range()] == name);
    children(root).into_iter().find(|node| node.kind().starts_with("function") && is_named(node))
}
