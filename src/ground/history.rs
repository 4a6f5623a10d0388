//! The reporter saw the wrong result, so it is what the code gave at their version, or on the day of the report.

use serde::{Deserialize, Serialize};

use super::claims::{is_message, pin_results};
use super::doubt::Doubt;
use super::errors::is_complaint;
use super::evidence::{Evidence, Raised, Sighting};
use super::implied::{error_shown_beside, implied_cure, put_right};
use super::results::rivals;
use super::{Complaint, Grounding, ground, weigh};
use crate::issue::{Cue, Post, Quote, Reading, Shape};
use crate::language::Probe;
use crate::verdict::{Basis, Claim, Outcome, are_one_sum, judge};

/// All of a run's probes, as `probes.json` keeps them.
#[derive(Default, Serialize, Deserialize)]
pub struct Probes {
    pub here: Vec<Probe>,
    pub earlier: Vec<Past>,
}

impl Probes {
    /// The grounding here, as the past revises it.
    pub fn weigh(&self, reading: &Reading) -> Grounding {
        let grounding = ground(reading, &self.here);
        grounding
            .wants_history()
            .then(|| with_history(reading, &self.here, &self.earlier))
            .flatten()
            .unwrap_or(grounding)
    }
}

/// The probes of another tree.
#[derive(Serialize, Deserialize)]
pub struct Past {
    /// Such as "version 1.2".
    pub name: String,
    pub probes: Vec<Probe>,
    /// It is the tree of the day of the report's body, and says nothing of a reply.
    pub is_by_date: bool,
    /// It cannot speak by itself, but it silences a tree that it disagrees with.
    pub only_checks: bool,
}

/// What would decide if these were the probes of the reporter's own code.
pub fn witnessed_basis(reading: &Reading, probes: &[Probe]) -> Option<Basis> {
    if let Grounding::Seen(complaint) = weigh(&Evidence::gather(reading, probes, true)) {
        Some(complaint.basis)
    } else {
        None
    }
}

