//! Complaints of an error, a hang or a failing assertion.

use super::Complaint;
use super::evidence::{At, Evidence, Raised};
use super::freeze::{Pinned, pin};
use crate::issue::{Cue, Quote, Setting, Shape, Statement, Tie, has_assertion, is_raised_by};
use crate::language::{Latent, PieceKind};
use crate::verdict::{Basis, Claim, ClaimedFailure, FailureKind};

fn complaint(pinned: Pinned, basis: Basis) -> Complaint {
    Complaint { pinned, basis, is_here: true, sightings: Vec::new() }
}

fn is_offered(evidence: &Evidence, at: At) -> bool {
    let statement = evidence.statement(at);
    statement.is_suspect() && statement.uses_project && statement.setting != Setting::Peek
}

/// An error that the report asks for, or that other input rightly gets, is no complaint.
pub fn is_complaint(evidence: &Evidence, quote: &Quote) -> bool {
    let Some(error) = quote.error.as_ref().filter(|_| quote.is_suspect()) else { return false };
    let name = error.type_name.as_deref().and_then(|name| name.rsplit('.').next());
    let is_asked_for = evidence.stance.wants_error.as_ref().is_some_and(|types| match types.is_empty() {
        true => !evidence.stance.is_about_error || quote.shape == Shape::Named,
        false => types.iter().any(|wanted| wanted.rsplit('.').next() == name),
    });
    let is_marked = quote.shape == Shape::Maintainers || (quote.cue == Cue::Wrong && quote.shape == Shape::Pasted);
    name != Some("KeyboardInterrupt") && (is_marked || !is_asked_for)
}

pub fn seen(evidence: &Evidence) -> Option<Complaint> {
    let is_meant = |one: &&Raised| {
        let quote = &evidence.quotes[one.quote];
        is_complaint(evidence, quote)
            && (evidence.statement(one.at).is_suspect()
                || quote.shape != Shape::Named && evidence.statement(one.at).cue == Cue::Wanted)
    };
    let rank = |one: &&Raised| {
        let (quote, statement) = (&evidence.quotes[one.quote], evidence.statement(one.at));
        let is_near = evidence.is_tied(quote, one.at) || quote.tie == Tie::Below(statement.block);
        std::cmp::Reverse((
            quote.cue == Cue::Wrong,
            quote.shape != Shape::Named,
            is_near,
            statement.is_in_block(),
            one.cell.is_none(),
        ))
    };
    let raised = evidence.raised.iter().filter(is_meant).min_by_key(rank)?;
    let (quote, block) = (&evidence.quotes[raised.quote], evidence.statement(raised.at).block);
    // What came may be a control's error, shown beside a complaint that did not come.
    let opposes = |other: &&Quote| {
        let is_of_other_code = match other.tie {
            Tie::Statement(_) | Tie::Run(_) => {
                evidence.steps().any(|at| evidence.is_tied(other, at) && evidence.statement(at).is_in_block())
            }
            Tie::Below(spot) => spot != block && evidence.steps().any(|at| evidence.statement(at).block == spot),
            Tie::Loose => false,
        };
        match other.error {
            Some(_) => {
                is_of_other_code
                    && other.shape == Shape::Pasted
                    && is_complaint(evidence, other)
                    && !evidence.is_witnessed
            }
            None => {
                !evidence.stance.is_about_error
                    && (other.cue == Cue::Wrong || is_of_other_code && other.shape == Shape::Pasted)
            }
        }
    };
    let basis = match (quote.shape, quote.cue) {
        (Shape::Maintainers, _) => Basis::Maintainer,
        (_, Cue::Wrong) => Basis::Mark,
        _ => Basis::Error,
    };
    let is_opposed = evidence
        .leftovers()
        .iter()
        .filter(|other| basis == Basis::Error || other.cue == Cue::Wrong && other.error.is_some())
        .any(opposes);
    // A mere mention of an error, or one with no mark, yields to a result that is marked as the wrong one.
    let is_outweighed = !evidence.stance.is_about_error
        && evidence.sightings.iter().any(|one| {
            let result = &evidence.quotes[one.quote];
            let is_beside =
                basis == Basis::Error && result.error.is_none() && result.shape == Shape::Pasted && one.at != raised.at;
            result.cue == Cue::Wrong && (quote.shape == Shape::Named || is_beside)
        });
    let claim = Claim::Failure(raised.claimed.clone());
    (!is_opposed && !is_outweighed)
        .then(|| complaint(pin(evidence, &[(raised.at, raised.cell.clone())], false, |_| claim), basis))
}

