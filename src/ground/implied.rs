//! Right results that a report asks for without showing them under their statement.

use super::Complaint;
use super::errors::{could_clear, is_complaint};
use super::evidence::{At, Evidence, Sighting};
use super::fit::are_alike;
use super::freeze::{Pinned, pin};
use crate::issue::{Cue, Quote, Shape, Tie};
use crate::language::Form;
use crate::verdict::{Claim, ClaimedFailure, Outcome, WrongOutput, holds_part, judge, messages_in, same_value};

/// On each side of a line that was put right. A short line alone could stand anywhere on a page.
const LINES_AROUND: usize = 2;
/// A shorter message could be a part of any other.
const TELLING_WORDS: usize = 3;

/// The new result, where the report asks for it without spelling it out: the other of two truth values, or what a
/// statement gives that it should agree with.
pub fn implied_cure(
    then: &Evidence,
    now: &Evidence,
    complaint: &Complaint,
    old: &Sighting,
    new: &Form,
) -> Option<String> {
    let is_truth = |text: &str| ["true", "false"].contains(&text.trim().to_lowercase().as_str());
    let truths = complaint.sightings.iter().filter(|one| is_truth(&one.text)).count();
    let shown = |evidence: &Evidence, at| evidence.effect(at).results.first().map(|form| form.text.clone());
    let has_come_to_agree = |other: &Sighting| {
        other.at != old.at && shown(then, other.at) != shown(then, old.at) && shown(now, other.at) == shown(now, old.at)
    };
    let is_flipped = truths == 1 && is_truth(&old.text) && is_truth(&new.text);
    let agrees =
        now.stance.wants_agreement && then.sightings.iter().filter(|one| one.at.0 == old.at.0).any(has_come_to_agree);
    ((is_flipped || agrees) && now.effect(old.at).ran_clean() && new.text != then.form(old).text)
        .then(|| new.text.trim_end().into())
}

/// The line that held the wrong phrase now holds, in its place, the one that the report sets against it. Gives that
/// phrase, and the new line with those around it.
pub fn put_right(then: &Evidence, old: &Sighting, new: &Form) -> Option<[String; 2]> {
    let wrong = Some(&then.quotes[old.quote]).filter(|wrong| wrong.shape == Shape::Phrase)?;
    let is_set_against = |other: &&Quote| {
        let is_beside = (other.spot.post, other.spot.line) == (wrong.spot.post, wrong.spot.line);
        other.shape == Shape::Phrase
            && (other.cue == Cue::Wanted || other.cue == Cue::None && is_beside && are_alike(&other.text, &wrong.text))
    };
    let lines: Vec<&str> = new.text.lines().collect();
    let has_gone = old.text.contains(&wrong.text) && !new.text.contains(&wrong.text);
    then.quotes.iter().filter(|_| has_gone).filter(is_set_against).find_map(|right| {
        let mended = old.text.replace(&wrong.text, &right.text);
        let is_new = |line: &str| then.form(old).text.lines().all(|before| before != line);
        let at = lines.iter().position(|line| holds_part(line, &mended) && is_new(line))?;
        let around = &lines[at.saturating_sub(LINES_AROUND)..lines.len().min(at + LINES_AROUND + 1)];
        Some([right.text.clone(), around.join("\n")])
    })
}

/// The type of a statement's error, if the report shows one of that type for other input and it comes there. Beside a
/// result that is marked as wrong, that is what the report wants for this input too.
pub fn error_shown_beside(evidence: &Evidence, at: At) -> Option<String> {
    let type_at = |at: At| evidence.effect(at).failures.first()?.type_name.as_ref();
    let name = type_at(at)?;
    let is_shown = |other: At| {
        let shows_it = |quote: &Quote| {
            quote.error.as_ref().is_some_and(|error| error.type_name.as_ref() == Some(name))
                && (evidence.is_tied(quote, other) || quote.tie == Tie::Below(evidence.statement(other).block))
        };
        type_at(other) == Some(name) && evidence.quotes.iter().any(shows_it)
    };
    evidence.steps().filter(|&other| other != at).any(is_shown).then(|| name.clone())
}

