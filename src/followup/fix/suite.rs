//! The project's tests: without the fix, with it, and as they were against its code.

use std::collections::BTreeSet;

use super::compare::{holds, newly_failing, no_longer_run, not_compared};
use super::pin::PinnedReproducer;
use super::roll_call::{RollCall, SuiteRun};
use crate::config::Step;
use crate::followup::freeze::Roles;
use crate::language::{self, TestState};
use crate::prepare::{Bench, Checkout};
use crate::report::fix::{Fix, FixStatus, FixTests, listed};
use crate::request::Halt;

/// How often each side runs again before a test is blamed on the fix.
const CONFIRMATIONS: usize = 2;

pub(super) type Conclusion = (FixStatus, String);

struct Suite<'a> {
    call: RollCall<'a>,
    base: &'a Bench<'a>,
    before: SuiteRun,
}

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
    let old = PinnedReproducer::of_tests(&base.checkout, &whole, &commands, &fix.changed)?;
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
    base.lab.progress.stage("Running the project's tests");
    let call = RollCall { commands: &commands, files: &[] };
    let suite = Suite { before: call.run(base, "tests-before").await?, call, base };
    let after = suite.call.run(fixed, "tests-after").await?;
    let suspects = newly_failing(&suite.before, &after);
    let mut broken = suite.confirmed(suspects.clone(), fixed, "tests-after").await?;
    let flaky = Vec::from_iter(&suspects - &broken);
    let mut not_run = no_longer_run(&suite.before, &after);

    let mut changed = BTreeSet::new();
    if !old.set_aside.is_empty() && broken.is_empty() {
        let roles = Roles::new(&base.checkout.tree);
        let edits_tests = old.set_aside.iter().any(|path| roles.is_code(path));
        changed = suite.failing_as_they_were(old, &mut fix.notes).await?;
        // Such a test was not brought up to date, but silenced.
        let skipped = after.with(TestState::Skipped);
        let is_switched_off = |name: &String| skipped.contains(name) || (!edits_tests && not_run.contains(name));
        (broken, changed) = changed.into_iter().partition(is_switched_off);
    }
    not_run.retain(|name| broken.iter().chain(&changed).all(|named| named != name && !holds(named, name)));
    let passed = after.with(TestState::Passed).len();
    if passed == 0 && broken.is_empty() {
        broken = std::mem::take(&mut not_run);
    }
    let tests = fix.tests.insert(FixTests {
        before: suite.before.summary(),
        after: after.summary(),
        newly_failing: Vec::from_iter(broken),
        flaky,
        not_compared: not_compared(&suite.before, &after),
        changed: Vec::from_iter(changed),
        not_run: Vec::from_iter(not_run),
        passed,
    });
    fix.notes.extend(warnings(tests));
    Ok(conclusion(tests))
}

impl Suite<'_> {
    /// Those that fail on `bench` each time, and never without the fix.
    async fn confirmed(
        &self,
        mut suspects: BTreeSet<String>,
        bench: &Bench<'_>,
        phase: &str,
    ) -> Result<BTreeSet<String>, Halt> {
        for _ in 0..CONFIRMATIONS {
            if !suspects.is_empty() {
                bench.lab.progress.stage("Running the project's tests again");
                suspects = &suspects & &self.call.run_afresh(bench, phase).await?.failing();
            }
            if !suspects.is_empty() {
                suspects = &suspects - &self.call.run_afresh(self.base, "tests-before").await?.failing();
            }
        }
        Ok(suspects)
    }

    /// The tests that the fix's code breaks, when they and their settings are as they were.
    async fn failing_as_they_were(
        &self,
        old: PinnedReproducer,
        notes: &mut Vec<String>,
    ) -> Result<BTreeSet<String>, Halt> {
        self.base.lab.progress.stage("Running the old tests against the fix");
        let Ok(bench) = self.base.lab.try_bench(old.checkout).await? else {
            let files = listed(&old.set_aside);
            notes.push(format!(
                "The old tests could not be run: the fix does not build without its changes to {files}."
            ));
            return Ok(BTreeSet::new());
        };
        let run = self.call.run(&bench, "tests-old").await?;
        self.confirmed(newly_failing(&self.before, &run), &bench, "tests-old").await
    }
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

fn warnings(tests: &FixTests) -> Vec<String> {
    let named = |words: &str, names: &[String]| (!names.is_empty()).then(|| format!("{words}: {}.", listed(names)));
    let counts = tests.before.tests_run.zip(tests.after.tests_run);
    let fewer = counts.filter(|(before, after)| after < before && tests.passed == 0 && tests.newly_failing.is_empty());
    let warnings = [
        named("The fix changes or removes tests that passed, and as they were they fail with its code", &tests.changed),
        named("These tests passed, and with the fix they are skipped or gone", &tests.not_run),
        fewer.map(|(before, after)| {
            format!("Fewer of the project's tests run with the fix: {after}, down from {before}.")
        }),
    ];
    warnings.into_iter().flatten().collect()
}

fn conclusion(tests: &FixTests) -> Conclusion {
    if !tests.newly_failing.is_empty() {
        let names = listed(&tests.newly_failing);
        return (FixStatus::BreaksTests, format!("But these tests newly fail, or are switched off: {names}."));
    }
    let is_whole = tests.changed.is_empty() && tests.not_run.is_empty();
    let sentence = match (tests.after.passed, tests.not_compared.as_slice()) {
        (true, _) if tests.passed == 0 => "The test command exits with 0, but no test was seen to pass.".into(),
        (true, _) if is_whole => "The project's tests pass.".into(),
        (true, _) => "The tests that the fix leaves pass.".into(),
        (_, []) => "No test of the project newly fails.".into(),
        (_, commands) => format!(
            "Not all tests were compared: without the fix too, {} fails, and does not account for every test.",
            listed(commands)
        ),
    };
    (FixStatus::Fixed, sentence)
}
