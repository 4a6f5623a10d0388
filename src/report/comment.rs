//! The wording of the comments on an issue and on a pull request.

use super::history::{SHIPPING, short};
use super::markdown::{code, fence, text};
use super::next_step::{NextStep, Standing};
use super::{Report, ReproducerFacts};
use crate::issue::Ledger;

/// GitHub takes 65,536. The rest is room for a marker with its memory, and for the notes on what was left out.
const MAX_BYTES: usize = 50_000;
const MAX_CELL: usize = 200;
const MAX_OUTPUT: usize = 2_000;
const MAX_SOURCE: usize = 12_000;

pub const EDITED: &str = "The reproducer or its claim was edited after ReproForge commented on the issue. Read the edit before you rely on this check.";

/// The fix check of one issue that a pull request closes.
pub struct CheckedIssue<'a> {
    pub number: u64,
    pub report: &'a Report,
    pub was_edited: bool,
    pub artifact: Option<&'a str>,
}

/// The one comment that holds an issue's result. `command` runs it again.
pub fn result(report: &Report, standing: Standing, command: &str, artifact: Option<&str>) -> String {
    let mut parts = vec![format!("### ReproForge: {}", report.status.name()), text(&report.summary())];
    parts.extend(change(report));
    parts.extend((standing == Standing::Closing).then(|| "ReproForge closes this issue on the evidence below.".into()));
    let next = NextStep::after(report, standing);
    parts.push(format!("**{}** {}", next.label(), text(&next.words)));
    parts.extend((!report.questions.is_empty()).then(|| questions(&report.questions)));
    parts.extend(comparison(report));
    parts.extend(grounding(report));
    if report.attempts.is_empty() && report.grounding.is_none() {
        parts.extend(report.notes.first().filter(|_| report.questions.is_empty()).map(|note| text(note)));
    }
    parts.extend(passages(report));
    parts.push(facts(report, artifact));
    parts.extend(report.ledger.as_ref().and_then(ledger));
    parts.extend(report.reproducer.as_ref().map(reproducer));
    parts.push(format!("To run it again:\n\n{}", fence("sh", command, MAX_OUTPUT)));
    within_limit(parts)
}

