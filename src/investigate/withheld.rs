//! Whether a maintainer's command fails only because it did not get its secrets.

use super::attempt::{Attempt, Trial};
use super::reproducer::{Body, Reproducer};
use crate::prepare::Bench;
use crate::request::Halt;
use crate::verdict::{Claim, Failure, Judgement, Outcome, Status, conclude, for_lack_of_secrets};

/// Runs a command that always failed once more, with a made-up value for each secret. The bug would not care.
pub async fn allow_for_secrets(
    bench: &Bench<'_>,
    reproducer: &Reproducer,
    attempts: Vec<Attempt>,
    status: Status,
) -> Result<(Vec<Attempt>, Status), Halt> {
    let names = &bench.lab.settings.granted.names.withheld;
    let could_need = reproducer.origin.is_maintainers() && matches!(reproducer.body, Body::Shell(_));
    let first = attempts.first().and_then(|attempt| attempt.judgement.failure.as_ref());
    let Some(failure) = first.filter(|_| could_need && !names.is_empty() && status == Status::Reproduced) else {
        return Ok((attempts, status));
    };
    let mut program = reproducer.program(&bench.checkout.tree, bench.lab.settings.timeout());
    let exports: String = names.iter().map(|name| format!("export {name}=made-up\n")).collect();
    program.run.iter_mut().for_each(|step| step.line.insert_str(0, &exports));
    let control = Trial::run(bench, reproducer, &program).await?.record(bench, "made-up-secrets")?.judgement;
    if control.held_to(&failure.fingerprint()).outcome == Outcome::Matched {
        // A wrong secret may be refused in the same words as none.
        let is_telling = reproducer.claim != Claim::CommandFails || has_place(failure);
        return Ok((attempts, if is_telling { status } else { Status::ProbablyReproduced }));
    }
    let overruled = |attempt: Attempt| {
        let judgement = for_lack_of_secrets(attempt.judgement.clone(), names);
        attempt.judged(judgement)
    };
    let attempts: Vec<Attempt> = attempts.into_iter().map(overruled).collect();
    let judgements: Vec<Judgement> = attempts.iter().map(|attempt| attempt.judgement.clone()).collect();
    Ok((attempts, conclude(&reproducer.claim, &judgements)))
}

fn has_place(failure: &Failure) -> bool {
    failure.project_frames().next().is_some()
}
