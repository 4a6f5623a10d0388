//! The claim that sighted results make.

use super::evidence::{At, Evidence, Sighting};
use super::fit::{Closeness, Giver};
use super::freeze::{Pinned, pin};
use crate::config::quote;
use crate::language::Channel;
use crate::verdict::{CellResult, Claim, FailureKind, InputFile, WrongOutput, gist, is_diagnostic, messages_in};

const MOST_EXPECTED: usize = 6;
/// Up to this size all of a program's output is claimed, and not only the quoted part.
const SMALL_OUTPUT: usize = 2000;

/// Whether what was sighted is a tool's complaint, which is cured by its going.
pub fn is_message(evidence: &Evidence, sighting: &Sighting) -> bool {
    let complains =
        evidence.effect(sighting.at).failures.first().is_some_and(|first| first.kind == FailureKind::NonZeroExit);
    let is_sentence = !sighting.text.contains('\n') && sighting.text.split_whitespace().count() >= 3;
    evidence.giver_of(sighting.at, evidence.form(sighting)) == Giver::Command
        && (is_diagnostic(&sighting.text) || complains && is_sentence)
}

/// The messages that a command printed, but for those in `claimed`.
pub fn other_messages(evidence: &Evidence, at: At, claimed: &str) -> Vec<String> {
    let printed = evidence.effect(at).results.iter().filter(|form| form.is_printed);
    printed
        .flat_map(|form| messages_in(&form.text))
        .filter(|one| claimed.lines().all(|line| gist(line) != one))
        .collect()
}

/// `members` are of one hypothesis, in its order.
pub fn pin_results(evidence: &Evidence, members: &[Sighting], mut expected: Vec<String>) -> Pinned {
    let last = &members[members.len() - 1];
    let (form, hypothesis) = (evidence.form(last), evidence.hypothesis(last.at));
    let is_echo = form.channel == Channel::Echo;
    let members: Vec<&Sighting> = members.iter().filter(|one| evidence.form(one).channel == form.channel).collect();
    let is_whole =
        is_echo && (members.len() > 1 || last.closeness != Closeness::Part || form.text.len() < SMALL_OUTPUT);
    let text_of =
        |one: &Sighting| if is_whole { evidence.form(one).text.trim_end().to_owned() } else { one.text.clone() };
    let mut actual = if is_echo {
        text_of(last)
    } else {
        members.iter().map(|one| text_of(one)).collect::<Vec<_>>().join("\n...\n")
    };
    if last.closeness == Closeness::Part && hypothesis.snippet.is_some() && form.text.len() < SMALL_OUTPUT {
        actual = form.text.trim_end().into();
        let in_place: Vec<String> =
            expected.iter().map(|right| actual.replace(&evidence.quotes[last.quote].text, right)).collect();
        expected.extend(in_place);
    }
    expected.retain(|right| right.trim() != actual.trim());
    expected.dedup();
    let targets: Vec<(At, Option<String>)> =
        members.iter().map(|one| (one.at, evidence.form(one).cell.clone())).collect();
    let other_messages =
        (expected.is_empty() && is_message(evidence, last)).then(|| other_messages(evidence, last.at, &actual));
    let file = if let Channel::File(path) = &form.channel { Some(path) } else { None };
    let mut pinned = pin(evidence, &targets, is_echo, |cells| {
        let others = members.iter().zip(cells).rev().skip(1).rev().filter(|_| is_echo);
        let before = |path: &str| {
            hypothesis.files.iter().find(|file| file.path == path).map(|file| file.text.clone()).unwrap_or_default()
        };
        let mut expected = expected.into_iter().take(MOST_EXPECTED);
        Claim::WrongOutput(WrongOutput {
            actual: Some(actual),
            expected: expected.next(),
            also_expected: expected.collect(),
            cell: cells.last().copied().filter(|_| is_echo),
            other_cells: others.map(|(one, &cell)| CellResult { cell, text: text_of(one) }).collect(),
            file: file
                .filter(|_| hypothesis.folder.is_none())
                .map(|path| InputFile { path: path.clone(), before: before(path) }),
            is_whole,
            wanted_errors: evidence.stance.wants_error.clone(),
            other_messages,
            tests_may_fail: evidence.giver_of(last.at, form) == Giver::TestRun,
            terms_vary: is_whole && pattern!(" [-+] ").is_match(&form.text) && !evidence.stance.is_about_order,
            numbers_vary: is_whole && evidence.stance.draws_at_random,
        })
    });
    // No file outside the workspace is collected.
    if let Some((path, line)) = file.zip(pinned.lines.last_mut()).filter(|_| hypothesis.folder.is_some()) {
        *line = format!("{line} >&2; cat {}", quote(path));
    }
    pinned
}