/// Tells the issue's watchers that a bug which was fixed or closed shows. `result` is the URL of the comment above.
pub fn comeback(report: &Report, result: &str) -> String {
    let at = report.revision.as_deref().map(short).unwrap_or_default();
    let news = match &report.came_back_after {
        Some(fix) => format!("**This bug came back.** {} had fixed it, and it shows again at {at}.", short(fix)),
        None => format!("**This issue is closed, but its bug still shows** at {at}."),
    };
    let parts = [Some(news), change(report), Some(format!("[The result]({result}) is up to date."))];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// The proven commit and its pull request are ours, and are left bare so that GitHub links them.
fn change(report: &Report) -> Option<String> {
    let bisect = report.bisect.as_ref()?;
    let verb = if bisect.fixed_by.is_some() { "Fixed" } else { "Caused" };
    let pull = bisect.pull_request.map(|number| format!(" in #{number}")).unwrap_or_default();
    let release = match &bisect.first_release {
        Some(release) => format!(", first released in {}", code(&release.name)),
        None => ", which is in no release yet".into(),
    };
    Some(format!("**{verb} by** {}{pull}{release}.", bisect.proven()?))
}

/// The one comment on a pull request.
pub fn fix_check(issues: &[CheckedIssue]) -> String {
    let mut parts = Vec::new();
    for CheckedIssue { number, report, was_edited, artifact } in issues {
        let status = report.fix.as_ref().map_or("not checked", |fix| fix.status_name());
        let has_warnings = report.fix.as_ref().is_some_and(|fix| !fix.notes.is_empty());
        parts.push(format!(
            "### ReproForge on #{number}: {status}{}",
            if has_warnings { ", with warnings" } else { "" }
        ));
        parts.extend(was_edited.then(|| format!("**Warning:** {EDITED}")));
        parts.push(format!("**On the base:** {}. {}", report.status.name(), text(&report.summary())));
        parts.extend(grounding(report));
        parts.extend(passages(report));
        parts.extend(report.reproducer.as_ref().map(reproducer));
        parts.push(facts(report, *artifact));
    }
    within_limit(parts)
}

/// A follow-up that failed is the maintainer's to mend, and stays in the summary.
fn passages(report: &Report) -> Vec<String> {
    let mut parts = Vec::new();
    for passage in (Report { unanswered: Vec::new(), ..report.clone() }).passages() {
        if passage.title == SHIPPING {
            continue;
        }
        parts.push(format!("**{}:** {}", passage.title, text(&passage.summary)));
        let body = passage.body_in_markdown(MAX_SOURCE);
        parts.extend((!body.is_empty()).then(|| folded("Details", &body.join("\n\n"))));
    }
    parts
}

pub fn questions(questions: &[String]) -> String {
    let heading = "**To reproduce this, ReproForge needs to know:**".to_owned();
    let items: Vec<_> = questions.iter().map(|question| format!("- {}", text(question))).collect();
    within_limit(vec![heading, items.join("\n")])
}

/// Leaves out whole parts, since a cut could open a fence.
fn within_limit(mut parts: Vec<String>) -> String {
    while parts.iter().map(String::len).sum::<usize>() > MAX_BYTES
        && let Some(longest) = parts.iter_mut().max_by_key(|part| part.len())
    {
        *longest = "_A part that is too long for a comment is in the bundle._".into();
    }
    parts.join("\n\n")
}

fn comparison(report: &Report) -> Vec<String> {
    let Some(claim) = report.claim.as_deref().filter(|_| !report.attempts.is_empty()) else { return Vec::new() };
    let observed = report.failure.as_ref().map(|failure| failure.headline());
    let location = report.failure.as_ref().and_then(|failure| failure.location());
    let place = location.as_ref().map(|place| format!(" at {}", code(place))).unwrap_or_default();

    let fits_a_cell = |text: &str| text.len() <= MAX_CELL && !text.contains(['\n', '|']);
    let mut parts = if [Some(claim), observed.as_deref(), location.as_deref()].into_iter().flatten().all(fits_a_cell) {
        let observed = observed.map_or("No failure".into(), |headline| code(&headline));
        vec![format!("| Reported | Observed |\n|---|---|\n| {} | {observed}{place} |", code(claim))]
    } else {
        let observed = observed.map_or("No failure.".into(), |headline| fence("text", &headline, MAX_OUTPUT));
        vec![
            format!("**Reported**\n\n{}", fence("text", claim, MAX_OUTPUT)),
            format!("**Observed**{place}\n\n{observed}"),
        ]
    };
    // Where it did not simply match, the reader needs the reason.
    parts.extend(report.rule.iter().filter(|_| report.reproduction_rate == 0.0).map(|rule| text(rule)));
    parts
}

fn grounding(report: &Report) -> Vec<String> {
    let Some(grounding) = &report.grounding else { return Vec::new() };
    let headline = grounding.headline().map(|(label, sentence)| format!("**{label}:** {}", text(sentence)));
    let repairs: Vec<_> = grounding.repairs.iter().map(|repair| format!("- {}", text(repair))).collect();
    let repairs = (!repairs.is_empty()).then(|| format!("**Repairs**\n\n{}", repairs.join("\n")));
    let ran = report.transcript().map(|lines| fence("text", &lines, MAX_SOURCE));
    let ran = ran.map(|block| format!("**What ran, and what came out**\n\n{block}"));
    [headline, repairs, ran].into_iter().flatten().collect()
}

fn facts(report: &Report, artifact: Option<&str>) -> String {
    let mut facts = Vec::new();
    facts.extend(report.revision.iter().map(|commit| format!("Revision {}", code(commit.get(..12).unwrap_or(commit)))));
    facts.extend(report.image.iter().map(|image| format!("image {}", code(&image.name))));
    facts.push(format!("run {}", code(&report.run_id)));
    facts.extend(artifact.map(|url| format!("[evidence]({url})")));
    facts.join(" · ")
}

fn ledger(ledger: &Ledger) -> Option<String> {
    let facts = [
        ("Version", &ledger.version),
        ("Last known good", &ledger.last_known_good),
        ("Runtime", &ledger.runtime),
        ("Runtime version", &ledger.runtime_version),
        ("OS", &ledger.os),
    ];
    let line = |(name, value): &(&str, &Option<String>)| Some(format!("- {name}: {}", code(value.as_ref()?)));
    let lines: Vec<_> = facts.iter().filter_map(line).collect();
    (!lines.is_empty()).then(|| folded("The reporter's environment", &lines.join("\n")))
}

fn reproducer(reproducer: &ReproducerFacts) -> String {
    let mut parts = vec![fence(reproducer.language.as_deref().unwrap_or("sh"), &reproducer.source, MAX_SOURCE)];
    if !reproducer.added_lines.is_empty() {
        parts.push("ReproForge added these lines:".into());
        parts.push(fence("text", &reproducer.added_lines.join("\n"), MAX_OUTPUT));
    }
    folded("The reproducer", &parts.join("\n\n"))
}

fn folded(title: &str, markdown: &str) -> String {
    format!("<details><summary>{title}</summary>\n\n{markdown}\n\n</details>")
}

#[cfg(test)]
mod tests {
    use super::super::samples::report;
    use super::*;
    use crate::verdict::{Outcome, Status};

    #[test]
    fn a_long_claim_stands_above_what_was_observed() {
        let mut report = report(Status::Inconclusive, &[Outcome::Different; 3]);
        report.claim = Some("It prints:\n1 | 2".into());
        report.rule = Some("Another failure happened.".into());
        report.questions = vec!["Which version do you use?".into()];
        insta::assert_snapshot!(result(&report, Standing::Open, "reproforge issue o/r#1", None));
    }

    #[test]
    fn a_fixed_bug_leads_with_its_fix_and_says_whose_turn_it_is() {
        let fixed = super::super::samples::fixed();
        let lead = |standing| result(&fixed, standing, "", None).split("| Reported").next().unwrap().to_owned();
        let back = Report { came_back_after: Some("c4".repeat(20)), ..report(Status::Reproduced, &[Outcome::Matched]) };
        let closed = result(&fixed, Standing::Closing, "reproforge issue o/shop#12", None);
        let forms = [closed, lead(Standing::Open), lead(Standing::LeftOpen("it is flaky")), comeback(&back, "URL")];
        insta::assert_snapshot!(forms.join("\n=====\n"));
    }

    #[test]
    fn no_text_makes_it_too_long() {
        for filler in ["`", "😀", "\u{301}", "<"] {
            let (mut report, long) = (report(Status::Reproduced, &[Outcome::Matched]), filler.repeat(70_000));
            (report.claim, report.questions) = (Some(long.clone()), vec![long.clone(); 3]);
            report.ledger.as_mut().unwrap().os = Some(long.clone());
            report.reproducer.as_mut().unwrap().source = long.clone();
            let comment = result(&report, Standing::Open, &long, None);
            assert!(comment.len() < 51_000 && comment.starts_with("### ReproForge: reproduced"), "{filler}");
        }
    }
}
