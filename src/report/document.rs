//! `report.md`.

use super::markdown::{cell_code, code, fence, text};
use super::{Report, ReproducerFacts};
use crate::verdict::Outcome;

const MAX_BLOCK: usize = 20_000;
const MAX_ATTEMPT_ROWS: usize = 30;

pub fn document(report: &Report) -> String {
    let mut parts = vec![format!("# ReproForge: {}", report.status.name()), text(&report.summary())];
    if let Some(problem) = &report.problem {
        parts.push(format!("**Next step:** {}", text(&problem.next_step)));
        parts.extend(problem.output.iter().map(|output| fence("text", output, MAX_BLOCK)));
    }
    parts.extend(comparison(report));
    for finding in report.findings() {
        parts.extend([format!("## {}", finding.title), text(&finding.summary)]);
        parts.extend(finding.body_in_markdown(MAX_BLOCK));
    }
    parts.extend(list("Questions for the reporter", &report.questions));
    parts.extend(report.reproducer.iter().flat_map(reproducer));
    parts.extend(attempts(report));
    parts.extend(list("Notes", &report.notes));
    parts.extend(["## Run".into(), facts(report)]);
    parts.join("\n\n") + "\n"
}

fn list(title: &str, items: &[String]) -> Option<String> {
    let lines: Vec<String> = items.iter().map(|item| format!("- {}", text(item))).collect();
    (!lines.is_empty()).then(|| format!("## {title}\n\n{}", lines.join("\n")))
}

fn comparison(report: &Report) -> Vec<String> {
    let Some(claim) = report.claim.as_ref().filter(|_| !report.attempts.is_empty()) else { return Vec::new() };
    let mut parts = vec!["## Claimed".into(), fence("text", claim, MAX_BLOCK), "## Observed".into()];
    match &report.failure {
        Some(observed) => {
            let place = observed.location().map(|place| format!(" at {}", code(&place))).unwrap_or_default();
            parts.push(fence("text", &observed.headline(), MAX_BLOCK));
            parts.push(format!(
                "Kind {}{place}, fingerprint {}.",
                code(observed.failure.kind.name()),
                code(&observed.fingerprint)
            ));
        }
        None => parts.push("No failure.".into()),
    }
    parts.extend(report.rule.iter().map(|rule| format!("**Rule:** {}", text(rule))));
    parts
}

fn reproducer(reproducer: &ReproducerFacts) -> Vec<String> {
    let judged = match reproducer.language {
        Some(_) => "It ran under a driver that records its uncaught error and whether it reached its end.",
        None => "It is a shell command, so it is judged on its exit code and its text alone.",
    };
    let mut parts = vec![
        "## Reproducer".into(),
        format!("From {}. {judged}", text(&reproducer.place)),
        fence(reproducer.language.as_deref().unwrap_or("sh"), &reproducer.source, MAX_BLOCK),
    ];
    if !reproducer.added_lines.is_empty() {
        parts.push("ReproForge added these lines:".into());
        parts.push(fence("text", &reproducer.added_lines.join("\n"), MAX_BLOCK));
    }
    parts
}

fn attempts(report: &Report) -> Option<String> {
    let rows = (1..).zip(&report.attempts).take(MAX_ATTEMPT_ROWS).map(|(number, attempt)| {
        let outcome = match attempt.outcome {
            Outcome::Matched => "matched",
            Outcome::Absent => "absent",
            Outcome::Different => "different",
        };
        let fingerprint = attempt.fingerprint.as_deref().map(cell_code).unwrap_or_default();
        let evidence: Vec<String> =
            [&attempt.logs].into_iter().chain(&attempt.patch).map(|path| cell_code(path)).collect();
        let seconds = attempt.duration_ms as f64 / 1000.0;
        format!(
            "\n| {number} | {outcome} | {} | {seconds:.1} s | {fingerprint} | {} |",
            attempt.exit_code,
            evidence.join(", ")
        )
    });
    let header = "## Attempts\n\n| | Outcome | Exit | Time | Fingerprint | Evidence |\n|---|---|---|---|---|---|";
    let more = if report.attempts.len() > MAX_ATTEMPT_ROWS { "\n\nThe rest are in `attempts.jsonl`." } else { "" };
    (!report.attempts.is_empty()).then(|| format!("{header}{}{more}", rows.collect::<String>()))
}

fn facts(report: &Report) -> String {
    let project = &report.project;
    let kinds = [project.languages.as_slice(), &project.tools].concat().join(", ");
    let kinds = if kinds.is_empty() { kinds } else { format!(" ({})", text(&kinds)) };
    let mut lines = vec![format!("- Project: {}{kinds}", code(&project.name))];
    lines.extend(project.remote.iter().map(|remote| format!("- Repository: {}", code(remote))));
    lines.push(format!("- Revision: {}", text(&report.revision_in_words())));
    if let Some(image) = &report.image {
        let pin = image.digest.as_ref().unwrap_or(&image.id);
        lines.push(format!("- Image: {} ({}), {}", code(&image.name), text(&image.reason), code(pin)));
    }
    lines.extend(report.baseline.iter().map(|baseline| format!("- Baseline: {}", text(&baseline.in_words()))));
    lines.push(format!(
        "- Run: {}, started {}, by ReproForge {}",
        code(&report.run_id),
        text(&report.started_at),
        text(&report.reproforge_version)
    ));
    lines.push("- To check this bundle: `sha256sum -c SHA256SUMS`".into());
    lines.join("\n")
}
