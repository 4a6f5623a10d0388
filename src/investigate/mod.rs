//! From a plan and a bench to a [`Finding`]: probes of the report's code or an agent's rounds, and then the attempts.

pub mod agent;
mod attempt;
mod baseline;
mod complaint;
mod elsewhere;
mod entrypoint;
mod finding;
mod likely_tests;
mod plan;
mod probing;
mod reproducer;
mod tampering;
mod test_patch;
mod withheld;

pub use attempt::{Attempt, Trial, run_attempts, run_expected_attempts};
pub use baseline::baseline;
pub use elsewhere::{refuse_unbound_package, refuse_unknown_language};
pub use finding::Finding;
pub use plan::Plan;
pub use reproducer::{Body, Reproducer, TEST_FOLDER, claim_in_a_test};
pub use test_patch::file_test_as_patch;

use crate::ground::Doubt;
use crate::prepare::Bench;
use crate::report::grounding::GroundingFacts;
use crate::report::interpretation::Interpretation;
use crate::report::regression::RegressionTest;
use crate::report::{Baseline, Problem};
use crate::request::Partly;

/// A finding, and what was learnt on the way to it.
#[derive(Default)]
pub struct Inquiry {
    /// `None` if an agent found nothing, and there was nothing else to run.
    pub finding: Option<Finding>,
    pub grounding: Option<GroundingFacts>,
    /// Why the report's code got no attempts.
    pub doubt: Option<Doubt>,
    pub interpretation: Option<Interpretation>,
    /// Whatever goes wrong with an agent, the run goes on without it.
    pub agents_problem: Option<Problem>,
    pub agents_test: Option<RegressionTest>,
}

pub async fn investigate(bench: &Bench<'_>, plan: Plan, baseline: Option<&Baseline>) -> Partly<Inquiry> {
    let mut inquiry = Inquiry::default();
    let ended = async {
        if let Some(investigation) = &plan.agent {
            let (told, found) = investigation.consult(bench, baseline).await?;
            (inquiry.interpretation, inquiry.agents_problem) = (told, found.as_ref().err().cloned());
            if let Ok(Some((finding, proposal))) = found {
                let finding = inquiry.finding.insert(finding);
                // A follow-up's own test takes the place of the agent's.
                let subject = bench.lab.subject;
                let has_own_test = subject.minimizes() || subject.request.options.fix.is_some();
                if let Some(test) = proposal.regression_test.filter(|_| !has_own_test) {
                    inquiry.agents_test = Some(agent::try_test(bench, finding, test).await?);
                }
                return Ok(());
            }
        }
        let (mut reproducer, mut was_seen) = (plan.reproducer, false);
        if let Some((reading, probed)) = bench.lab.subject.reading.as_ref().zip(plan.probed) {
            let settled = Box::pin(complaint::settle(bench, reading, probed)).await?;
            (inquiry.grounding, was_seen) = (Some(settled.facts), settled.was_seen);
            // When a guess at the report's input shows nothing, the project's tests are still to be tried.
            match settled.reproducer {
                Ok(own) => reproducer = Some(own),
                Err(doubt) => inquiry.doubt = Some(doubt).filter(|_| reproducer.is_none()),
            }
        }
        if let Some(reproducer) = reproducer {
            bench.lab.progress.stage(&format!("Running {}", reproducer.place));
            inquiry.finding = Some(finding::try_candidate(bench, reproducer, was_seen).await?);
        }
        Ok(())
    };
    let ended = ended.await;
    (inquiry, ended)
}
