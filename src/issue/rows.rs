//! Rows that a reporter would add to a table in the project's tests.

use super::codebase::Codebase;
use super::document::{Block, Document};
use crate::language::{Language, TableTest};

/// Each search parses the project's tests.
pub const MAX_SEARCHES: usize = 3;

pub struct Rows<'a> {
    block: &'a Block,
    text: String,
    /// The rows around them in a diff.
    context: Vec<&'a str>,
}

pub fn in_block(block: &Block) -> Option<Rows<'_>> {
    let (text, context) = split(block);
    let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with(['#', '/']))?;
    let is_rows = first.starts_with(['{', '(']) && pattern!(r"[})], *(?:(?:#|//).*)?$").is_match(&text);
    let words = [&block.lead, &block.trail, &block.heading];
    let is_for_test = || !context.is_empty() || words.iter().any(|words| words.to_lowercase().contains("test"));
    (is_rows && is_for_test()).then_some(Rows { block, text, context })
}

impl Rows<'_> {
    /// The language and code of the test with these rows alone. In another table than the one that is meant they could
    /// fail at every commit, so it must be the only test that they fit, or the report must single it out.
    pub fn test(&self, document: &Document, codebase: &Codebase) -> Option<(&'static dyn Language, String)> {
        let (language, mut tests) = codebase.table_tests(&self.text)?;
        let says = |name: &str| {
            let names = |text: &str| {
                text.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c))
                    .any(|word| word.trim_end_matches('.') == name)
            };
            names(&self.block.text) || document.lines.iter().any(|line| names(&line.text))
        };
        let signs: [&dyn Fn(&TableTest) -> bool; 3] = [
            &|test| says(&test.name),
            &|test| {
                !self.context.is_empty()
                    && self.context.iter().all(|row| test.own_rows.contains(row.trim_end_matches(',')))
            },
            &|test| test.path.rsplit('/').next().is_some_and(says),
        ];
        for sign in signs {
            if tests.iter().any(sign) {
                tests.retain(sign);
            }
        }
        let [test] = <[TableTest; 1]>::try_from(tests).ok()?;
        Some((language, test.code))
    }
}

/// The new rows and, of a diff that only adds, the rows around them.
fn split(block: &Block) -> (String, Vec<&str>) {
    let changes = || block.text.lines().filter(|line| !line.starts_with("+++ ") && !line.starts_with("--- "));
    let added: Vec<&str> = changes().filter_map(|line| line.strip_prefix('+')).collect();
    if added.is_empty() || changes().any(|line| line.starts_with('-')) {
        return (block.text.clone(), Vec::new());
    }
    (added.join("\n"), changes().map(str::trim).filter(|line| line.starts_with(['{', '(']) && line.len() > 2).collect())
}
