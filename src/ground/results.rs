//! Complaints of a wrong result.

use super::Complaint;
use super::errors::{could_clear, is_complaint};
use super::evidence::{At, Evidence, Sighting};
use super::fit::{Closeness, are_alike, is_distinctive, without_spaces};
use super::freeze::{Pinned, pin};
use crate::issue::{Cue, Quote, Setting, Shape, Tie};
use crate::language::Channel;
use crate::verdict::{Basis, CellResult, Claim, ClaimedFailure, FailureKind, InputFile, WrongOutput};

const MOST_EXPECTED: usize = 6;
/// Up to this size all of a program's output is claimed, and not only the quoted part.
const SMALL_OUTPUT: usize = 2000;

fn wanted<'a>(evidence: &'a Evidence) -> impl Iterator<Item = &'a Quote> {
    evidence.quotes.iter().filter(|quote| quote.cue == Cue::Wanted && quote.shape != Shape::Named)
}

fn wanted_sightings<'a>(evidence: &'a Evidence) -> impl Iterator<Item = &'a Sighting> {
    evidence.sightings.iter().filter(|one| evidence.quotes[one.quote].cue == Cue::Wanted)
}

/// Whether the statement's result is at least as much the wanted one as it is this one.
fn is_also_wanted(evidence: &Evidence, sighting: &Sighting) -> bool {
    let weight = |one: &Sighting| {
        (
            one.closeness != Closeness::Part,
            one.closeness == Closeness::Exact,
            if one.closeness == Closeness::Part { one.text.len() } else { 0 },
        )
    };
    let is_marked = evidence.quotes[sighting.quote].cue == Cue::Wrong
        && sighting.is_near
        && evidence.quotes[sighting.quote].shape == Shape::Maintainers;
    !is_marked && wanted_sightings(evidence).any(|right| right.at == sighting.at && weight(right) >= weight(sighting))
}

/// Quotes with no word on what they are, which look like another result of the same statement.
pub fn rivals<'a>(evidence: &'a Evidence, of: &Sighting) -> Vec<&'a Quote> {
    let source = without_spaces(&evidence.source(of.at.0));
    let is_rival = |(index, quote): &(usize, &Quote)| {
        quote.is_suspect()
            && quote.error.is_none()
            && are_alike(&quote.text, &evidence.quotes[of.quote].text)
            && !evidence.is_accounted_for(*index)
            && !source.contains(&without_spaces(&quote.text))
    };
    evidence.quotes.iter().enumerate().filter(is_rival).map(|(_, quote)| quote).collect()
}

pub fn seen(evidence: &Evidence) -> Option<Complaint> {
    let quote_of = |one: &Sighting| &evidence.quotes[one.quote];
    let has_contrast = |one: &Sighting| wanted(evidence).any(|right| right.text != quote_of(one).text);
    let is_offered = |one: &&Sighting| {
        let (quote, statement) = (quote_of(one), evidence.statement(one.at));
        let is_plain = statement.setting != Setting::Peek && is_distinctive(&quote.text);
        let counts = match quote.cue {
            Cue::Wrong | Cue::Told => true,
            Cue::Heard => evidence.is_witnessed || has_contrast(one),
            _ if quote.is_result => true,
            _ => {
                is_plain
                    && (wanted(evidence).any(|right| are_alike(&right.text, &quote.text))
                        || evidence.is_witnessed && !rivals(evidence, one).is_empty())
            }
        };
        let is_partial = one.closeness == Closeness::Part
            && evidence.stance.is_about_omission
            && !has_contrast(one)
            && quote.shape == Shape::Pasted;
        let may_be_wrong = quote.error.is_none() || is_complaint(evidence, quote);
        // What a failing snippet writes to its error output is its trace, and no result.
        let is_trace = evidence.form(one).channel == Channel::Output
            && evidence.hypothesis(one.at).snippet.is_some()
            && !evidence.effect(one.at).failures.is_empty();
        counts && quote.is_suspect() && statement.is_suspect() && !is_partial && !is_trace && may_be_wrong
    };
    let offered: Vec<&Sighting> = evidence.sightings.iter().filter(is_offered).collect();
    let is_telling = |one: &&Sighting| evidence.statement(one.at).uses_project && !is_also_wanted(evidence, one);
    let marked: Vec<&Sighting> =
        offered.iter().copied().filter(is_telling).filter(|one| quote_of(one).cue == Cue::Wrong).collect();
    let chosen = *marked.last().or(offered.iter().rfind(|one| is_telling(one)))?;
    let leftovers = evidence.leftovers();

    let basis = if !marked.is_empty() {
        let opposes = |quote: &&Quote| {
            let is_elsewhere = evidence.is_witnessed && quote.shape == Shape::Phrase;
            (quote.cue == Cue::Wrong && !is_elsewhere)
                || (quote.shape == Shape::Pasted
                    && (is_complaint(evidence, quote) || evidence.is_tied(quote, chosen.at)))
        };
        if leftovers.iter().any(opposes) {
            return None;
        }
        if quote_of(chosen).shape == Shape::Maintainers { Basis::Maintainer } else { Basis::Mark }
    } else {
        unmarked_basis(evidence, &offered, &leftovers, has_contrast(chosen))?
    };
    let mut members: Vec<Sighting> = if marked.is_empty() { offered } else { marked }
        .into_iter()
        .filter(|one| one.at.0 == chosen.at.0)
        .cloned()
        .collect();
    members.sort_by_key(|one| (one.at, std::cmp::Reverse(one.closeness)));
    members.dedup_by_key(|one| one.at);
    let mut expected: Vec<String> = wanted(evidence).map(|quote| quote.text.clone()).collect();
    // With one result marked or witnessed as the wrong one, its only rival is the right one.
    if let ([], [rival], [_]) = (&expected[..], &rivals(evidence, chosen)[..], &members[..]) {
        expected.push(rival.text.clone());
    }
    Some(Complaint { pinned: pin_results(evidence, &members, expected), basis, is_here: true, sightings: members })
}

