use pulldown_cmark::{Event, Options, Parser, Tag};

use super::samples::report;
use super::*;
use crate::verdict::Outcome::{Absent, Different, Matched};
use crate::verdict::Status;

#[test]
fn a_reproduced_bug() {
    insta::assert_snapshot!(document(&report(Status::Reproduced, &[Matched; 3])));
}

#[test]
fn a_failed_set_up() {
    let mut report = report(Status::SetupFailure, &[]);
    let problem = Problem::new("Set-up failed: `make` exited 2.", "Mend the command.");
    report.problem = Some(Problem { output: Some("make: *** No targets.".into()), ..problem });
    report.questions.push("Which version do you use?".into());
    insta::assert_snapshot!(document(&report));
}

#[test]
fn each_status_has_a_summary() {
    let flaky = [[Matched; 3].as_slice(), &[Absent; 7]].concat();
    let summaries = Status::ALL.map(|status| {
        let outcomes: &[_] = match status {
            Status::Reproduced => &[Matched],
            Status::Flaky => &flaky,
            Status::NotReproduced => &[Absent; 3],
            _ => &[Different; 3],
        };
        format!("{}: {}", status.name(), report(status, outcomes).summary())
    });
    insta::assert_snapshot!(summaries.join("\n"));
}

#[test]
fn hostile_text_adds_no_markup() {
    let hostile = "````\n# h <b>x</b> [l](u) ![i](u) *e* | @team #12 https://a.example \u{1b}[2J\r```";
    let (plain, mut attacked) = (report(Status::Reproduced, &[Matched]), report(Status::Reproduced, &[Matched]));
    (attacked.claim, attacked.rule) = (Some(hostile.into()), Some(hostile.into()));
    attacked.project.name = hostile.into();
    attacked.attempts[0].logs = hostile.into();
    attacked.reproducer.as_mut().unwrap().source = hostile.into();
    let markup = |report: &Report| -> Vec<String> {
        let text = document(report);
        let events = Parser::new_ext(&text, Options::all()).filter_map(|event| match event {
            Event::Start(Tag::CodeBlock(_)) => Some("block".into()),
            Event::Text(_) | Event::Code(_) => None,
            other => Some(format!("{other:?}")),
        });
        events.collect()
    };
    assert_eq!(markup(&attacked), markup(&plain));
    let prose = markdown::text(hostile);
    assert!(["@team", "#12", "://", "\u{1b}"].iter().all(|live| !prose.contains(live)), "{prose}");
}
