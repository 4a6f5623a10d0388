//! Whether a revision or a patch cures the bug.

mod candidate;
mod compare;
mod conduct;
mod pin;
mod proof;
mod result;
mod roll_call;
mod side;
mod suite;

use super::case::Case;
use super::freeze::Frozen;
use crate::prepare::{Bench, Checkout};
use crate::report::fix::{Fix, FixStatus, listed};
use crate::request::Halt;
use crate::verdict::{Cure, Outcome, rate_ruled_out};
use candidate::fix_candidate;
pub use candidate::{names_patch, refuse_oversized_patch};
use conduct::Conduct;
use pin::PinnedReproducer;
use proof::Proof;
use side::{Side, Trials};
use suite::{Conclusion, try_tests};

const BEFORE_LOG: &str = "before.log";
const AFTER_LOG: &str = "after.log";
/// For a fix that draws on chance. They rule out a bug that is left in one run of twenty.
const ATTEMPTS_AGAINST_CHANCE: usize = 60;

/// With a bench for the fixed files, if the bug was absent there.
pub async fn check<'a>(case: &Case<'a>) -> Result<Option<(Fix, Option<Bench<'a>>)>, Halt> {
    let Some(given) = &case.options.fix else { return Ok(None) };
    case.lab.progress.stage("Reading the fix");
    let (checkout, mut fix) = fix_candidate(case, given).await?;
    for log in [BEFORE_LOG, AFTER_LOG] {
        case.lab.recorder.draft.put(log, "The reproducer was not run on this side. report.md says why.\n")?;
    }
    let cured;
    ((fix.status, fix.reason), cured) = try_fix(case, checkout, &mut fix).await?;
    Ok(Some((fix, cured)))
}

