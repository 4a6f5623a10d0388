//! Fits a claim to the code that is to show it.

use std::collections::HashSet;

use super::blocks::Content;
use super::claims::{self, Report, Step};
use super::inputs::Inputs;
use super::labels::Role;
use super::programs::source_of;
use super::transcript::Exchange;
use super::{Candidate, Code, code, errors, text};
use crate::language::Cell;
use crate::verdict::{CellResult, Claim, ClaimedFailure, InputFile, WrongOutput};

pub fn command_claim(report: &Report, lines: &[String], inputs: &Inputs, outputs: &[(Role, &str)]) -> Claim {
    let mut claim = report.claim_from(outputs, "");
    if let Claim::WrongOutput(output) = &mut claim {
        if let Some(error) =
            output.actual.as_deref().filter(|_| output.expected.is_none()).and_then(errors::in_command_output)
        {
            return error;
        }
        let command = lines.last().map_or("", String::as_str);
        let rewrites = !pattern!(r"--(?:diff|check|stdout|dry)|[<>|]|^cat ").is_match(command);
        let file = inputs.files.iter().rfind(|file| rewrites && command.contains(&file.path));
        output.file = file.map(|file| InputFile { path: file.path.clone(), before: file.text.clone() });
    }
    claim
}

/// The cells to run and their claim, and whether the code itself makes that claim.
pub fn snippet_claim(
    report: &Report,
    language: &str,
    steps: &[Step],
    outputs: &[(Role, &str)],
) -> (Vec<Cell>, Claim, bool) {
    let working = report.blocks.iter().filter(|other| !claims::is_observed(other.role));
    let right: Vec<&Exchange> = working
        .flat_map(
            |other| if let Content::Session { exchanges, .. } = &other.content { exchanges.as_slice() } else { &[] },
        )
        .collect();
    let source = source_of(steps);
    let (mut cells, own) = report.read_session(steps, &right, outputs);
    let is_own = own.is_some();
    let is_typed = steps.iter().any(|step| step.is_typed);
    let has_trace =
        outputs.iter().any(|(role, text)| claims::is_observed(*role) && errors::trace_start(text).is_some());
    let has_result = outputs.iter().any(|(role, _)| *role == Role::Actual);
    // A pasted trace or result says more than a comment does.
    let own = own.filter(|own| is_typed || !(has_trace || (has_result && matches!(own, Claim::WrongOutput(_)))));
    let mut claim = own.unwrap_or_else(|| report.claim_from(outputs, &source));
    let has_cells = matches!(language, "python" | "javascript");
    // In Go and Rust an error is a value, and code that prints it has that text as its result.
    let prints_error =
        !has_cells && code::prints(&source) && !pattern!(r"panic|unwrap\(|expect\(|Fatal|\?[;.]").is_match(&source);
    if let Claim::Failure(ClaimedFailure { kind: None, type_name: None, message: Some(message), .. }) = &claim
        && prints_error
    {
        claim = Claim::WrongOutput(WrongOutput { actual: Some(message.clone()), ..WrongOutput::default() });
    }
    match &mut claim {
        Claim::Failure(failure) => {
            let used: String = source.lines().filter(|line| !code::is_import(line)).collect::<Vec<_>>().join("\n");
            let imported = || {
                source
                    .lines()
                    .filter(|line| code::is_import(line) && report.checkout.is_named_in(line))
                    .flat_map(text::identifiers)
            };
            let names: HashSet<&str> = text::identifiers(&used).collect();
            let uses_project = report.checkout.is_used_by(&used)
                || imported().any(|name| names.contains(name))
                || failure.type_name.as_deref() == Some("ImportError");
            failure.may_be_control = !is_typed && !is_own && report.checkout.may_read(&source);
            failure.may_surface_in_reproducer = uses_project && !errors::is_raised_by(failure, &source);
        }
        Claim::WrongOutput(output) if !has_cells => (output.cell, output.other_cells) = (None, Vec::new()),
        Claim::WrongOutput(output) if output.cell.is_none() && !code::prints(&source) => {
            let assigned =
                cells.last().and_then(|last| pattern!(r"^(?:(?:const|let|var) )?(\w+) = ").captures(&last.code));
            let name = assigned.map(|found| found[1].to_owned());
            cells.extend(name.map(|code| Cell { code, echo: true }));
            output.cell = cells.len().checked_sub(1);
            cells.last_mut().into_iter().for_each(|last| last.echo = true);
        }
        _ => {}
    }
    if !is_typed {
        cells = merged(cells, &mut claim, has_cells);
    }
    let is_unseen = !has_cells && matches!(claim, Claim::WrongOutput(_)) && !code::prints(&source);
    if let Some(last) = cells.last_mut().filter(|_| is_unseen) {
        let assigned = pattern!(r"(?:^|\n)(?:let (?:mut )?|var )?(\w+)(?:, \w+)? :?= .*$").captures(&last.code);
        let name = assigned.map(|found| format!("\n{}", &found[1]));
        last.code.extend(name);
        last.echo = true;
    }
    (cells, claim, is_own)
}

