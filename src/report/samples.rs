//! Reports for the tests of every form.

use super::grounding::{GroundingFacts, ProbedStatement};
use super::history::{Bisect, BisectEnding, Release, ReportedVersion, Sought, TriedCommit, VersionSource, Waypoint};
use super::issue::IssueFacts;
use super::*;
use crate::issue::Ledger;
use crate::verdict::{Basis, Failure, FailureKind, Frame, Origin, Outcome, Status};

/// A run of a Python snippet whose attempts had these outcomes.
pub fn report(status: Status, outcomes: &[Outcome]) -> Report {
    let mut failure = Failure::new(FailureKind::Exception, Some("KeyError"), "'total'");
    failure.frames.push(Frame {
        file: "src/shop/cart.py".into(),
        line: Some(12),
        function: None,
        origin: Origin::Project,
    });
    let observed = ObservedFailure { failure, fingerprint: "v1:0123456789abcdef".into() };
    let attempts = (1..).zip(outcomes).map(|(number, &outcome)| AttemptFacts {
        outcome,
        exit_code: i32::from(outcome != Outcome::Absent),
        fingerprint: (outcome != Outcome::Absent).then(|| observed.fingerprint.clone()),
        rule: "The type and the message are the reported ones.".into(),
        duration_ms: 240,
        logs: format!("logs/attempt-{number}"),
        patch: None,
        seeds: Default::default(),
    });
    let mut report = Report::new("20260102-030405-abcd".into(), "2026-01-02T03:04:05Z".into());
    report.conclude(status, attempts.collect());
    report.reproforge_version = "1.0.0".into();
    report.revision = Some("5f".repeat(20));
    report.project = ProjectFacts {
        name: "shop".into(),
        remote: None,
        folder: None,
        languages: vec!["python".into()],
        tools: vec!["pip".into()],
    };
    let (name, reason) = ("python:3.12-slim".into(), "the reporter runs Python 3.12".into());
    report.image = Some(ImageFacts { name, id: format!("sha256:{}", "ab".repeat(32)), digest: None, reason });
    report.ledger = Some(Ledger::default());
    report.claim = Some("KeyError: 'total'".into());
    report.rule = report.attempts.first().map(|attempt| attempt.rule.clone());
    report.failure = outcomes.iter().any(|&outcome| outcome != Outcome::Absent).then_some(observed);
    report.reproducer = Some(ReproducerFacts {
        origin: ReproducerOrigin::Report,
        place: "the code at lines 5 to 6".into(),
        language: Some("python".into()),
        source: "from shop import Cart\nCart().total()\n".into(),
        added_lines: vec!["from shop import Cart".into()],
        commands: vec!["python repro.py".into()],
        files: vec!["reproduction/repro.py".into()],
    });
    report
}

/// An issue's bug that an earlier run saw, and whose fix is proven and released.
pub fn fixed() -> Report {
    let mut fixed = report(Status::AlreadyFixed, &[Outcome::Absent; 10]);
    let stop = |id: &str, release: Option<&str>, day: &str, subject: &str, outcome: Option<Outcome>| {
        let matched = if outcome == Some(Outcome::Matched) { 10 } else { 0 };
        let tried =
            outcome.map(|outcome| TriedCommit { commit: id.repeat(20), outcome, matched, attempts: 10, reason: None });
        Waypoint {
            commit: id.repeat(20),
            release: release.map(Into::into),
            day: day.into(),
            subject: subject.into(),
            tried,
        }
    };
    fixed.history = vec![
        stop("a1", Some("v1.1.0"), "2025-10-01", "Release 1.1.0", Some(Outcome::Matched)),
        stop("c4", None, "2025-11-20", "Give an empty cart a total", Some(Outcome::Absent)),
        stop("d7", Some("v1.2.0"), "2025-12-01", "Release 1.2.0", None),
        stop("5f", None, "2026-01-01", "Round the tax", Some(Outcome::Absent)),
    ];
    fixed.project.remote = Some("https://github.com/o/shop.git".into());
    fixed.issue = Some(IssueFacts {
        title: "An empty cart has no total".into(),
        url: Some("https://github.com/o/shop/issues/12".into()),
        number: Some(12),
        author: Some("example-reporter".into()),
        reported_at: Some("2025-11-02T10:00:00Z".into()),
    });
    fixed.reported_version = Some(ReportedVersion {
        version: "a1a1a1a1a1a1".into(),
        source: VersionSource::Remembered,
        commit: Some("a1".repeat(20)),
        tried: fixed.history[0].tried.clone(),
        failure: report(Status::Reproduced, &[Outcome::Matched]).failure,
        confidence: Some(0.999),
        ..ReportedVersion::default()
    });
    fixed.bisect = Some(Bisect {
        first_bad: None,
        fixed_by: Some("c4".repeat(20)),
        dependency: None,
        candidates: Vec::new(),
        confidence: 0.999,
        sought: Sought::Fix,
        ending: BisectEnding::Found,
        subject: Some("Give an empty cart a total".into()),
        pull_request: Some(15),
        first_release: Some(Release { name: "v1.2.0".into(), released_at: "2025-12-01T00:00:00Z".into() }),
        from: None,
        tried: fixed.history.iter().filter_map(|stop| stop.tried.clone()).collect(),
    });
    fixed
}

/// A run whose code gave results, none of which could be taken for the complaint.
pub fn undecided() -> Report {
    let questions = vec!["Is 0 the wrong result, or the one that you expect?".into()];
    let blank = Report { claim: None, reproducer: None, ..report(Status::Inconclusive, &[]) };
    Report { grounding: Some(grounding(None)), questions, ..blank }
}

pub fn grounded() -> Report {
    Report { grounding: Some(grounding(Some(Basis::Error))), ..report(Status::Reproduced, &[Outcome::Matched]) }
}

fn grounding(basis: Option<Basis>) -> GroundingFacts {
    let probed = [
        ("cart = Cart(\n    [])", ""),
        ("cart.total()", "0"),
        ("print(cart.label)", "```\n<b>@team</b> #12\u{1b}[2J\n"),
    ];
    GroundingFacts {
        basis,
        reason: "The report quotes 0 and *None*, and does not say which of the two is wrong.".into(),
        repairs: vec!["Imported Cart from <shop>.".into(), "Took out the prompts.".into()],
        probed: probed.map(|(code, result)| ProbedStatement { code: code.into(), result: result.into() }).into(),
    }
}
