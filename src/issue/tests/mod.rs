mod any_text;
mod ledger;
mod reports;

use super::*;
use crate::language::MemoryFiles;

fn issue(body: &str) -> IssueText {
    IssueText { body: body.into(), ..IssueText::default() }
}

/// Reads a report on a project named `shop`, with a command of that name.
fn reading_of(language: &str, text: &IssueText) -> Reading {
    let names = vec!["shop".to_owned()];
    let project = Project { language: language.into(), packages: names.clone(), commands: names, ..Project::default() };
    let source = "class Cart:\n    pass\ndef total(prices):\n    rounded = round(sum(prices), 1)\n    return rounded\n";
    read(text, &MemoryFiles::new(&[("shop/cart.py", source)]), &[project])
}
