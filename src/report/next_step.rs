//! Whose turn it is after a run, and what they can do.

use super::Report;
use super::fix::FixStatus;
use crate::verdict::Status;

/// Of the issue that a result is posted on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Open,
    /// ReproForge closes it with this result.
    Closing,
    Closed,
    /// Its bug is already fixed, but it is not closed, for this reason.
    LeftOpen(&'static str),
}

/// Plain text, which may hold a stranger's words.
pub struct NextStep {
    pub is_reporters: bool,
    pub words: String,
}

impl Standing {
    /// What ReproForge did about closing it.
    pub fn in_words(self) -> Option<String> {
        match self {
            Self::Closing => Some("Closed as fixed.".into()),
            Self::LeftOpen(reason) => Some(format!("Left open, since {reason}.")),
            Self::Open | Self::Closed => None,
        }
    }
}

impl NextStep {
    pub fn after(report: &Report, standing: Standing) -> Self {
        let reporter = |words: &str| Self { is_reporters: true, words: words.into() };
        let maintainer = |words: &str| Self { is_reporters: false, words: words.into() };
        match (report.status, standing) {
            _ if let Some(problem) = &report.problem => maintainer(&problem.next_step),
            (Status::AlreadyFixed, Standing::Closing | Standing::Closed) => {
                let release = report.bisect.as_ref().and_then(|bisect| bisect.first_release.as_ref());
                let get = release.map_or("Use the default branch, or the next release".into(), |first| {
                    format!("Upgrade to {} or later", first.name)
                });
                reporter(&format!("{get}. If the bug is still there for you, say so here."))
            }
            (Status::AlreadyFixed, Standing::LeftOpen(reason)) => {
                maintainer(&format!("Decide whether to close this. ReproForge left it open, since {reason}."))
            }
            (Status::AlreadyFixed, Standing::Open) => {
                maintainer("Close this, if the bug that is gone is the one that was meant.")
            }
            (status, Standing::Closed) if status.shows_bug() => maintainer("Reopen this issue."),
            (Status::Reproduced | Status::Flaky, _) => maintainer(&towards_a_fix(report)),
            (Status::ProbablyReproduced, _) => {
                maintainer("Check that the observed failure is the one that the reporter means.")
            }
            _ if !report.questions.is_empty() => {
                reporter("Answer the questions below, in a reply or by editing the report.")
            }
            _ if report.ledger.is_none() => maintainer("Try more attempts, another revision or another command."),
            (Status::NotReproduced, _) => {
                reporter("Try the newest code. If the bug is still there, say how your set-up differs from this run's.")
            }
            (Status::InvalidReport, _) => {
                reporter("If this is a bug, add the code that shows it, its output and what you expect.")
            }
            _ => {
                maintainer("Compare what was reported with what came out, and name the wrong result and the right one.")
            }
        }
    }

    pub fn label(&self) -> &'static str {
        if self.is_reporters { "Next, for the reporter:" } else { "Next, for a maintainer:" }
    }
}

fn towards_a_fix(report: &Report) -> String {
    match report.fix.as_ref().map(|fix| fix.status) {
        Some(FixStatus::Fixed) => return "Review the fix, which cures it.".into(),
        Some(_) => return "Mend the fix, and check it again.".into(),
        None => {}
    }
    let place =
        report.failure.as_ref().and_then(|failure| failure.location()).map(|place| format!(" It fails at {place}."));
    format!("Fix it.{}", place.unwrap_or_default())
}
