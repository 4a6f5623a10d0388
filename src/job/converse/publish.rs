//! Puts a result on its issue: one comment, new questions, a status label, and its close.

use super::closing::Mandate;
use super::marker::{Kind, Marker, reproducer_hash};
use crate::github::{Comment, GitHub, GitHubError, IssueRef};
use crate::report::comment::CheckedIssue;
use crate::report::next_step::Standing;
use crate::report::{Report, ReproducerOrigin, comment};
use crate::request::{KnownBug, RunOptions};
use crate::verdict::Status;

/// A set-up or infrastructure failure is the maintainer's to mend, and says nothing about the report.
pub fn concerns_reporter(status: Status) -> bool {
    !matches!(status, Status::SetupFailure | Status::InfrastructureFailure)
}

/// A run's result, on its way to its issue.
pub struct Dispatch<'a> {
    pub github: &'a GitHub,
    pub at: &'a IssueRef,
    pub report: &'a Report,
    pub known: Option<&'a KnownBug>,
    pub options: &'a RunOptions,
    pub artifact: Option<&'a str>,
}

impl Dispatch<'_> {
    /// Where the issue will stand once this is posted.
    pub async fn standing(&self, mandate: Option<Mandate>) -> Result<Standing, GitHubError> {
        match mandate {
            Some(mandate) => mandate.standing(self.github, self.at, self.report, self.known).await,
            None => Ok(Standing::Open),
        }
    }

    /// Writes or updates the comment, and returns its URL. An issue is closed only once the evidence is on it.
    pub async fn post(&self, standing: Standing) -> Result<String, GitHubError> {
        let Self { github, at, report, .. } = *self;
        let markers = own_markers(github, github.comments(at).await?).await?;
        let command = command_line(github, at, report, self.options);
        let text = comment::result(&self.with_pull_request().await, standing, &command, self.artifact);

        let earlier = result_among(&markers);
        let mut marker = earlier.map_or_else(|| Marker::new(Kind::Result, &report.questions), |(_, old)| old.clone());
        marker.reproducer = reproducer_hash(report);
        marker.memory = self.known.map(KnownBug::to_word).or(marker.memory);
        let url = match earlier {
            Some((id, _)) => {
                let url = github.edit_comment(at, *id, &format!("{marker}\n{text}")).await?.html_url;
                self.notify(&markers, standing, &url).await?;
                url
            }
            None => github.add_comment(at, &format!("{marker}\n{text}")).await?.html_url,
        };
        if standing == Standing::Closing {
            github.close_as_completed(at).await?;
        }
        Ok(url)
    }

    /// An edit notifies nobody, so a new question and a bug that is back each get a comment of their own, once.
    async fn notify(&self, markers: &[(u64, Marker)], standing: Standing, url: &str) -> Result<(), GitHubError> {
        let Self { github, at, report, .. } = *self;
        let is_new = |news: &String| !markers.iter().any(|(_, marker)| marker.has_asked(news));
        let questions: Vec<String> = report.questions.iter().filter(|one| is_new(one)).cloned().collect();
        if !questions.is_empty() {
            let marker = Marker::new(Kind::Questions, &questions);
            github.add_comment(at, &format!("{marker}\n{}", comment::questions(&questions))).await?;
        }
        let is_back = report.came_back_after.is_some() || (standing == Standing::Closed && report.status.shows_bug());
        let comeback = format!("back after {}", report.came_back_after.as_deref().unwrap_or("closing"));
        if is_back && is_new(&comeback) {
            let marker = Marker::new(Kind::Comeback, &[comeback]);
            github.add_comment(at, &format!("{marker}\n{}", comment::comeback(report, url))).await?;
        }
        Ok(())
    }

    /// A pull request that was merged by rebasing leaves no word of itself in git.
    async fn with_pull_request(&self) -> Report {
        let mut report = self.report.clone();
        if let Some(bisect) = report.bisect.as_mut().filter(|bisect| bisect.pull_request.is_none())
            && let Some(commit) = bisect.proven()
        {
            bisect.pull_request = self.github.pull_request_of(&self.at.repo, commit).await.unwrap_or_default();
        }
        report
    }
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
