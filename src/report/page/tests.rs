use std::collections::HashMap;

use regex::Regex;
use serde_json::json;

use super::{page, sweep_page};
use crate::report::fix::Fix;
use crate::report::history::{Bisect, BisectEnding, Release, Sought, TriedCommit, Waypoint};
use crate::report::issue::{IssueFacts, ReportedResults};
use crate::report::sweep::{Row, Sweep};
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
        pull_request: Some(7),
        first_release: Some(Release { name: text.into(), released_at: text.into() }),
        dependency: None,
        subject: Some(text.into()),
        from: None,
        tried: vec![tried("a", Absent), tried("b", Different), tried("c", Matched)],
    });
    let stop = |tried: &TriedCommit| {
        let (commit, [day, subject]) = (tried.commit.clone(), [text; 2].map(String::from));
        Waypoint { commit, release: Some(text.into()), day, subject, tried: Some(tried.clone()) }
    };
    report.history = report.bisect.as_ref().unwrap().tried.iter().map(stop).collect();
    let (url, reported_at) = (Some(format!("https://example.com/{text}")), Some("2026-01-01T00:00:00Z".into()));
    report.project.remote = Some(format!("https://example.com/o/{text}"));
    report.issue =
        Some(IssueFacts { title: text.into(), url, number: Some(3), author: Some(text.into()), reported_at });
    report.reported = Some(ReportedResults { actual: Some(text.replace(' ', "")), expected: None });
    report.failure.as_mut().unwrap().failure.frames[0].file = text.into();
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

const HOSTILE: &str = "</pre></title>\"'><script>a()</script><img src=//a.example> &lt;\u{202e}\u{1b}\0";

/// With each link as its scheme and host alone.
fn tags_of(page: &str) -> Vec<String> {
    assert!(!page.contains(['\u{202e}', '\u{1b}', '\0']));
    let (tag, link) = (Regex::new("<[^>]*>").unwrap(), Regex::new(r#"href="(https://example.com|\.)/[^"]*""#).unwrap());
    tag.find_iter(page).map(|tag| link.replace(tag.as_str(), "$1").into()).collect()
}

#[test]
fn hostile_text_adds_no_markup_and_the_page_loads_nothing() {
    let tags = |text: &str| {
        let mut report = full_report(text);
        report.problem = Some(Problem { output: Some(text.into()), ..Problem::new(text, text) });
        tags_of(&page_with(&report, text, |_| text.into()))
    };
    let plain = tags("text");
    assert_eq!(tags(HOSTILE), plain);
    assert!(plain.iter().all(|tag| !["script", "src=", "href=", "<link"].iter().any(|live| tag.contains(live))));
    let styles = [include_str!("page.css"), include_str!("sweep.css")].concat();
    assert!(!["url(", "@import"].iter().any(|live| styles.contains(live)));
}

fn full_sweep(text: &str) -> Sweep {
    let row =
        Row::new(text, Some(&format!("https://example.com/o/r/issues/1?{text}")), text).with_result(&full_report(text));
    let [bundle, left_open, duplicate_of] = [text; 3].map(|text| Some(text.to_owned()));
    let rows = vec![Row { bundle, left_open, duplicate_of, ..row }, Row::new("a.md", None, "").withheld()];
    Sweep {
        project: text.into(),
        label: Some(text.into()),
        notes: vec![text.into()],
        reports: rows,
        ..Sweep::default()
    }
}

#[test]
fn a_sweeps_page_has_a_row_for_each_report_and_hostile_text_adds_no_markup() {
    let page = sweep_page(&full_sweep("text"));
    assert_eq!(tags_of(&sweep_page(&full_sweep(HOSTILE))), tags_of(&page));
    insta::assert_snapshot!(&page[page.find("<body>").unwrap()..page.find("<script>").unwrap()]);
}

#[test]
fn a_thousand_loud_attempts_make_a_small_page_that_shows_the_rare_one() {
    let outcomes = [[Absent; 999].as_slice(), &[Matched]].concat();
    let output = |number| format!("start {number}\n{}end {number}.", "noise\n".repeat(1000));
    let page = page_with(&samples::report(Status::Flaky, &outcomes), &"+line\n".repeat(100_000), output);
    assert!(page.len() < 250_000, "{}", page.len());
    assert!(["start 1000\n", "end 1000.", "did not fit on this page"].iter().all(|text| page.contains(text)));
}
