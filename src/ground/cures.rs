//! Signs that a wrong result has gone.

use super::claims::{other_messages, pin_results};
use super::errors::could_clear;
use super::evidence::{At, Evidence, Sighting};
use super::fit::{Closeness, are_alike, is_distinctive, without_spaces};
use super::freeze::{Pinned, pin};
use super::results::{is_also_wanted, wanted_sightings};
use crate::issue::{Cue, Quote, Shape, Tie};
use crate::verdict::{Claim, Outcome, WrongOutput, gist, is_diagnostic, judge};

/// The statement that the report complains of gave the wanted result.
pub fn wanted_came(evidence: &Evidence) -> Option<Pinned> {
    let has_twin = |right: &Quote| evidence.leftovers().iter().any(|wrong| are_alike(&wrong.text, &right.text));
    let is_cure = |one: &&Sighting| {
        let (statement, quote) = (evidence.statement(one.at), &evidence.quotes[one.quote]);
        let is_sure = one.closeness != Closeness::Part
            || is_distinctive(&quote.text) && (quote.shape == Shape::Pasted || has_twin(quote));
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

/// The reporter's command, with all that it reads, did its work and did not give the message that they quote.
pub fn message_went(evidence: &Evidence) -> Option<Pinned> {
    let is_command = |at: &At| evidence.hypothesis(*at).has_no_driver() && evidence.statement(*at).uses_project;
    let at = evidence.steps().filter(is_command).find(|&at| evidence.statement(at).is_suspect())?;
    let leftovers = evidence.leftovers();
    let is_message =
        |quote: &&Quote| quote.is_message || is_diagnostic(quote.text.lines().next_back().unwrap_or_default());
    let quote = leftovers.iter().copied().find(is_message).filter(|_| leftovers.iter().all(is_message))?;
    let message = quote
        .text
        .lines()
        .filter(|line| quote.is_message || is_diagnostic(line))
        .map(gist)
        .rfind(|one| !one.is_empty())?;
    // Only those that the reporter had too are known to be harmless.
    let mut others = other_messages(evidence, at, message);
    others.retain(|other| quote.text.contains(other.as_str()));
    let claim = Claim::WrongOutput(WrongOutput {
        actual: Some(message.into()),
        other_messages: Some(others),
        ..WrongOutput::default()
    });
    let is_alone = evidence.steps().filter(is_command).all(|other| other == at || evidence.effect(other).ran_clean());
    let is_there = evidence
        .sightings
        .iter()
        .any(|one| evidence.quotes[one.quote].is_suspect() && evidence.quotes[one.quote].is_result);
    let has_gone = judge(&claim, &evidence.observation(at, &evidence.effect(at).failures)).outcome == Outcome::Absent;
    (has_gone
        && is_alone
        && !is_there
        && evidence.effect(at).ran
        && !evidence.stance.is_on_test_runner
        && could_clear(evidence, at))
    .then(|| pin(evidence, &[(at, None)], false, |_| claim))
}