/// Nothing marks one statement, so all their results are claimed together. That is safe only when nothing else in the
/// report could be the complaint.
fn unmarked_basis(
    evidence: &Evidence,
    offered: &[&Sighting],
    leftovers: &[&Quote],
    has_contrast: bool,
) -> Option<Basis> {
    let is_sighted = |at: At| evidence.sightings.iter().any(|one| one.at == at);
    let is_shown = |at: &At| {
        evidence.statement(*at).is_in_block() && evidence.statement(*at).is_suspect() && !evidence.may_be_output(*at)
    };
    let is_broken = |at: At| {
        let (statement, effect) = (evidence.statement(at), evidence.effect(at));
        let is_beside = offered.iter().any(|one| evidence.statement(one.at).block == statement.block);
        let is_quoted = evidence.raised.iter().any(|one| one.at == at) || is_sighted(at);
        !effect.ran_clean()
            && !is_quoted
            && statement.uses_project
            && (is_beside || statement.setting == Setting::Typed)
    };
    let speakers = || evidence.speakers.iter().copied().filter(is_shown);
    // To show two results of one statement is to object to one of them.
    let objects = evidence.stance.objects || offered.iter().any(|one| !rivals(evidence, one).is_empty());
    let ends_unquoted = speakers().next_back().is_some_and(|at| !is_sighted(at)) && !has_contrast;
    if evidence.steps().filter(is_shown).any(is_broken)
        || ends_unquoted
        || !objects
        || (evidence.stance.has_image && !has_contrast)
    {
        return None;
    }
    let has_rival = offered.iter().any(|one| {
        !rivals(evidence, one).is_empty()
            && (!one.is_near || evidence.quotes[one.quote].shape != Shape::Pasted || offered.len() == 1)
            && !has_contrast
    });
    if leftovers.is_empty()
        && !has_rival
        && offered.iter().any(|one| evidence.quotes[one.quote].is_result || has_contrast)
    {
        return Some(if has_contrast { Basis::Mark } else { Basis::Transcript });
    }
    // The reporter saw what this code gives, so a quote that no other statement could have given is not the complaint.
    let has_source = |quote: &&Quote| match quote.tie {
        _ if quote.cue == Cue::Wrong
            || is_complaint(evidence, quote) && (quote.shape == Shape::Pasted || evidence.stance.is_about_error) =>
        {
            true
        }
        Tie::Statement(_) | Tie::Run(_) => !evidence.steps().any(|at| evidence.is_tied(quote, at) && is_sighted(at)),
        Tie::Below(block) if !evidence.steps().any(|at| evidence.statement(at).block == block) => true,
        Tie::Below(_) | Tie::Loose => {
            let is_silent = |at: At| {
                if evidence.speakers.contains(&at) {
                    !is_sighted(at)
                } else {
                    !evidence.effect(at).ran_clean() && evidence.statement(at).uses_project
                }
            };
            evidence.steps().filter(is_shown).any(is_silent)
        }
    };
    (evidence.is_witnessed && !leftovers.iter().any(has_source)).then_some(Basis::History)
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
    pin(evidence, &targets, is_echo, |cells| {
        // A command that complains and fails is cured when it does neither.
        let complains = hypothesis.snippet.is_none()
            && evidence
                .effect(last.at)
                .failures
                .first()
                .is_some_and(|failure| failure.kind == FailureKind::NonZeroExit);
        if complains && expected.is_empty() && !actual.contains('\n') && actual.split_whitespace().count() >= 3 {
            return Claim::Failure(ClaimedFailure { message: Some(actual), ..ClaimedFailure::default() });
        }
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
            file: if let Channel::File(path) = &form.channel {
                Some(InputFile { path: path.clone(), before: before(path) })
            } else {
                None
            },
            is_whole,
            wanted_errors: evidence.stance.wants_error.clone(),
        })
    })
}