async fn try_fix<'a>(
    case: &Case<'a>,
    checkout: Checkout,
    fix: &mut Fix,
) -> Result<(Conclusion, Option<Bench<'a>>), Halt> {
    let Case { bench: base, finding, .. } = *case;
    let Some(bug) = finding.seen_failure() else {
        let reason = "The bug was not seen without the fix, so a clean run with it would prove nothing.";
        return Ok(((FixStatus::NotReproducedBefore, reason.into()), None));
    };
    let frozen = Frozen::new(&base.checkout.tree, &finding.reproducer)?;
    let reproducer = (&finding.reproducer, finding.reproducer.is_a_test_run(bug));
    let pinned = PinnedReproducer::new(&base.checkout, &checkout, reproducer, &frozen, &fix.changed)?;
    (fix.frozen, fix.set_aside) = (frozen.paths, pinned.set_aside);
    if !pinned.named_source.is_empty() {
        let names = listed(&pinned.named_source);
        fix.notes.push(format!(
            "The command names {names}, which the fix changes. That is the project's own, so it was not frozen."
        ));
    }
    let trials = Trials { reproducer: &frozen.reproducer, fingerprint: bug.fingerprint(), cure: None };

    case.lab.progress.stage("Running the reproducer without the fix");
    let before = trials.before(base).await?;
    fix.before = before.facts();
    case.lab
        .recorder
        .draft
        .put(BEFORE_LOG, before.log(&format!("Without the fix, at {}", in_words(&base.checkout))))?;
    let Some(needed) = before.clean_attempts_needed() else {
        let reason = format!(
            "Without the fix the same failure came again in {}: too rarely to tell a cure from luck.",
            before.share(Outcome::Matched)
        );
        return Ok(((FixStatus::NotReproducedBefore, reason), None));
    };

    let changes_nothing = base.checkout.tree.differing_paths(&pinned.checkout.tree)?.is_empty();
    let fixed = match case.lab.try_bench(pinned.checkout).await? {
        Ok(fixed) => fixed,
        Err(problem) => {
            let output = problem.output.as_deref().unwrap_or_default();
            case.lab
                .recorder
                .draft
                .put(AFTER_LOG, format!("With the fix {}\n{}\n\n{output}\n", fix.source, problem.message))?;
            let reason = format!("With the fix the project does not build. {}", problem.message);
            fix.problem = Some(problem);
            return Ok(((FixStatus::FailsDifferently, reason), None));
        }
    };
    case.lab.progress.stage("Running the reproducer with the fix");
    let wanted_errors = case.lab.subject.reading.as_ref().and_then(|reading| reading.stance.wants_error.as_deref());
    let is_the_bugs = |name: &&String| bug.type_name.as_ref().is_some_and(|own| own.ends_with(*name));
    let wanted_errors: Vec<String> =
        wanted_errors.into_iter().flatten().filter(|name| !is_the_bugs(name)).cloned().collect();
    let cure = Cure {
        claim: &frozen.reproducer.claim,
        bug,
        printed_before: before.printed_with_bug(),
        wanted_errors: &wanted_errors,
    };
    let conduct = Conduct::new(&base.checkout, &fixed.checkout)?;
    let needed = if conduct.draws_on_chance() { needed.max(ATTEMPTS_AGAINST_CHANCE) } else { needed };
    let after = Trials { cure: Some(&cure), ..trials }.after(&fixed, needed).await?;
    fix.after = after.facts();
    fix.failure = after.first(Outcome::Different).and_then(|other| other.failure.clone()).map(Into::into);
    case.lab.recorder.draft.put(AFTER_LOG, after.log(&format!("With the fix {}", fix.source)))?;
    let proof = Proof { base, fixed: &fixed, reproducer: &frozen.reproducer, cure: &cure, conduct: &conduct };
    let objection = match objection(&before, &after, needed, changes_nothing) {
        None => Box::pin(proof.objection(&after, fix)).await?,
        objection => objection,
    };
    if let Some((status, mut reason)) = objection {
        if !fix.set_aside.is_empty() {
            reason += &format!(" The fix's changes to the reproducer were set aside: {}.", listed(&fix.set_aside));
        }
        return Ok(((status, reason), None));
    }

    let rate = *fix.rate_ruled_out.insert(rate_ruled_out(fix.after.len()));
    let gone = format!(
        "The bug showed in {} without the fix, and in none of {} with it, which rules out a rate of {:.0}% or more.",
        before.share(Outcome::Matched),
        fix.after.len(),
        (rate * 100.0).ceil()
    );
    let (status, of_tests) = Box::pin(try_tests(base, &fixed, checkout, fix)).await?;
    Ok(((status, format!("{gone} {of_tests}")), Some(fixed)))
}

/// Why the attempts with the fix do not show a cure, unless they do.
fn objection(before: &Side, after: &Side, needed: usize, changes_nothing: bool) -> Option<Conclusion> {
    if after.first(Outcome::Matched).is_some() {
        let reason = format!("With the fix the bug still showed in {}.", after.share(Outcome::Matched));
        return Some((FixStatus::NotFixed, reason));
    }
    if let Some(other) = after.first(Outcome::Different) {
        let share = after.share(Outcome::Different);
        return Some((
            FixStatus::FailsDifferently,
            format!("With the fix, {share} showed neither the bug nor its absence. {}", other.rule),
        ));
    }
    let (tests_before, tests_after) = (before.tests_run.unwrap_or(0), after.tests_run.unwrap_or(0));
    let clean = after.attempts.len();
    let reason = if changes_nothing {
        "The bug did not show, but only by chance: the project's own files are the same on both sides.".into()
    } else if tests_after < tests_before {
        format!(
            "The reproducer ran {tests_before} tests without the fix and {tests_after} with it. A test that does not run proves nothing."
        )
    } else if clean < needed {
        format!("The time ran out after {clean} clean attempts with the fix, and it takes {needed} to show a cure.")
    } else {
        return None;
    };
    Some((FixStatus::NotFixed, reason))
}

fn in_words(checkout: &Checkout) -> &str {
    checkout.revision.as_deref().filter(|_| !checkout.dirty).unwrap_or("the work tree")
}