/// What the past makes of a grounding that left a doubt. `None` if it says nothing.
pub fn with_history(reading: &Reading, here: &[Probe], pasts: &[Past]) -> Option<Grounding> {
    let seen = pasts.iter().filter_map(|past| {
        let evidence = Evidence::gather(reading, &past.probes, true);
        let Grounding::Seen(complaint) = weigh(&evidence) else { return None };
        let is_of_reply = complaint.sightings.iter().any(|one| evidence.quotes[one.quote].spot.post != Post::Body);
        (!(past.is_by_date && is_of_reply)).then_some((past, evidence, complaint))
    });
    let now = Evidence::gather(reading, here, false);
    let has_run = |at: (usize, usize)| now.steps().any(|step| step == at);
    let all: Vec<(&Past, Evidence, Complaint)> = seen.collect();
    let Some((past, then, complaint)) = all.iter().find(|(past, ..)| !past.only_checks) else {
        return contradicted(&now, pasts);
    };
    let quoted = |evidence: &Evidence, complaint: &Complaint| {
        complaint.sightings.iter().map(|one| evidence.quotes[one.quote].spot).collect::<Vec<_>>()
    };
    let agrees = |(_, other, theirs): &(&Past, Evidence, Complaint)| {
        let (ours, theirs) = (quoted(then, complaint), quoted(other, theirs));
        ours.is_empty() || theirs.is_empty() || ours.iter().any(|spot| theirs.contains(spot))
    };
    if !all.iter().all(agrees) || !complaint.sightings.iter().all(|one| has_run(one.at)) {
        return None;
    }
    let result = |one: &Sighting| {
        let form = then.form(one);
        here.get(one.at.0)?.steps.get(one.at.1)?.results.iter().find(|other| {
            other.channel == form.channel
                && (other.cell == form.cell || other.cell.is_none() && other.text == form.text)
        })
    };
    let is_same = |one: &&Sighting| {
        now.sightings.iter().any(|other| {
            other.at == one.at
                && now.quotes[other.quote].spot == then.quotes[one.quote].spot
                && (other.closeness >= one.closeness
                    || !now.stance.is_about_order && are_one_sum(&one.text, &other.text))
        })
    };
    let is_wanted = |one: &Sighting| {
        now.sightings.iter().any(|other| {
            other.at == one.at
                && now.quotes[other.quote].cue == Cue::Wanted
                && !then.sightings.iter().any(|old| old.at == one.at && old.quote == other.quote)
        })
    };
    let offered = then.sightings.iter().filter(|one| {
        one.at.0 != complaint.sightings.first().map_or(usize::MAX, |first| first.at.0)
            && then.quotes[one.quote].is_result
            && !complaint.sightings.is_empty()
    });
    let changed: Vec<&Sighting> =
        complaint.sightings.iter().chain(offered).filter(|one| !is_same(one) || is_wanted(one)).collect();
    // Of several errors, the one that is left may be the right one.
    let has_gone =
        |old: &Raised| is_complaint(then, &then.quotes[old.quote]) && !now.raised.iter().any(|new| new.at == old.at);
    let is_left = |new: &Raised| is_complaint(&now, &now.quotes[new.quote]);
    let has_changed = |left: &&Quote| then.sightings.iter().any(|old| then.quotes[old.quote].spot == left.spot);
    let is_beside_change = complaint.sightings.is_empty() && now.leftovers().iter().any(has_changed);
    if (is_beside_change || then.raised.iter().any(has_gone)) && now.raised.iter().any(is_left) {
        return Some(Grounding::Unsettled(Doubt::changed(&past.name)));
    }
    if changed.is_empty() {
        let is_still_raised = |old: &Raised| {
            let claim = Claim::Failure(old.claimed.clone());
            has_run(old.at)
                && is_complaint(then, &then.quotes[old.quote])
                && now.errors_of(old.at).any(|(failure, _)| now.shows(&claim, old.at, std::slice::from_ref(failure)))
        };
        let is_here = !complaint.sightings.is_empty()
            || now.raised.iter().any(is_left)
            || then.raised.iter().any(is_still_raised)
            || matches!(weigh(&now), Grounding::Seen(_));
        return Some(Grounding::Seen(Complaint { is_here, ..complaint.clone() }));
    }
    // The bug is absent only if the wanted result came.
    let cure = |one: &&Sighting| {
        let is_right = |other: &&Sighting| {
            let quote = &now.quotes[other.quote];
            let is_rival = || quote.cue != Cue::Wrong && rivals(then, one).iter().any(|rival| rival.spot == quote.spot);
            // What another version or runtime is shown to give, where the bug is not.
            let is_control = quote.cue == Cue::Fine
                && quote.shape == Shape::Pasted
                && quote.error.is_none()
                && then.sightings.iter().all(|old| then.quotes[old.quote].spot != quote.spot);
            other.at == one.at && (quote.cue == Cue::Wanted || is_control || is_rival())
        };
        let quoted = now.sightings.iter().find(is_right).map(|right| {
            [now.quotes[right.quote].text.clone(), result(one).map_or(&right.text, |form| &form.text).clone()]
        });
        quoted.or_else(|| put_right(then, one, result(one)?))
    };
    let shown_error = |one: &&Sighting| error_shown_beside(&now, one.at).filter(|_| complaint.basis == Basis::Mark);
    let wanted_errors = reading.stance.wants_error.clone().or_else(|| changed.iter().map(shown_error).collect());
    let fails_as_wanted = changed.iter().all(|one| wanted_errors.is_some() && !now.effect(one.at).failures.is_empty());
    let cures: Option<Vec<[String; 2]>> = changed.iter().map(cure).collect();
    let implied =
        changed.last().and_then(|last| Some((*last, implied_cure(then, &now, complaint, last, result(last)?)?)));
    let (changed, cures) = match implied.filter(|_| cures.is_none()) {
        Some((last, right)) => (vec![last], Some(vec![[right.clone(), right]])),
        None => (changed, cures),
    };
    let has_gone = |one: &&Sighting| {
        let seen = now.observation(one.at, &now.effect(one.at).failures);
        is_message(then, one)
            && now.effect(one.at).ran
            && judge(&complaint.pinned.claim, &seen).outcome == Outcome::Absent
    };
    let is_quiet = changed.iter().all(has_gone);
    if cures.is_none() && !fails_as_wanted && !is_quiet {
        return Some(Grounding::Unsettled(Doubt::changed(&past.name)));
    }
    let sightings: Vec<Sighting> =
        changed.iter().filter(|one| one.at.0 == changed[0].at.0).map(|&one| one.clone()).collect();
    let mut pinned = pin_results(then, &sightings, cures.unwrap_or_default().concat());
    if let Claim::WrongOutput(output) = &mut pinned.claim {
        output.wanted_errors = wanted_errors;
    }
    Some(Grounding::Seen(Complaint { pinned, basis: Basis::History, is_here: false, sightings }))
}

/// Results that stand in a transcript, and that the reporter's own code did not give, are what they wanted to see.
fn contradicted(now: &Evidence, pasts: &[Past]) -> Option<Grounding> {
    let Grounding::Seen(complaint) = weigh(now) else { return None };
    let differs = |past: &Past| {
        let then = Evidence::gather(now.reading, &past.probes, true);
        let is_other = |one: &Sighting| {
            let is_quoted = then.sightings.iter().any(|old| old.at == one.at);
            !is_quoted && then.steps().any(|at| at == one.at && then.effect(at).ran)
        };
        complaint.sightings.iter().any(is_other)
    };
    let mut witnesses = pasts.iter().filter(|past| !past.only_checks).peekable();
    let name = witnesses.peek()?.name.clone();
    witnesses.all(differs).then(|| Grounding::Unsettled(Doubt::not_seen_then(&name)))
}
