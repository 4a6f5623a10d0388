//! What is asked of an agent's reproducer beyond the predicate. It can only turn an outcome into `different`.

use crate::config::Step;
use crate::harness::prompt::Brief;
use crate::harness::{self, FOLDER, Proposal};
use crate::language::{Files, TextFile};
use crate::report::ReproducerOrigin;
use crate::run::attempt::Attempt;
use crate::run::error::Halt;
use crate::run::lab::Lab;
use crate::run::reproducer::{Body, Reproducer};
use crate::run::setup::Prepared;
use crate::run::verdict::Verdict;
use crate::sandbox::Changes;
use crate::verdict::{Claim, Failure, Judgement, Origin, Outcome, Status, conclude};

const PLACE: &str = "an agent's proposal";
/// Of each stream, for the agent's next round.
const MAX_OUTPUT_BYTES: usize = 3000;

/// For every attempt of an agent's reproducer, in follow-ups too. A file that is changed and put back counts.
pub(in crate::run) fn unless_tampered(
    judgement: Judgement,
    reproducer: &Reproducer,
    checkout: &dyn Files,
    (brought, changes): (&[TextFile], &Changes),
) -> Judgement {
    if reproducer.origin != ReproducerOrigin::Agent {
        return judgement;
    }
    let is_brought =
        |path: &str, content: &[u8]| brought.iter().any(|file| file.path == path && file.text.as_bytes() == content);
    let could_shadow =
        |path: &str| harness::is_source(path) && !path.starts_with(FOLDER) && !path.starts_with("reproforge-snippet.");
    let mut written =
        changes.written.iter().filter(|(path, now)| !is_brought(path, &now.content)).map(|(path, _)| path);
    let changed = written.find(|path| checkout.has(path) || could_shadow(path));
    let rule = match changed.or(changes.deleted(checkout.paths()).first().copied()) {
        Some(path) => format!("It changes the project's source ({path}), so what it shows is not the project's."),
        None if changes.partial => "It changes more files than can be checked for the project's source.".into(),
        None => return judgement,
    };
    Judgement { outcome: Outcome::Different, rule, obstacle: None, ..judgement }
}

impl Lab<'_> {
    /// Also returns how the output of its first attempt ends, if that did not match.
    pub(super) async fn try_proposal(
        &self,
        prepared: &Prepared,
        proposal: &Proposal,
        Brief { claim, projects, .. }: &Brief<'_>,
    ) -> Result<(Verdict, String), Halt> {
        let tree = &prepared.checkout.tree;
        let steps = proposal.commands.iter().map(Step::new).collect();
        let mut reproducer = Reproducer::shell(ReproducerOrigin::Agent, PLACE, steps, (*claim).clone());
        reproducer.body = proposal.snippet().map_or(reproducer.body, Body::Snippet);
        reproducer.inputs = proposal.inputs();

        let objection = harness::objection(proposal, claim, tree, projects);
        let trial = self.trial(prepared, &reproducer, &reproducer.program(tree, self.settings.timeout())).await?;
        let last = trial.execution.run.last().or(trial.execution.build.last());
        let output = last.map(|last| {
            let end =
                |text: &str| text[text.ceil_char_boundary(text.len().saturating_sub(MAX_OUTPUT_BYTES))..].to_owned();
            format!(
                "Exit code: {}\nstdout:\n{}\nstderr:\n{}",
                last.ending.exit_code(),
                end(&last.stdout),
                end(&last.stderr)
            )
        });
        let first = self.record("proposal", trial)?;
        // A clean run may be a flaky bug's, and an obstacle may be a missing import that gets added.
        let is_lost = first.judgement.outcome == Outcome::Different && first.judgement.obstacle.is_none();
        let mut verdict = match is_lost || objection.is_some() {
            true => Verdict { reproducer, attempts: vec![first], status: Status::Inconclusive },
            false => self.try_candidate(prepared, reproducer).await?,
        };
        for attempt in verdict.attempts.iter_mut().filter(|attempt| attempt.judgement.outcome == Outcome::Matched) {
            let failure = attempt.judgement.failure.as_ref();
            if let Some(rule) = objection.clone().or_else(|| doubt(failure?, proposal, claim).map(Into::into)) {
                overrule(attempt, rule);
            }
        }
        let judgements: Vec<Judgement> = verdict.attempts.iter().map(|attempt| attempt.judgement.clone()).collect();
        verdict.status = match (conclude(claim, &judgements), claim) {
            // The agent chose the input, and for that input the reported result may be the right one.
            (Status::Reproduced, Claim::WrongOutput(_)) => Status::ProbablyReproduced,
            (Status::Flaky, Claim::WrongOutput(_) | Claim::Unstated) => {
                let rule = "It fails only at times, and the report names no error to hold it to.";
                verdict.attempts.iter_mut().for_each(|attempt| overrule(attempt, rule.into()));
                Status::Inconclusive
            }
            (status, _) => status,
        };
        Ok((verdict, output.unwrap_or_default()))
    }
}

/// The predicate takes a reporter's word in some cases where the stack does not show whose failure it is.
fn doubt(failure: &Failure, proposal: &Proposal, claim: &Claim) -> Option<&'static str> {
    let innermost = failure.frames.iter().find(|frame| frame.origin != Origin::Elsewhere);
    let is_projects = innermost.is_some_and(|frame| frame.origin == Origin::Project && !frame.file.starts_with(FOLDER));
    let is_expected = || {
        let name = failure.type_name.as_deref().and_then(|name| name.rsplit(['.', ':']).next());
        let (expected, message) = (proposal.expect.trim(), failure.message.lines().next().unwrap_or_default());
        let mut signs = name.into_iter().chain([message]).filter(|sign| !sign.is_empty());
        signs.any(|sign| expected.contains(sign) || sign.contains(expected))
    };
    match claim {
        Claim::WrongOutput(_) => None,
        // Only the project's own program ran, so what it printed is the project's.
        Claim::Failure(_) if proposal.script.is_none() && innermost.is_none() => None,
        _ if !is_projects => Some("Its stack does not show that the failure arises in the project's code."),
        Claim::Unstated if !is_expected() => Some("It fails in the project's code, but not as the agent expected."),
        _ => None,
    }
}

fn overrule(attempt: &mut Attempt, rule: String) {
    (attempt.judgement.outcome, attempt.facts.outcome) = (Outcome::Different, Outcome::Different);
    (attempt.judgement.rule, attempt.facts.rule) = (rule.clone(), rule);
}