/// A script stays in one piece, but for the statements whose results are compared.
fn merged(cells: Vec<Cell>, claim: &mut Claim, has_cells: bool) -> Vec<Cell> {
    let mut compared: Vec<&mut usize> = match claim {
        Claim::WrongOutput(output) if has_cells => {
            output.other_cells.iter_mut().map(|other| &mut other.cell).chain(&mut output.cell).collect()
        }
        _ => Vec::new(),
    };
    compared.sort();
    let mut compared = compared.into_iter().peekable();
    let mut merged: Vec<Cell> = Vec::new();
    for (at, cell) in cells.into_iter().enumerate() {
        let echo = compared.next_if(|index| **index == at).map(|index| *index = merged.len()).is_some();
        match merged.last_mut() {
            Some(last) if !echo && !last.echo => last.code.push_str(&cell.code),
            _ => merged.push(Cell { code: cell.code, echo }),
        }
    }
    merged.iter_mut().for_each(|cell| cell.code.truncate(cell.code.trim_end().len()));
    merged
}

/// Code that may be a working control is only kept with a claim that its clean run cannot clear.
pub fn doubted(mut candidate: Candidate, is_among_best: bool) -> Option<Candidate> {
    match &mut candidate.claim {
        Claim::Failure(failure) => failure.may_be_control = true,
        Claim::WrongOutput(output) if is_among_best && output.actual.is_some() => {
            (output.expected, output.also_expected) = (None, Vec::new())
        }
        Claim::Unstated if is_among_best => {}
        Claim::Hang if is_among_best => candidate.claim = Claim::Unstated,
        _ => return None,
    }
    Some(candidate)
}

/// One candidate that shows the results of both, of which any may be the wrong one. Where they cannot run as one,
/// no result can be trusted to be the wrong one.
pub fn together(mut first: Candidate, second: Candidate) -> Candidate {
    let (Claim::WrongOutput(ours), Claim::WrongOutput(theirs)) = (&mut first.claim, second.claim) else { return first };
    match (&mut first.code, second.code, theirs.actual) {
        (Code::Snippet(snippet), Code::Snippet(next), Some(text))
            if snippet.language.name() == "python" && next.language.name() == "python" =>
        {
            let count = snippet.cells.len();
            if ours.cell.is_none() {
                ours.cell = count.checked_sub(1);
                snippet.cells.iter_mut().for_each(|cell| cell.echo = true);
            }
            let results = theirs.other_cells.into_iter().chain([CellResult { cell: theirs.cell.unwrap_or(0), text }]);
            ours.other_cells.extend(results.map(|result| CellResult { cell: result.cell + count, ..result }));
            snippet
                .cells
                .extend(next.cells.into_iter().map(|cell| Cell { echo: cell.echo || theirs.cell.is_none(), ..cell }));
            first.inputs.extend(second.inputs);
            first.place = format!("{} and {}", first.place, second.place);
        }
        _ => *ours = WrongOutput::default(),
    }
    first
}
