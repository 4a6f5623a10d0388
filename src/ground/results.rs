//! Complaints of a wrong result.

use super::Complaint;
use super::claims::pin_results;
use super::errors::is_complaint;
use super::evidence::{At, Evidence, Sighting};
use super::fit::{Closeness, Giver, are_alike, is_distinctive, without_spaces};
use crate::issue::{Cue, Quote, Setting, Shape, Tie};
use crate::language::Channel;
use crate::verdict::Basis;

fn wanted<'a>(evidence: &'a Evidence) -> impl Iterator<Item = &'a Quote> {
    evidence.quotes.iter().filter(|quote| quote.cue == Cue::Wanted && quote.shape != Shape::Named)
}

pub fn wanted_sightings<'a>(evidence: &'a Evidence) -> impl Iterator<Item = &'a Sighting> {
    evidence.sightings.iter().filter(|one| evidence.quotes[one.quote].cue == Cue::Wanted)
}

/// Whether the statement's result is at least as much the wanted one as it is this one.
pub fn is_also_wanted(evidence: &Evidence, sighting: &Sighting) -> bool {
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
        // What is there says nothing of what is missing, unless the report shows the whole that it wants.
        let omits = evidence.stance.is_about_omission;
        let is_partial = one.closeness == Closeness::Part
            && match (evidence.giver_of(one.at, evidence.form(one)), quote.shape) {
                (Giver::BuiltFile, Shape::Phrase) => {
                    (omits || evidence.stance.is_about_looks)
                        && !wanted(evidence).any(|right| are_alike(&right.text, &quote.text))
                }
                (Giver::Snippet, Shape::Pasted) => omits && !has_contrast(one),
                (_, Shape::Pasted) => {
                    omits
                        && quote.error.is_none()
                        && !wanted(evidence)
                            .any(|right| right.shape == Shape::Pasted || are_alike(&right.text, &quote.text))
                }
                _ => false,
            };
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
    // A report may show one command twice, with the output of each of two versions.
    let is_answered = |at: At| {
        let source = evidence.source(at.0);
        evidence.sightings.iter().any(|one| one.at.1 == at.1 && evidence.source(one.at.0) == source)
    };
    // The reporter saw what this code gives, so a quote that no other statement could have given is not the complaint.
    let has_source = |quote: &&Quote| match quote.tie {
        _ if quote.cue == Cue::Wrong
            || is_complaint(evidence, quote) && (quote.shape == Shape::Pasted || evidence.stance.is_about_error) =>
        {
            true
        }
        Tie::Statement(_) | Tie::Run(_) => !evidence.steps().any(|at| evidence.is_tied(quote, at) && is_answered(at)),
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
