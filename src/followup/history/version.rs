//! Runs the reproducer at the reporter's version or its stand-in, and says `already-fixed` when that is proven.

use super::survey::{CommitSurvey, FETCH_HISTORY};
use crate::report::history::{ReportedVersion, VersionSource};
use crate::request::Halt;
use crate::search::bisect::{CONFIDENCE, CONFIRMING_ATTEMPTS, confidence};
use crate::verdict::{Outcome, Status};

const ATTEMPTS_AT_A_GUESS: usize = 3;

impl CommitSurvey<'_> {
    pub async fn try_version(&mut self, version: String) -> Result<ReportedVersion, Halt> {
        let Some((commit, tag)) = self.versions.resolve(&version) else {
            let remark = match self.versions.repo.is_shallow() {
                true => format!("The clone is shallow, and has no such tag or commit. {FETCH_HISTORY}"),
                false => "It names no single tag or commit of the repository.".into(),
            };
            return Ok(ReportedVersion { version, remark: Some(remark), ..ReportedVersion::default() });
        };
        self.try_commit(ReportedVersion { version, tag, commit: Some(commit), ..ReportedVersion::default() }).await
    }

    pub async fn try_commit(&mut self, mut answer: ReportedVersion) -> Result<ReportedVersion, Halt> {
        let (commit, mut remark) = (answer.commit.clone().unwrap_or_default(), None);
        let is_a_guess = matches!(answer.source, VersionSource::ReportsDay | VersionSource::EarlierRelease);
        let attempts = if is_a_guess { ATTEMPTS_AT_A_GUESS } else { CONFIRMING_ATTEMPTS };
        if commit == self.tested {
            remark = Some("It is the revision under test.".into());
        } else if self.look_for_bug(&commit, attempts).await? {
            answer.failure.clone_from(&self.failure);
            remark = self.why_not_fixed(&commit).await?;
            if remark.is_none() {
                self.status = Status::AlreadyFixed;
                answer.confidence = Some(confidence(&[self.tally(&commit), self.tally(&self.tested)]));
                remark = (self.tested != self.head).then(|| "The files under test have uncommitted changes.".into());
            }
        }
        answer.tried = self.tried().find(|tried| tried.commit == commit);
        Ok(ReportedVersion { remark, ..answer })
    }

    async fn look_for_bug(&mut self, commit: &str, attempts: usize) -> Result<bool, Halt> {
        let mut tally = self.run(commit, 1).await?;
        if tally.different == 0 {
            tally = self.run(commit, attempts - 1).await?;
        }
        Ok(tally.outcome() == Some(Outcome::Matched))
    }

    /// Given that `commit` shows the bug.
    async fn why_not_fixed(&mut self, commit: &str) -> Result<Option<String>, Halt> {
        if self.status != Status::NotReproduced {
            return Ok(Some("The report names no failure, so this need not be the one that it means.".into()));
        }
        if !self.versions.repo.is_ancestor(commit, &self.head)? {
            return Ok(Some(match self.versions.repo.is_shallow() {
                true => format!("The clone is shallow, and does not link it to this revision. {FETCH_HISTORY}"),
                false => "It is no ancestor of the revision under test, so nothing was shown to be fixed.".into(),
            }));
        }
        let is_confirmed = self.confirm(commit, &self.tested.clone()).await?;
        self.reconsider();
        let why = match self.status {
            Status::Flaky => "Further attempts showed it at the revision under test too.",
            Status::NotReproduced if !is_confirmed => "The time ran out before its absence here was confirmed.",
            Status::NotReproduced if confidence(&[self.tally(commit), self.tally(&self.tested)]) < CONFIDENCE => {
                "That is too rare to prove that it is gone here."
            }
            Status::NotReproduced => return Ok(None),
            _ => "Further attempts at the revision under test failed in another way.",
        };
        Ok(Some(why.into()))
    }
}
