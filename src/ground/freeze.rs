//! Keeps the statements that a complaint needs, as code that attempts can run.

use super::evidence::{At, Evidence};
use crate::issue::{Hypothesis, Setting, Statement};
use crate::language::{Cell, Snippet, Supplied, TextFile};
use crate::verdict::Claim;

/// Code and its claim. Nothing after this step sees the report.
#[derive(Debug, Clone, PartialEq)]
pub struct Pinned {
    /// Without one, `lines` are shell lines.
    pub snippet: Option<Snippet>,
    pub lines: Vec<String>,
    pub files: Vec<TextFile>,
    pub claim: Claim,
    /// Where it stands, such as "the code at lines 5 to 12".
    pub place: String,
    /// All that was done to the reporter's code, in words.
    pub repairs: Vec<String>,
}

/// `targets` are of one hypothesis and in its order, each with the cell to run in its place, if any. `claim` is given
/// the index of each one's cell.
pub fn pin(
    evidence: &Evidence,
    targets: &[(At, Option<String>)],
    echoes: bool,
    claim: impl FnOnce(&[usize]) -> Claim,
) -> Pinned {
    let last = targets[targets.len() - 1].0;
    let (hypothesis, probe) = (evidence.hypothesis(last), &evidence.probes[last.0]);
    let (statements, steps) = (&hypothesis.statements, &probe.steps);
    let (files, place) = (hypothesis.placed_files(), statements[last.1].place.clone());
    let Some(snippet) = &hypothesis.snippet else {
        let line = |at: usize| match steps[at].ran_clean() || at == last.1 {
            true => hypothesis.placed_line(statements[at].code()),
            false => format!("{{ {}\n}} || true", hypothesis.placed_line(statements[at].code())),
        };
        return Pinned {
            snippet: None,
            lines: hypothesis.opening().into_iter().chain((0..=last.1).map(line)).collect(),
            files,
            claim: claim(&[]),
            place,
            repairs: hypothesis.repairs.clone(),
        };
    };

    let wanted: Vec<usize> = targets.iter().map(|(at, _)| at.1).collect();
    let is_usable = |at: usize| steps[at].ran_clean() && statements[at].setting != Setting::Peek;
    let is_kept = |at: usize| {
        let statement = &statements[at];
        let is_beside = wanted.iter().any(|&target| statements[target].block == statement.block);
        // A call that shows nothing is there for what it changes.
        let is_silent = statement.piece.binds.is_empty()
            && steps[at].results.iter().all(|form| form.cell.is_some() || form.text.trim() == "undefined");
        statement.is_in_block()
            && (is_beside || (is_silent && statement.is_suspect() && !evidence.may_be_output((last.0, at))))
    };
    let kept = Hypothesis::needed(statements, &wanted, is_usable, is_kept);
    let reads = |name: &str| kept.iter().any(|&at| statements[at].piece.uses.contains(name));
    let supplied: Vec<&Supplied> = (0..=last.1)
        .flat_map(|at| steps[at].supplied.iter().map(move |one| (at, one)))
        .filter(|(at, one)| kept.contains(at) || reads(&one.name))
        .map(|(_, one)| one)
        .collect();
    let mut added: Vec<String> = if probe.repairs.is_empty() { snippet.repairs.clone() } else { probe.repairs.clone() };
    let mut repairs = Vec::new();
    for line in supplied.iter().flat_map(|one| &one.lines) {
        if !added.contains(line) {
            added.push(line.clone());
            repairs.push(format!("Added: {line}"));
        }
    }

    let (mut cells, mut indexes): (Vec<Cell>, Vec<usize>) = Default::default();
    for &at in &kept {
        let target = targets.iter().find(|(target, _)| target.1 == at);
        let code = target
            .and_then(|(_, cell)| cell.as_deref())
            .or(steps[at].mended.as_deref())
            .unwrap_or(statements[at].code());
        if code.trim() != statements[at].code().trim() {
            repairs.push(format!("Ran `{}` as `{}`", statements[at].code().trim(), code.trim()));
        }
        // At a prompt, `_` is the last value that was shown.
        let echo = (echoes && target.is_some()) || (reads("_") && statements[at].setting == Setting::Typed);
        match cells.last_mut() {
            Some(open) if !echo && !open.echo && statements[at].setting == Setting::Script => {
                open.code.extend([if follows_gap(statements, at) { "\n\n" } else { "\n" }, code])
            }
            _ => cells.push(Cell { code: code.into(), echo }),
        }
        indexes.extend(target.map(|_| cells.len() - 1));
    }
    let snippet = Some(Snippet { cells, repairs: added, ..snippet.clone() });
    Pinned { snippet, lines: Vec::new(), files, claim: claim(&indexes), place, repairs }
}

/// Whether the reporter left a blank line above a statement.
fn follows_gap(statements: &[Statement], at: usize) -> bool {
    let start = |one: &Statement| one.spot.line.saturating_sub(one.piece.above.lines().count());
    let before = statements[..at].iter().rfind(|one| one.setting != Setting::Peek);
    before.is_some_and(|before| start(before) + before.code().lines().count() < start(&statements[at]))
}
