//! Reworded reports against recorded probes: the accuracy test that needs no Docker.

use std::fmt::Write;

use super::*;
use crate::issue::{self, IssueText};
use crate::language::{self, MemoryFiles};

const SNIPPET: &str = "```python\nimport shop\nprint(shop.slug(\"A  B\"))\n```";

struct Recorded {
    name: String,
    outcomes: String,
    text: IssueText,
    buggy: Vec<Probe>,
    fixed: Vec<Probe>,
}

fn cases() -> Vec<Recorded> {
    let texts: Vec<&str> = include_str!("cases.txt").split("\n=== ").skip(1).collect();
    let recordings: Vec<&str> = include_str!("probes.jsonl").lines().collect();
    assert_eq!(texts.len(), recordings.len(), "run record.py");
    let case = |(text, line): (&str, &str)| {
        let (head, body) = text.split_once('\n').unwrap();
        let (name, buggy, fixed): (String, _, _) = serde_json::from_str(line).unwrap();
        let outcomes = head.strip_prefix(&format!("{name}: ")).expect("run record.py").into();
        Recorded {
            name,
            outcomes,
            text: IssueText { body: body.replace("SNIPPET", SNIPPET), ..IssueText::default() },
            buggy,
            fixed,
        }
    };
    texts.into_iter().zip(recordings).map(case).collect()
}

fn read(text: &IssueText) -> Reading {
    let files =
        MemoryFiles::new(&[("shop.py", include_str!("shop.py")), ("pyproject.toml", "[project]\nname = \"shop\"\n")]);
    issue::read(text, &files, &language::detect(&files))
}

fn past(probes: &[Probe], only_checks: bool) -> Past {
    Past { name: "that day".into(), probes: probes.to_vec(), is_by_date: true, only_checks }
}

fn outcome(case: &Recorded, is_dated: bool) -> String {
    let reading = read(&case.text);
    let [before, after] = [&case.buggy, &case.fixed].map(|here| {
        let earlier = is_dated.then(|| past(&case.buggy, false)).into_iter().collect();
        Probes { here: here.clone(), earlier }.weigh(&reading).outlook()
    });
    match (before, after) {
        _ if before == Status::NotReproduced || after.shows_bug() => format!("FALSE ({before:?}, {after:?})"),
        (Status::Reproduced, Status::NotReproduced) => "cleared".into(),
        (Status::Reproduced, _) => "caught".into(),
        (_, Status::NotReproduced) => "only cleared".into(),
        _ => "open".into(),
    }
}

#[test]
fn each_report_gets_its_verdicts_and_none_is_false() {
    let wrong = |case: &Recorded| {
        let found = format!("{}, {}", outcome(case, false), outcome(case, true));
        (found != case.outcomes).then(|| format!("{}: {found}", case.name))
    };
    assert_eq!(cases().iter().filter_map(wrong).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn each_report_gets_its_claim_or_its_question() {
    let mut all = String::new();
    for case in cases() {
        let probes = Probes { here: case.buggy.clone(), earlier: vec![past(&case.buggy, false)] };
        writeln!(all, "=== {}", case.name).unwrap();
        match probes.weigh(&read(&case.text)) {
            Grounding::Seen(Complaint { pinned, basis, .. }) => {
                let cells: Vec<String> = pinned.snippet.unwrap().cells.into_iter().map(|cell| cell.code).collect();
                writeln!(all, "{basis:?}: {cells:?} {:?}\n{}", pinned.repairs, pinned.claim.describe()).unwrap();
            }
            Grounding::Unsettled(doubt) => writeln!(all, "{}\n{}", doubt.reason, doubt.question.unwrap()).unwrap(),
            other => panic!("{}: {other:?}", case.name),
        }
    }
    insta::assert_snapshot!(all);
}

fn named(name: &str) -> Recorded {
    cases().into_iter().find(|case| case.name == name).unwrap()
}

#[test]
fn a_day_whose_branch_and_release_disagree_says_nothing() {
    let case = named("other-lib-first");
    let probes = Probes { here: case.fixed.clone(), earlier: vec![past(&case.fixed, false), past(&case.buggy, true)] };
    assert_eq!(probes.weigh(&read(&case.text)).outlook(), Status::Inconclusive);
}

#[test]
fn history_never_overrules_a_mark() {
    let case = named("table");
    let probes = Probes { here: case.fixed.clone(), earlier: vec![past(&case.fixed, false)] };
    assert_eq!(probes.weigh(&read(&case.text)).outlook(), Status::NotReproduced);
}

#[test]
fn a_maintainer_settles_what_the_text_leaves_open() {
    let case = named("other-lib-first");
    let reading = read(&IssueText { actual: Some("a--b".into()), expected: Some("a-b".into()), ..case.text });
    assert!(matches!(ground(&reading, &case.buggy), Grounding::Seen(Complaint { basis: Basis::Maintainer, .. })));
    assert_eq!(ground(&reading, &case.fixed).outlook(), Status::NotReproduced);
}

#[test]
fn an_error_that_stays_is_no_complaint_beside_a_result_that_changed() {
    let [error, result] = ["two errors and no word on either", "an error that should come"].map(named);
    let body =
        error.text.body.split(">>> shop.mean([])").next().unwrap().to_owned() + ">>> shop.discount(150)\n-0.5\n```";
    let reading = read(&IssueText { body, ..IssueText::default() });
    let joined = |last: &Probe| {
        vec![Probe { steps: vec![error.buggy[0].steps[0].clone(), last.steps[0].clone()], repairs: Vec::new() }]
    };
    let probes = Probes { here: joined(&result.fixed[0]), earlier: vec![past(&joined(&result.buggy[0]), false)] };
    assert_eq!(ground(&reading, &probes.earlier[0].probes).outlook(), Status::Reproduced);
    assert_eq!(probes.weigh(&reading).outlook(), Status::Inconclusive);
}

#[test]
fn an_assertion_that_shows_no_value_does_not_stand_for_a_pasted_result() {
    let case = named("a failing assertion");
    let body = format!("{}\n\nIt gives:\n```\n{{'free': 'maybe'}}\n```", case.text.body);
    assert_eq!(ground(&read(&IssueText { body, ..case.text }), &case.buggy).outlook(), Status::Inconclusive);
}

#[test]
fn an_assertion_that_the_report_says_gives_a_wrong_result_shows_absence_by_passing() {
    let case = named("a failing assertion");
    let code = case.text.body.split("```").nth(1).unwrap();
    let outlook = |words: &str| {
        let body = format!("# Free things\n```{code}```\n{words}");
        ground(&read(&IssueText { body, ..IssueText::default() }), &case.fixed).outlook()
    };
    assert_eq!(outlook("The assertion gets `Verdict(0)` instead."), Status::NotReproduced);
    assert_ne!(outlook("My application gets `Verdict(0)` instead."), Status::NotReproduced);
}
