//! A maintainer's next questions, once there is a verdict. Whatever goes wrong here, the verdict stays.

use super::error::Halt;
use super::lab::Lab;
use super::request::Deepen;
use super::setup::Prepared;
use super::verdict::Verdict;
use super::{RunError, RunOptions};
use crate::git::Repo;
use crate::report::{Problem, Report, Unanswered};
use crate::verdict::Status;

/// The verdict, and all that it was reached with.
pub(super) struct Case<'a> {
    pub prepared: &'a Prepared,
    pub verdict: &'a Verdict,
    pub options: &'a RunOptions,
    /// The project's repository, which may be shallow until [`Case::history`] has been asked for.
    pub repo: Option<&'a Repo>,
    pub deepen: Option<&'a Deepen>,
}

impl Case<'_> {
    /// The repository with all the history that can be had, fetched now if it is a cache of ours.
    pub async fn history(&self) -> Result<Option<&Repo>, Halt> {
        if let Some(deepen) = self.deepen {
            deepen.fetch().await.map_err(Halt::infrastructure)?;
            self.repo.map(Repo::reopen).transpose()?;
        }
        Ok(self.repo)
    }
}

impl Lab<'_> {
    pub async fn follow_up(&self, case: &Case<'_>, report: &mut Report) -> Result<(), Halt> {
        let good = Box::pin(self.ask_history(case, report)).await;
        let good = answered("history", good, report)?;
        let fixed = Box::pin(self.check_fix(case, report)).await;
        let fixed = answered("fix", fixed, report)?;
        let smallest = Box::pin(self.minimize(case, fixed.as_ref().or(good.as_ref()), report)).await;
        let smallest = answered("minimize", smallest, report)?;
        let reproducer = smallest.as_ref().unwrap_or(&case.verdict.reproducer);
        let proposed = Box::pin(self.propose_test(case, reproducer, fixed.as_ref(), report)).await;
        answered("regression-test", proposed.map(Some), report).map(drop)
    }
}

/// Turns a follow-up's failure into a line of the report. Only a bundle that cannot be written ends the run.
fn answered<T>(follow_up: &str, answer: Result<Option<T>, Halt>, report: &mut Report) -> Result<Option<T>, Halt> {
    let (problem, exit_code) = match answer {
        Ok(answer) => return Ok(answer),
        Err(halt @ Halt::Error(RunError::Bundle(_))) => return Err(halt),
        Err(Halt::Error(error)) => (Problem::of_error(&error), error.exit_code()),
        Err(Halt::BadInput(problem)) => (problem, 2),
        Err(Halt::Status(status, problem)) => (problem, u8::from(status == Status::InfrastructureFailure)),
    };
    report.unanswered.push(Unanswered { follow_up: follow_up.into(), problem, exit_code });
    Ok(None)
}
