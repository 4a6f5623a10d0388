use std::collections::HashMap;

use regex::Regex;
use serde_json::json;

use super::page;
use crate::report::fix::Fix;
use crate::report::history::{Bisect, BisectEnding, Sought, TriedCommit};
use crate::report::{Problem, Report, samples};
use crate::verdict::Outcome::{self, Absent, Different, Matched};
use crate::verdict::Status;

/// The page of a bundle in which attempt `n` printed `output(n)`.
fn page_with(report: &Report, diff: &str, output: impl Fn(usize) -> String) -> String {
    let (mut files, mut lines) = (HashMap::from([("fix.diff".to_owned(), diff.to_owned())]), String::new());
    for number in 1..=report.attempts.len() {
        let (container, log) = (format!("attempt-{number}"), format!("logs/attempt-{number}/1.stderr.log"));
        let line = json!({"container": container, "command": "make", "exit_code": 1, "stdout": "", "stderr": log});
        lines += &format!("{line}\n");
        files.insert(log, output(number));
    }
    files.insert("commands.jsonl".into(), lines);
    page(report, &|path| files.get(path).cloned())
}

/// A report with every kind of block, in which each stranger's text is `text`.
fn full_report(text: &str) -> Report {
    let mut report = samples::report(Status::Flaky, &[Matched, Absent, Different, Absent]);
    let tried = |digit: &str, outcome: Outcome| TriedCommit {
        commit: digit.repeat(40),
        outcome,
        matched: usize::from(outcome == Matched),
        attempts: 4,
        reason: None,
    };
    report.bisect = Some(Bisect {
        first_bad: Some("c".repeat(40)),
        fixed_by: None,
        candidates: Vec::new(),
        confidence: 0.99,
        sought: Sought::Cause,
        ending: BisectEnding::Found,
        dependency: None,
        subject: Some(text.into()),
        from: None,
        tried: vec![tried("a", Absent), tried("b", Different), tried("c", Matched)],
    });
    report.fix = Some(Fix { before: report.attempts.clone(), reason: text.into(), ..Fix::new(text.into(), None) });
    (report.claim, report.rule, report.notes) = (Some(text.into()), Some(text.into()), vec![text.into()]);
    (report.project.name, report.questions) = (text.into(), vec![text.into()]);
    report.attempts[0].seeds.insert("PYTHONHASHSEED".into(), "17".into());
    report.attempts[0].fingerprint = Some(text.into());
    report.reproducer.as_mut().unwrap().source = text.into();
    report
}

#[test]
fn a_page_with_every_part() {
    let diff = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n kept\n--- old\n+new\n";
    let page = page_with(&full_report("text"), diff, |_| "\u{1b}[31mKeyError\u{1b}[0m\r\n".into());
    insta::assert_snapshot!(page.split_once("</head>").unwrap().1);
}

#[test]
fn hostile_text_adds_no_markup_and_the_page_loads_nothing() {
    let tags = |text: &str| {
        let mut report = full_report(text);
        report.problem = Some(Problem { output: Some(text.into()), ..Problem::new(text, text) });
        let page = page_with(&report, text, |_| text.into());
        assert!(!page.contains(['\u{202e}', '\u{1b}', '\0']));
        let tag = Regex::new("<[^>]*>").unwrap();
        tag.find_iter(&page).map(|tag| tag.as_str().to_owned()).collect::<Vec<_>>()
    };
    let plain = tags("text");
    assert_eq!(tags("</pre></title>\"'><script>a()</script><img src=//a.example> &lt;\u{202e}\u{1b}\0"), plain);
    assert!(plain.iter().all(|tag| !["script", "src=", "href=", "<link"].iter().any(|live| tag.contains(live))));
    assert!(!["url(", "@import"].iter().any(|live| include_str!("page.css").contains(live)));
}

#[test]
fn a_thousand_loud_attempts_make_a_small_page_that_shows_the_rare_one() {
    let outcomes = [[Absent; 999].as_slice(), &[Matched]].concat();
    let output = |number| format!("start {number}\n{}end {number}.", "noise\n".repeat(1000));
    let page = page_with(&samples::report(Status::Flaky, &outcomes), &"+line\n".repeat(100_000), output);
    assert!(page.len() < 250_000, "{}", page.len());
    assert!(["start 1000\n", "end 1000.", "did not fit on this page"].iter().all(|text| page.contains(text)));
}
