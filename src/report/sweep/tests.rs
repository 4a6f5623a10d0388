use super::*;
use crate::report::history::{Bisect, BisectEnding, ReportedVersion, Sought};
use crate::report::samples;
use crate::verdict::Outcome::{Absent, Different, Matched};
use crate::verdict::{Failure, Outcome};

fn issue(number: u64, title: &str) -> Row {
    Row::new(&number.to_string(), Some(&format!("https://github.com/o/shop/issues/{number}")), title)
}

fn ran(number: u64, status: Status, outcomes: &[Outcome]) -> Row {
    let row = issue(number, "The cart fails").with_result(&samples::report(status, outcomes));
    Row { bundle: Some(format!("bundles/{number}")), ..row }
}

fn fixed(number: u64) -> Row {
    let mut report = samples::report(Status::AlreadyFixed, &[Absent; 3]);
    let failure = samples::report(Status::Reproduced, &[Matched]).failure;
    report.reported_version = Some(ReportedVersion { failure, ..ReportedVersion::default() });
    report.bisect = Some(Bisect {
        first_bad: None,
        fixed_by: Some("c4".repeat(20)),
        candidates: Vec::new(),
        confidence: 0.99,
        sought: Sought::Fix,
        ending: BisectEnding::Found,
        pull_request: None,
        first_release: None,
        dependency: None,
        subject: Some("Give an empty cart a total".into()),
        from: None,
        tried: Vec::new(),
    });
    issue(number, "No total").with_result(&report)
}

fn sweep(shard: Option<&str>, reports: Vec<Row>) -> Sweep {
    let (project, label, revision) = ("o/shop".into(), Some("bug".into()), Some("5f".repeat(20)));
    let shard = shard.map(|shard| shard.parse().unwrap());
    let mut sweep = Sweep { project, label, revision, shard, reports, ..Sweep::default() };
    sweep.arrange();
    sweep
}

#[test]
fn the_table_has_a_part_for_each_answer_and_keeps_text_text() {
    let mut vague = samples::report(Status::InsufficientInformation, &[]);
    vague.questions = vec!["Which version is it?".into(), "What did you run?".into()];
    let rows = vec![
        Row { skipped: true, ..ran(10, Status::Flaky, &[Matched, Absent]) },
        ran(2, Status::Reproduced, &[Matched; 3]),
        fixed(3),
        issue(4, "a | b <img src=x> @team #1\n[x](y)").with_result(&vague),
        ran(5, Status::NotReproduced, &[Absent; 3]),
        ran(6, Status::Inconclusive, &[Different; 3]),
        issue(7, "Slow").with_problem(Status::InfrastructureFailure, "GitHub failed | twice."),
        ran(8, Status::Reproduced, &[Matched; 3]).withheld(),
    ];
    insta::assert_snapshot!(Sweep { pending: vec!["11".into()], ..sweep(None, rows) }.markdown(true));
}

#[test]
fn only_the_reported_failure_makes_a_duplicate() {
    let hang = |number| {
        let mut report = samples::report(Status::Reproduced, &[Matched]);
        report.failure = Some(Failure::new(FailureKind::Timeout, None, "").into());
        issue(number, "It hangs").with_result(&report)
    };
    let seen = |number| ran(number, Status::Reproduced, &[Matched]);
    let other = ran(3, Status::Inconclusive, &[Different]);
    let all = sweep(None, vec![seen(10), seen(9), other, hang(4), hang(5), fixed(6), fixed(7), seen(8).withheld()]);
    assert_eq!(all.duplicates, [["6", "7"], ["9", "10"]]);
    assert_eq!(all.reports.last().unwrap().duplicate_of.as_deref(), Some("9"));
}

#[test]
fn reports_of_one_bug_are_grouped_although_their_messages_or_their_versions_differ() {
    let failing = |number, message: &str, line, mut report: Report| {
        let mut failure = samples::report(Status::Reproduced, &[Matched]).failure.unwrap().failure;
        (failure.message, failure.frames[0].line) = (message.into(), Some(line));
        *report.reported_version.as_mut().map_or(&mut report.failure, |older| &mut older.failure) =
            Some(failure.into());
        issue(number, "It fails").with_result(&report)
    };
    let here = |number, message, line| failing(number, message, line, samples::report(Status::Reproduced, &[Matched]));
    let gone = |number, message, line| failing(number, message, line, samples::fixed());
    let rows =
        vec![here(1, "'tea'", 12), here(2, "'milk'", 12), here(3, "'jam'", 40), gone(4, "'a'", 12), gone(5, "'b'", 9)];
    assert_eq!(sweep(None, rows).duplicates, [["1", "2"], ["4", "5"]]);

    let printing = |number, output| {
        let mut report = samples::fixed();
        let wrong = Failure::new(FailureKind::OutputMismatch, None, output);
        report.reported_version.as_mut().unwrap().failure = Some(wrong.into());
        issue(number, "It prints a comma").with_result(&report)
    };
    let all = sweep(None, vec![printing(1, "[,a]"), gone(2, "'a'", 12), printing(3, "[b,,]")]);
    assert!(all.markdown(true).ends_with("issues/3) share `c4c4c4c4c4c4`\n") && all.duplicates == [["1", "3"]]);
}

#[test]
fn every_report_is_in_one_shard_and_running_numbers_take_turns() {
    for count in [1, 2, 3, 10, 256] {
        for ids in [["7", "8", "9"], ["bug-1.md", "bug-2.md", "bug-3.md"], ["a/é.md", "b/é.md", "c/é.md"]] {
            let shards_of = |id| (1..=count).filter(|&index| Shard { index, count }.holds(id)).collect::<Vec<_>>();
            let shards = ids.map(shards_of);
            assert!(shards.iter().all(|shards| shards.len() == 1), "{ids:?} in {count}");
            assert!(count == 1 || (shards[0] != shards[1] && shards[1] != shards[2]), "{ids:?} in {count}");
        }
    }
    assert_eq!(" 2 / 4 ".parse(), Ok(Shard { index: 2, count: 4 }));
    for bad in ["0/2", "3/2", "1/0", "1", "1/257", "-1/2", "a/b", "1/2/3", ""] {
        assert!(bad.parse::<Shard>().is_err(), "{bad}");
    }
}

#[test]
fn a_merge_finds_duplicates_across_shards_and_says_what_it_lacks() {
    let seen = |number| ran(number, Status::Reproduced, &[Matched]);
    let stale = Sweep { revision: None, ..sweep(Some("1/3"), vec![seen(7)]) };
    let first = Sweep { started_at: "2026".into(), ..sweep(Some("1/3"), vec![seen(4)]) };
    let third = sweep(Some("3/3"), vec![seen(3)]);
    let all = Sweep::merge(vec![first.clone(), stale, third.clone()]).unwrap();
    assert_eq!((&all.duplicates[0], &all.missing_shards), (&vec!["3".into(), "4".into()], &vec![2]));
    assert!(!all.is_complete() && all.reports.len() == 2);

    let differs = |other| Sweep::merge(vec![first.clone(), other]).unwrap_err().to_string();
    assert!(differs(Sweep { revision: None, ..third }).contains("revision"));
    assert!(differs(sweep(Some("1/2"), Vec::new())).contains("number (2 and 3)"));
    assert_eq!(Sweep::merge(vec![all]), Err(MergeError::Nothing));
}
