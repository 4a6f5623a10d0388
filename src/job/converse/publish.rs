//! Puts a result on its issue: one comment, new questions, and a status label.

use super::marker::{Kind, Marker, reproducer_hash};
use crate::github::{Comment, GitHub, GitHubError, IssueRef};
use crate::report::comment::CheckedIssue;
use crate::report::{Report, ReproducerOrigin, comment};
use crate::request::RunOptions;
use crate::verdict::Status;

/// A set-up or infrastructure failure is the maintainer's to mend, and says nothing about the report.
pub fn concerns_reporter(status: Status) -> bool {
    !matches!(status, Status::SetupFailure | Status::InfrastructureFailure)
}

/// Writes or updates the comment, and returns its URL.
pub async fn comment(
    github: &GitHub,
    at: &IssueRef,
    report: &Report,
    options: &RunOptions,
    artifact: Option<&str>,
) -> Result<String, GitHubError> {
    let markers = own_markers(github, github.comments(at).await?).await?;
    let text = comment::result(report, &command_line(github, at, report, options), artifact);

    let earlier = result_among(&markers);
    let mut marker = earlier.map_or_else(|| Marker::new(Kind::Result, &report.questions), |(_, marker)| marker.clone());
    marker.reproducer = reproducer_hash(report);
    let Some((id, _)) = earlier else {
        return Ok(github.add_comment(at, &format!("{marker}\n{text}")).await?.html_url);
    };
    let url = github.edit_comment(at, *id, &format!("{marker}\n{text}")).await?.html_url;

    // An edit notifies nobody.
    let mut questions = report.questions.clone();
    questions.retain(|question| !markers.iter().any(|(_, marker)| marker.has_asked(question)));
    if !questions.is_empty() {
        let marker = Marker::new(Kind::Questions, &questions);
        github.add_comment(at, &format!("{marker}\n{}", comment::questions(&questions))).await?;
    }
    Ok(url)
}

/// Writes or updates the comment on a pull request, and returns its URL.
pub async fn fix_comment(github: &GitHub, at: &IssueRef, issues: &[CheckedIssue<'_>]) -> Result<String, GitHubError> {
    let markers = own_markers(github, github.comments(at).await?).await?;
    let body = format!("{}\n{}", Marker::new(Kind::Result, &[]), comment::fix_check(issues));
    Ok(match result_among(&markers) {
        Some((id, _)) => github.edit_comment(at, *id, &body).await?.html_url,
        None => github.add_comment(at, &body).await?.html_url,
    })
}

/// Whether the result among an issue's `comments` shows another reproducer of the report than the one that ran now.
pub async fn reproducer_changed(github: &GitHub, comments: Vec<Comment>, report: &Report) -> Result<bool, GitHubError> {
    let is_given = report.reproducer.as_ref().is_some_and(|ran| ran.origin == ReproducerOrigin::CommandLine);
    if is_given || !concerns_reporter(report.status) {
        return Ok(false);
    }
    let markers = own_markers(github, comments).await?;
    let shown = result_among(&markers).and_then(|(_, marker)| marker.reproducer.clone());
    Ok(shown.is_some() && shown != reproducer_hash(report))
}

/// The id and the marker of each comment that is ReproForge's.
async fn own_markers(github: &GitHub, mut comments: Vec<Comment>) -> Result<Vec<(u64, Marker)>, GitHubError> {
    comments.retain(|comment| Marker::of(comment).is_some());
    let own = github.own(comments).await?;
    Ok(own.iter().filter_map(|comment| Some((comment.id, Marker::of(comment)?))).collect())
}

fn result_among(markers: &[(u64, Marker)]) -> Option<&(u64, Marker)> {
    markers.iter().find(|(_, marker)| marker.kind == Kind::Result)
}

/// Adds `<prefix>:<status>`, and takes off the label of any other status.
pub async fn status_label(github: &GitHub, at: &IssueRef, prefix: &str, status: Status) -> Result<(), GitHubError> {
    let name = |status: Status| format!("{prefix}:{}", status.name());
    for label in github.add_label(at, &name(status)).await? {
        if Status::ALL.into_iter().any(|other| other != status && label.is(&name(other))) {
            github.remove_label(at, &label.name).await?;
        }
    }
    Ok(())
}

/// The command that runs it again.
fn command_line(github: &GitHub, at: &IssueRef, report: &Report, options: &RunOptions) -> String {
    let mut words = match report.ledger {
        Some(_) => vec!["issue".into(), github.server.page(&format!("{}/issues/{}", at.repo, at.number)).into()],
        None => vec!["local".to_owned(), ".".into()],
    };
    let mut flag = |name: &str, value: Option<String>| words.extend(value.into_iter().flat_map(|v| [name.into(), v]));
    flag("--revision", report.revision.clone());
    flag("--image", options.image.as_ref().map(|image| image.0.clone()));
    // The folders of this machine are nobody's business.
    flag("--config", options.config.as_ref().and_then(|path| Some(path.file_name()?.to_string_lossy().into())));
    flag("--setup-network", options.setup_network.map(|network| format!("{network:?}").to_lowercase()));
    flag("--attempts", options.attempts.map(|count| count.to_string()));
    flag("--timeout", options.timeout.map(|seconds| seconds.to_string()));
    options.command.iter().for_each(|line| flag("--command", Some(line.clone())));
    flag("--reported-at", options.reported_at.map(|at| at.to_string()));
    flag("--actual", options.actual.clone());
    flag("--expected", options.expected.clone());
    flag("--good", options.good.clone());
    flag("--fix", report.fix.as_ref().map(|fix| fix.source.clone()));
    let switches =
        [("--allow-network", options.allow_network), ("--bisect", options.bisect), ("--minimize", options.minimize)];
    words.extend(switches.into_iter().filter(|(_, on)| *on).map(|(name, _)| name.into()));
    format!("reproforge {}", shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
}
