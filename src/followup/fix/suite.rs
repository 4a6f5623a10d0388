//! The project's tests on both sides of a fix.

use std::collections::BTreeSet;

use crate::config::Step;
use crate::investigate::{TestRun, run_tests, run_tests_again};
use crate::language;
use crate::prepare::{Bench, Checkout};
use crate::report::fix::{Fix, FixStatus, FixTests, listed};
use crate::request::Halt;

/// How often each side runs again before a test is blamed on the fix.
const CONFIRMATIONS: usize = 2;

pub(super) type Conclusion = (FixStatus, String);

/// The tests run on the `whole` fix, which may rightly change them, and not on its `pinned` form.
pub(super) async fn try_tests(
    base: &Bench<'_>,
    pinned: &Bench<'_>,
    whole: Checkout,
    fix: &mut Fix,
) -> Result<Conclusion, Halt> {
    let commands = test_commands(base);
    if commands.is_empty() {
        return Ok((FixStatus::Fixed, "The project has no tests to run.".into()));
    }
    let apart = match whole.key == pinned.checkout.key {
        true => Ok(None),
        false => base.lab.try_bench(whole).await?.map(Some),
    };
    let fixed = match &apart {
        Ok(apart) => apart.as_ref().unwrap_or(pinned),
        Err(problem) => {
            fix.problem = Some(problem.clone());
            return Ok((
                FixStatus::BreaksTests,
                format!("But with its own tests the fix does not build. {}", problem.message),
            ));
        }
    };
    let before = run_tests(base, &commands, "tests-before").await?;
    let after = run_tests(fixed, &commands, "tests-after").await?;
    let (suspects, not_compared) = compare(&before, &after);

    let mut newly_failing = suspects.clone();
    for _ in 0..CONFIRMATIONS {
        if !newly_failing.is_empty() {
            newly_failing = &newly_failing & &run_tests_again(fixed, &commands, "tests-after").await?.failing();
        }
        if !newly_failing.is_empty() {
            newly_failing = &newly_failing - &run_tests_again(base, &commands, "tests-before").await?.failing();
        }
    }
    let flaky = Vec::from_iter(&suspects - &newly_failing);
    let (before, after) = (before.summary(), after.summary());
    if let Some((before, after)) = before.tests_run.zip(after.tests_run).filter(|(before, after)| after < before) {
        fix.notes.push(format!("Fewer of the project's tests run with the fix: {after}, down from {before}."));
    }
    let newly_failing = Vec::from_iter(newly_failing);
    Ok(conclusion(fix.tests.insert(FixTests { before, after, newly_failing, flaky, not_compared })))
}

/// Those of the configuration, else those that the base's languages have.
fn test_commands(base: &Bench<'_>) -> Vec<Step> {
    if let Some(configured) = base.lab.settings.config.tests.as_ref().filter(|tests| !tests.0.is_empty()) {
        return configured.0.clone();
    }
    let projects = language::detect(&base.checkout.tree).into_iter();
    let set_up = projects.filter(|project| base.lab.languages.iter().any(|language| language.id() == project.language));
    set_up.filter_map(|project| project.tests.map(Step::new)).collect()
}

/// What fails only with the fix, and the failing commands that have nothing to be compared with.
fn compare(before: &TestRun, after: &TestRun) -> (BTreeSet<String>, Vec<String>) {
    let (mut suspects, mut not_compared) = (BTreeSet::new(), Vec::new());
    for (at, after) in after.commands.iter().enumerate().filter(|(_, after)| !after.ending.is_success()) {
        match before.commands.get(at).filter(|before| before.is_conclusive()) {
            Some(before) => suspects.extend(&after.failing() - &before.failing()),
            None => not_compared.push(after.title.clone()),
        }
    }
    (suspects, not_compared)
}

fn conclusion(tests: &FixTests) -> Conclusion {
    if !tests.newly_failing.is_empty() {
        return (FixStatus::BreaksTests, format!("But these tests newly fail: {}.", listed(&tests.newly_failing)));
    }
    let sentence = match (tests.after.passed, tests.not_compared.as_slice()) {
        (true, _) => "The project's tests pass.".into(),
        (_, []) => "No test of the project newly fails.".into(),
        (_, commands) => format!(
            "The tests were not compared: without the fix too, {} fails as a whole or runs out of time.",
            listed(commands)
        ),
    };
    (FixStatus::Fixed, sentence)
}