pub fn hang(evidence: &Evidence) -> Option<Complaint> {
    let hangs = |&at: &At| {
        is_offered(evidence, at)
            && evidence.statement(at).piece.kind != PieceKind::Import
            && evidence.shows(&Claim::Hang, at, &evidence.effect(at).failures)
    };
    let at = evidence.steps().filter(|_| evidence.stance.hangs).find(hangs)?;
    Some(complaint(pin(evidence, &[(at, None)], false, |_| Claim::Hang), Basis::Hang))
}

/// The reporter's assertions say what is right, unless the report says that they pass.
fn assertion_claim(evidence: &Evidence, at: At) -> Option<Claim> {
    let failure = ClaimedFailure {
        kind: Some(FailureKind::AssertionMismatch),
        may_surface_in_reproducer: true,
        ..ClaimedFailure::default()
    };
    let code = evidence.statement(at).code();
    let is_reporters =
        has_assertion(code) && evidence.hypothesis(at).snippet.is_some() && !is_raised_by(&failure, code);
    let shows_another =
        evidence.leftovers().iter().any(|quote| quote.shape == Shape::Pasted && is_complaint(evidence, quote));
    (is_reporters && is_offered(evidence, at) && !evidence.stance.assertions_pass && !shows_another)
        .then_some(Claim::Failure(failure))
}

pub fn assertion(evidence: &Evidence) -> Option<Complaint> {
    evidence.steps().find_map(|at| {
        let claim = assertion_claim(evidence, at).filter(|_| !evidence.uses_stand_in(at))?;
        let fails = evidence.shows(&claim, at, &evidence.effect(at).failures);
        // An assertion that shows no value can fail for another result than the one that the report pastes.
        let is_mute = evidence.effect(at).failures.iter().all(|failure| failure.message.trim().is_empty());
        let is_unseen = |quote: &&Quote| quote.shape == Shape::Pasted && quote.error.is_none();
        (fails && !(is_mute && evidence.leftovers().iter().any(is_unseen)))
            .then(|| complaint(pin(evidence, &[(at, None)], false, |_| claim), Basis::Assertion))
    })
}

/// Whether a clean run of these statements could show that the bug is absent.
pub fn could_clear(evidence: &Evidence, at: At) -> bool {
    let (hypothesis, stance) = (evidence.hypothesis(at), evidence.stance);
    let run = hypothesis.statements.iter().filter(|one| one.is_in_block() || one.spot == evidence.statement(at).spot);
    let source: String =
        run.map(Statement::code).chain(hypothesis.files.iter().map(|file| file.text.as_str())).collect();
    let has_calls_of = |line: &String| pattern!(r"(\w+)\(").captures_iter(line).all(|call| source.contains(&call[1]));
    // Code that lacks the call in the trace, or the argument in the title, is a diagnostic or a sketch.
    hypothesis.lacks.is_none()
        && (stance.traced_lines.is_empty() || stance.traced_lines.iter().any(has_calls_of))
        && stance.arguments.iter().all(|argument| source.contains(argument))
}

