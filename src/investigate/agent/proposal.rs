//! Runs an agent's proposal.

use crate::config::Step;
use crate::ground::{Grounding, ground};
use crate::harness::prompt::Brief;
use crate::harness::{self, FOLDER, Proposal};
use crate::investigate::attempt::Trial;
use crate::investigate::finding::{Finding, try_candidate};
use crate::investigate::probing::probe_all;
use crate::investigate::reproducer::{Body, Reproducer};
use crate::issue::{Hypothesis, Reading};
use crate::prepare::Bench;
use crate::report::ReproducerOrigin;
use crate::request::Halt;
use crate::verdict::{Claim, ClaimedFailure, Outcome, Scrutiny, Status, WrongOutput};

const PLACE: &str = "an agent's proposal";
/// Of each stream, for the agent's next round.
const MAX_OUTPUT_BYTES: usize = 3000;

/// Also returns how the output of its first attempt ends, if that did not match.
pub(super) async fn try_proposal(
    bench: &Bench<'_>,
    proposal: &Proposal,
    Brief { claim, projects, .. }: &Brief<'_>,
) -> Result<(Finding, String), Halt> {
    let tree = &bench.checkout.tree;
    let claim = &grounded_claim(bench, proposal, claim).await?;
    let steps = proposal.commands.iter().map(Step::new).collect();
    let mut reproducer = Reproducer::shell(ReproducerOrigin::Agent, PLACE, steps, claim.clone());
    reproducer.body = proposal.snippet().map_or(reproducer.body, Body::Snippet);
    reproducer.inputs = proposal.inputs();

    let objection = harness::objection(proposal, claim, tree, projects);
    let trial = Trial::run(bench, &reproducer, &reproducer.program(tree, bench.lab.settings.timeout())).await?;
    let last = trial.executed.execution.run.last().or(trial.executed.execution.build.last());
    let output = last.map(|last| {
        let end = |text: &str| text[text.ceil_char_boundary(text.len().saturating_sub(MAX_OUTPUT_BYTES))..].to_owned();
        format!(
            "Exit code: {}\nstdout:\n{}\nstderr:\n{}",
            last.ending.exit_code(),
            end(&last.stdout),
            end(&last.stderr)
        )
    });
    let first = trial.record(bench, "proposal")?;
    // A clean run may be a flaky bug's, and an obstacle may be a missing import that gets added.
    let is_lost = first.judgement.outcome == Outcome::Different && first.judgement.obstacle.is_none();
    let tried = match is_lost || objection.is_some() {
        true => Finding { reproducer, attempts: vec![first], status: Status::Inconclusive },
        false => try_candidate(bench, reproducer, false).await?,
    };
    let scrutiny =
        Scrutiny { objection, expects: &proposal.expect, has_script: proposal.script.is_some(), folder: FOLDER };
    let (judgements, status) = scrutiny.conclude(claim, tried.judgements());
    let attempts = tried.attempts.into_iter().zip(judgements).map(|(attempt, judgement)| attempt.judged(judgement));
    Ok((Finding { attempts: attempts.collect(), status, ..tried }, output.unwrap_or_default()))
}

/// A proposal is one more hypothesis, and its results are looked for among the report's quotes like any other's. A stated
/// error needs no probe: the attempts hold the proposal to it.
async fn grounded_claim(bench: &Bench<'_>, proposal: &Proposal, stated: &Claim) -> Result<Claim, Halt> {
    let has_results = |reading: &&Reading| reading.quotes.iter().any(|quote| quote.error.is_none() && quote.is_result);
    let reading =
        bench.lab.subject.reading.as_ref().filter(|_| matches!(stated, Claim::Unstated | Claim::WrongOutput(_)));
    let Some(reading) = reading.filter(has_results) else { return Ok(stated.clone()) };
    let hypothesis = Hypothesis::proposed(PLACE, proposal.snippet(), &proposal.commands, proposal.inputs());
    let reading = Reading { hypotheses: vec![hypothesis], ..reading.clone() };
    let Grounding::Seen(complaint) = ground(&reading, &probe_all(bench, &reading).await?) else {
        return Ok(stated.clone());
    };
    // The proposal runs as it stands, and nothing of it is taken on trust.
    Ok(match complaint.pinned.claim {
        Claim::WrongOutput(output) => {
            Claim::WrongOutput(WrongOutput { cell: None, other_cells: Vec::new(), is_whole: false, ..output })
        }
        Claim::Failure(failure) if failure.message.is_some() => {
            Claim::Failure(ClaimedFailure { may_surface_in_reproducer: false, ..failure })
        }
        _ => stated.clone(),
    })
}
