//! Puts a result on its issue: one comment, new questions, and a status label.

use super::marker::{Kind, Marker};
use crate::github::{GitHub, GitHubError, IssueRef};
use crate::report::{Report, comment};
use crate::run::RunOptions;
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
    let mut comments = github.comments(at).await?;
    comments.retain(|comment| Marker::of(comment).is_some());
    let own = github.own(comments).await?;
    let markers: Vec<_> = own.iter().filter_map(|comment| Some((comment.id, Marker::of(comment)?))).collect();
    let text = comment::result(report, &command_line(github, at, report, options), artifact);

    let Some((id, marker)) = markers.iter().find(|(_, marker)| marker.kind == Kind::Result) else {
        let marker = Marker::new(Kind::Result, &report.questions);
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
    flag("--good", options.good.clone());
    let switches =
        [("--allow-network", options.allow_network), ("--bisect", options.bisect), ("--minimize", options.minimize)];
    words.extend(switches.into_iter().filter(|(_, on)| *on).map(|(name, _)| name.into()));
    format!("reproforge {}", shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
}