/// The code that the report says fails ran clean.
pub fn gone(evidence: &Evidence) -> Option<Pinned> {
    let leftovers = evidence.leftovers();
    let quote = leftovers
        .iter()
        .copied()
        .filter(|quote| is_complaint(evidence, quote))
        .min_by_key(|quote| quote.shape == Shape::Named);
    // A span of a sentence that does not compile says nothing of the block whose lines it borrowed.
    let is_failed_span = |at: At| {
        evidence.hypothesis(at).statements.iter().any(|statement| statement.setting == Setting::Prose)
            && evidence.probes[at.0].steps.iter().all(|step| !step.ran)
    };
    let offered: Vec<At> = evidence
        .steps()
        .filter(|&at| !is_failed_span(at))
        .filter(|&at| is_offered(evidence, at) && evidence.statement(at).piece.kind != PieceKind::Definition)
        .collect();
    let in_blocks: Vec<At> = offered.iter().copied().filter(|&at| evidence.statement(at).is_in_block()).collect();
    let is_owner =
        |quote: &Quote, at: At| evidence.is_tied(quote, at) || quote.tie == Tie::Below(evidence.statement(at).block);
    let owner = quote.and_then(|quote| offered.iter().copied().rfind(|&at| is_owner(quote, at)));
    let is_called =
        |at: &At| evidence.hypothesis(*at).snippet.is_none() || offered.len() == 1 && evidence.stance.is_about_error;
    let last = owner.or(in_blocks.last().copied()).or(offered.last().copied().filter(is_called))?;
    let claim = match quote.and_then(|quote| quote.error.clone()) {
        _ if evidence.stance.hangs && quote.is_none() => Claim::Hang,
        Some(error) => {
            let may_surface =
                evidence.hypothesis(last).snippet.is_some() && !is_raised_by(&error, &evidence.source(last.0));
            Claim::Failure(ClaimedFailure { may_surface_in_reproducer: may_surface, ..error })
        }
        None => {
            // An assertion that holds the wrong result describes the bug, and passes for as long as that is there.
            let is_asserted = |text: &str| in_blocks.iter().any(|&at| evidence.statement(at).code().contains(text));
            let is_unasserted = |one: &&Quote| one.cue == Cue::Wrong && !is_asserted(&one.text);
            let tells_of_failure =
                evidence.stance.fails || evidence.stance.is_about_assertions && leftovers.iter().any(is_unasserted);
            let says_so = |at: &&At| {
                tells_of_failure
                    || evidence.statement(**at).cue == Cue::Wrong
                    || evidence.statement(**at).code().to_lowercase().contains("test")
            };
            in_blocks.iter().filter(says_so).find_map(|&at| assertion_claim(evidence, at))?
        }
    };
    // A value that cannot be displayed fails in the reporter's shell, if not here.
    let is_warning =
        |latent: &Latent| latent.failure.type_name.as_deref().is_some_and(|name| name.ends_with("Warning"));
    let is_clean = |at: At| {
        let effect = evidence.effect(at);
        effect.latent.iter().all(is_warning) && (effect.ran_clean() || evidence.statement(at).setting == Setting::Peek)
    };
    let is_of_case =
        |at: &At| at.0 == last.0 && evidence.statement(*at).block == evidence.statement(last).block && at.1 <= last.1;
    let is_elsewhere = |at: &At| {
        owner.is_none() || evidence.effect(*at).failures.iter().any(|failure| failure.project_frames().next().is_some())
    };
    let all_clean =
        evidence.steps().filter(is_of_case).chain(in_blocks.iter().copied().filter(is_elsewhere)).all(is_clean);
    // A mention of an error is no complaint while a result that the report shows is unexplained, or is still there.
    let is_mention = quote.is_none_or(|quote| quote.shape == Shape::Named);
    let is_still_wrong = evidence.sightings.iter().any(|one| {
        evidence.quotes[one.quote].cue == Cue::Wrong
            || is_mention && evidence.quotes[one.quote].is_result && !evidence.stance.is_about_error
    });
    let has_other = leftovers.iter().any(|other| {
        other.error.is_none()
            && quote.is_some()
            && (is_mention && !evidence.stance.is_about_error
                || other.cue == Cue::Wrong && other.shape == Shape::Pasted)
    });
    let is_unexplained =
        quote.is_none() && leftovers.iter().any(|other| other.shape == Shape::Pasted && !evidence.stance.fails);
    let has_come = evidence.raised.iter().any(|one| is_complaint(evidence, &evidence.quotes[one.quote]));
    let is_sure = all_clean
        && could_clear(evidence, last)
        && !evidence.stance.is_a_request
        && !(is_still_wrong || has_other || is_unexplained || has_come);
    // What follows in its block belongs to the case, though it may not name the project.
    let is_later = |at: &At| {
        at.0 == last.0
            && evidence.statement(*at).block == evidence.statement(last).block
            && evidence.statement(*at).setting == Setting::Script
    };
    let end = evidence
        .steps()
        .rfind(is_later)
        .filter(|_| !quote.is_some_and(|quote| evidence.is_tied(quote, last)))
        .unwrap_or(last);
    (is_sure && is_clean(end)).then(|| pin(evidence, &[(end, None)], false, |_| claim))
}

/// The report names no error and shows no result that is left over, and its code fails in the project.
pub fn unnamed(evidence: &Evidence) -> Option<Pinned> {
    let fails = |&at: &At| {
        is_offered(evidence, at)
            && evidence.statement(at).is_in_block()
            && !evidence.uses_stand_in(at)
            && evidence.shows(&Claim::Unstated, at, &evidence.effect(at).failures)
    };
    let is_open = evidence.stance.wants_error.is_none()
        && evidence.leftovers().is_empty()
        && evidence.sightings.iter().all(|one| !evidence.quotes[one.quote].is_result);
    let at = evidence.steps().filter(|_| is_open && evidence.stance.objects).find(fails)?;
    Some(pin(evidence, &[(at, None)], false, |_| Claim::Unstated))
}