/// The statement that the report complains of gave the wanted result.
pub fn gone(evidence: &Evidence) -> Option<Pinned> {
    let is_cure = |one: &&Sighting| {
        let (statement, quote) = (evidence.statement(one.at), &evidence.quotes[one.quote]);
        let is_sure = one.closeness != Closeness::Part || is_distinctive(&quote.text) && quote.shape == Shape::Pasted;
        is_sure
            && statement.is_suspect()
            && statement.uses_project
            && evidence.effect(one.at).obstacle.is_none()
            && could_clear(evidence, one.at)
    };
    let cures: Vec<&Sighting> = wanted_sightings(evidence).filter(is_cure).collect();
    let is_still_there = |one: &Sighting| {
        let quote = &evidence.quotes[one.quote];
        quote.is_suspect()
            && !is_also_wanted(evidence, one)
            && (quote.cue == Cue::Wrong || cures.iter().any(|cure| cure.at == one.at))
    };
    let cure_of = |quote: &Quote| {
        let is_of_all = |cure: &&&Sighting| {
            !matches!(quote.tie, Tie::Statement(_) | Tie::Run(_))
                && evidence
                    .speakers
                    .iter()
                    .all(|at| cures.iter().any(|other| other.at == *at && other.quote == cure.quote))
        };
        let is_its = |cure: &&&Sighting| {
            evidence.is_tied(quote, cure.at)
                || (quote.shape != Shape::Pasted || !evidence.steps().any(|at| evidence.is_tied(quote, at)))
                    && evidence.sole_speaker(quote) == Some(cure.at)
        };
        cures.iter().rfind(is_its).or_else(|| cures.iter().rfind(is_of_all)).copied()
    };
    // Where the wrong result is a part of the right one, both are seen.
    let outdone = evidence
        .sightings
        .iter()
        .filter(|one| one.closeness == Closeness::Part && is_also_wanted(evidence, one))
        .map(|one| &evidence.quotes[one.quote]);
    let wrong: Vec<&Quote> = evidence
        .leftovers()
        .into_iter()
        .chain(outdone.filter(|quote| quote.is_suspect()))
        .filter(|quote| quote.cue != Cue::Heard)
        .collect();
    let cured: Vec<(&Quote, &Sighting)> = wrong.iter().filter_map(|&quote| Some((quote, cure_of(quote)?))).collect();
    let is_settled = |quote: &&Quote| {
        cured.iter().any(|(known, _)| {
            without_spaces(&known.text).contains(&without_spaces(quote.text.trim_matches(['"', '\''])))
        })
    };
    if evidence.sightings.iter().any(is_still_there) || !wrong.iter().all(is_settled) {
        return None;
    }
    let alone = || {
        cures
            .iter()
            .find(|cure| {
                evidence.speakers == [cure.at]
                    && !evidence
                        .sightings
                        .iter()
                        .any(|one| evidence.quotes[one.quote].is_result && evidence.quotes[one.quote].is_suspect())
            })
            .copied()
    };
    let best = cured.iter().min_by_key(|(quote, _)| quote.shape != Shape::Pasted);
    let (actual, cure) =
        best.map(|(quote, cure)| (Some(quote.text.clone()), *cure)).or_else(|| Some((None, alone()?)))?;
    let mut pinned = pin_results(evidence, std::slice::from_ref(cure), Vec::new());
    let place = if let Claim::WrongOutput(output) = &pinned.claim { output.clone() } else { WrongOutput::default() };
    let (expected, also_expected) =
        (Some(evidence.quotes[cure.quote].text.clone()), vec![cure.text.clone(), evidence.form(cure).text.clone()]);
    pinned.claim = Claim::WrongOutput(WrongOutput {
        actual,
        expected,
        also_expected,
        is_whole: false,
        wanted_errors: None,
        ..place
    });
    Some(pinned)
}
