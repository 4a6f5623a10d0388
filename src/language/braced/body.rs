//! The body of the function that holds a snippet's loose statements, and what its driver records of them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Item, Slot};
use crate::config::quote;
use crate::language::Snippet;
use crate::verdict::Observation;

/// A repair: this statement has no value that can be shown.
const SILENT: &str = "silent ";
/// A repair: what the reporter's command passes to the program, as JSON.
const ARGUMENTS: &str = "arguments ";

#[derive(Default)]
pub struct MainBody {
    /// With a call of the driver where each echoing cell starts and ends.
    pub marked: String,
    /// Each expression that is shown, and the statement that shows it.
    shown: Vec<(String, String)>,
}

impl MainBody {
    /// `mark` is the driver's function, and `show` makes the statement that prints an expression.
    pub fn of(items: &[&Item], snippet: &Snippet, mark: &str, show: impl Fn(&str) -> String, margin: &str) -> Self {
        let (mut body, mut open) = (Self::default(), None);
        for item in items {
            let expression = item.code.trim_end_matches(';').trim_end();
            let is_echoed = item.cell.is_some() && item.is_last_of_cell;
            let is_shown = (item.place == Slot::Value || item.place == Slot::Call && is_echoed)
                && repairs_of(snippet, SILENT).all(|silent| silent != expression);
            let mut code = if is_shown { show(expression) } else { item.code.clone() };
            body.shown.extend(is_shown.then(|| (expression.to_owned(), code.clone())));
            if std::mem::replace(&mut open, item.cell) != item.cell {
                code = format!("{mark}({}); {code}", item.cell.map_or("-1".into(), |cell| cell.to_string()));
            }
            body.marked += &format!("{}{code}{}\n", item.before, item.after.trim_end());
        }
        // Indenting would change a literal that spans lines.
        let is_settled = body.marked.starts_with([' ', '\t']) || pattern!(r#""""|R"\w*\(|\\\n"#).is_match(&body.marked);
        let line = |line: &str| format!("{}{line}\n", if is_settled || line.is_empty() { "" } else { margin });
        Self { marked: body.marked.trim_matches('\n').lines().map(line).collect(), ..body }
    }

    /// The repairs for the compiler's errors at these lines of `source`, where those lie in a statement of ours.
    pub fn silenced(&self, source: &str, lines: &[u32]) -> Vec<String> {
        let is_hit = |(_, statement): &&(String, String)| {
            let first = statement.lines().next().unwrap_or_default();
            let starts = (1..).zip(source.lines()).filter(|(_, line)| line.contains(first));
            let length = statement.lines().count() as u32;
            starts.map(|(start, _)| start..start + length).any(|range| lines.iter().any(|line| range.contains(line)))
        };
        self.shown.iter().filter(is_hit).map(|(expression, _)| format!("{SILENT}{expression}")).collect()
    }
}

/// What follows `kind` in each of the snippet's repairs that starts so.
pub fn repairs_of<'a>(snippet: &'a Snippet, kind: &'a str) -> impl Iterator<Item = &'a str> {
    snippet.repairs.iter().filter_map(move |repair| repair.strip_prefix(kind))
}

pub fn arguments_repair(arguments: &Value) -> String {
    format!("{ARGUMENTS}{arguments}")
}

/// The snippet's arguments for a shell line, each after a space.
pub fn arguments(snippet: &Snippet) -> String {
    let lists = repairs_of(snippet, ARGUMENTS).filter_map(|list| serde_json::from_str::<Vec<String>>(list).ok());
    lists.flatten().map(|word| format!(" {}", quote(&word))).collect()
}

pub fn added_lines(source: &str, snippet: &Snippet) -> Vec<String> {
    let written = snippet.cells.iter().flat_map(|cell| cell.code.lines()).map(str::trim);
    let written: BTreeSet<&str> = written.chain(["", "}"]).collect();
    source.lines().map(str::trim).filter(|line| !written.contains(line)).map(Into::into).collect()
}

/// A line `cell N TEXT` has what a cell printed. With `echo N`, all that is printed is that cell's.
pub fn read_echoes(record: &str, seen: &mut Observation) {
    for line in record.lines() {
        if let Some((cell, text)) = line.strip_prefix("cell ").and_then(|rest| rest.split_once(' ')) {
            seen.echoes.extend(cell.parse().map(|cell| (cell, text.replace('\u{1f}', "\n"))));
        } else if let Some(Ok(cell)) = line.strip_prefix("echo ").map(str::parse) {
            seen.echoes.insert(cell, seen.stdout.clone());
        }
    }
}