/// A transcript is its own record of the past. Its other results still come, and its last one that does not has become
/// what the report asks for: an error, or the same as that of its twin.
pub fn transcript_cured(evidence: &Evidence) -> Option<Pinned> {
    let owner = |quote: &Quote| {
        let is_result = quote.shape == Shape::Pasted && quote.error.is_none() && matches!(quote.tie, Tie::Statement(_));
        evidence.steps().find(|&at| is_result && evidence.is_tied(quote, at) && evidence.effect(at).ran)
    };
    let changed: Vec<(&Quote, At)> =
        evidence.leftovers().into_iter().map(|quote| Some((quote, owner(quote)?))).collect::<Option<_>>()?;
    let &(wrong, at) = changed.last()?;
    let (statement, effect) = (evidence.statement(at), evidence.effect(at));
    let controls = || evidence.sightings.iter().filter(|one| one.at.0 == at.0 && one.at != at);
    let is_still_wrong = controls().any(|one| evidence.quotes[one.quote].cue == Cue::Wrong);
    if is_still_wrong || !statement.uses_project || effect.obstacle.is_some() || !could_clear(evidence, at) {
        return None;
    }
    let claim = WrongOutput { actual: Some(wrong.text.clone()), ..WrongOutput::default() };
    let claim = match effect.failures.first() {
        Some(failure) => {
            let shown = error_shown_beside(evidence, at).filter(|_| wrong.cue == Cue::Wrong).map(|name| vec![name]);
            // With no control, any fault in how the code was completed would pass for the wanted error.
            let asked = evidence.stance.wants_error.clone().filter(|_| controls().next().is_some());
            Some(WrongOutput { wanted_errors: shown.or(asked), ..claim })
                .filter(|claim| changed.len() == 1 && claim.asks_for(failure))?
        }
        None => {
            let new = effect.results.first()?.text.trim_end();
            let is_twin = |one: &Sighting| {
                are_alike(evidence.statement(one.at).code(), statement.code()) && same_value(new, &one.text)
            };
            let agrees = evidence.stance.wants_agreement && controls().any(is_twin);
            agrees.then(|| WrongOutput { expected: Some(new.into()), ..claim })?
        }
    };
    Some(pin(evidence, &[(at, None)], true, |cells| {
        Claim::WrongOutput(WrongOutput { cell: cells.last().copied(), ..claim })
    }))
}

/// The command that crashed now ends in order, with a message that the report gives as the one that it wants.
pub fn crash_became_refusal(evidence: &Evidence) -> Option<Pinned> {
    let [quote] = evidence.leftovers()[..] else { return None };
    let is_traced = |error: &&ClaimedFailure| error.project_frames().next().is_some();
    let error = quote.error.as_ref().filter(is_traced).filter(|_| is_complaint(evidence, quote))?;
    let is_wanted = |message: &String| {
        message.split_whitespace().count() >= TELLING_WORDS
            && evidence.quotes.iter().any(|right| right.cue == Cue::Wanted && holds_part(&right.text, message))
    };
    let is_command = |at: &At| evidence.hypothesis(*at).snippet.is_none() && evidence.statement(*at).uses_project;
    let [at] = evidence.steps().filter(is_command).collect::<Vec<_>>()[..] else { return None };
    let seen = evidence.observation(at, &evidence.effect(at).failures);
    let wanted_refusal = Some(messages_in(&seen.stdout).into_iter().find(is_wanted)?);
    let claim = Claim::Failure(ClaimedFailure { wanted_refusal, ..error.clone() });
    (judge(&claim, &seen).outcome == Outcome::Absent && could_clear(evidence, at))
        .then(|| pin(evidence, &[(at, None)], false, |_| claim))
}
