//! A maintainer's next questions, once there is a finding. Whatever goes wrong here, the finding stays.

mod case;
mod fix;
mod freeze;
mod history;
mod minimize;
mod regression;

pub use fix::{names_patch, refuse_oversized_patch};
pub use history::{History, Reconsidered};

use case::Case;

use crate::investigate::Finding;
use crate::prepare::Bench;
use crate::report::fix::Fix;
use crate::report::minimized::Minimized;
use crate::report::regression::RegressionTest;
use crate::report::{Problem, Unanswered};
use crate::request::{Halt, RunError};
use crate::verdict::Status;

pub struct Answers {
    pub history: History,
    pub fix: Option<Fix>,
    pub minimized: Option<Minimized>,
    pub regression_test: Option<RegressionTest>,
    pub unanswered: Vec<Unanswered>,
}

pub async fn follow_up(bench: &Bench<'_>, finding: &Finding) -> Result<Answers, Halt> {
    let (case, mut unanswered) = (Case::new(bench, finding), Vec::new());
    let (history, good) = Box::pin(history::ask(&case)).await;
    let good = answered("history", good, &mut unanswered)?;

    // Further attempts may have shown a bug that the first ones missed.
    let revised = history.revised(finding);
    let finding = revised.as_ref().unwrap_or(finding);
    let case = Case::new(bench, finding);

    let checked = Box::pin(fix::check(&case)).await;
    let (fix, fixed) = answered("fix", checked, &mut unanswered)?.unzip();
    let fixed = fixed.flatten();

    let smallest = Box::pin(minimize::minimize(&case, fixed.as_ref().or(good.as_ref()))).await;
    let (minimized, smallest) = answered("minimize", smallest, &mut unanswered)?.unzip();

    let reproducer = smallest.as_ref().unwrap_or(&finding.reproducer);
    let proposed = Box::pin(regression::propose(&case, reproducer, fixed.as_ref())).await;
    let regression_test = answered("regression-test", proposed, &mut unanswered)?;
    Ok(Answers { history, fix, minimized, regression_test, unanswered })
}

/// Turns a follow-up's failure into a line of the report. Only a bundle that cannot be written ends the run.
fn answered<T>(
    follow_up: &str,
    answer: Result<Option<T>, Halt>,
    unanswered: &mut Vec<Unanswered>,
) -> Result<Option<T>, Halt> {
    let (problem, exit_code) = match answer {
        Ok(answer) => return Ok(answer),
        Err(halt @ Halt::Error(RunError::Bundle(_))) => return Err(halt),
        Err(Halt::Error(error)) => (Problem::of_error(&error), error.exit_code()),
        Err(Halt::BadInput(problem)) => (problem, 2),
        Err(Halt::Status(status, problem)) => (problem, u8::from(status == Status::InfrastructureFailure)),
    };
    unanswered.push(Unanswered { follow_up: follow_up.into(), problem, exit_code });
    Ok(None)
}
