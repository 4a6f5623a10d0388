//! Runs the regression test of an agent's proposal, and passes it on only if it fails as the reproducer does.

use crate::config::Step;
use crate::harness::{Test, runs_a_test};
use crate::investigate::attempt::Trial;
use crate::investigate::finding::Finding;
use crate::investigate::reproducer::{Reproducer, TEST_FOLDER, claim_in_a_test};
use crate::investigate::test_patch::file_test_as_patch;
use crate::language::{TextFile, observe_shell};
use crate::prepare::Bench;
use crate::report::regression::{ProposedTest, RegressionTest};
use crate::request::Halt;
use crate::verdict::{Claim, Outcome, Witness};

const NO_RUNNER: &str = "The agent wrote one, but its command is no plain call of a test runner.";
const MISSED: &str = "The agent wrote one, but it did not fail for the reported reason. See logs/regression-test-*.";

pub async fn try_test(bench: &Bench<'_>, finding: &Finding, test: Test) -> Result<RegressionTest, Halt> {
    let none = |reason: &str| Ok(RegressionTest { test: None, why_none: Some(reason.into()) });
    let Some(failure) = finding.seen_failure().filter(|_| runs_a_test(&test)) else { return none(NO_RUNNER) };
    let Test { path, text, command } = test;
    let (tree, reproducer) = (&bench.checkout.tree, &finding.reproducer);
    let steps = vec![Step::new(&command)];
    let mut test = Reproducer::shell(reproducer.origin, "the regression test", steps, claim_in_a_test(failure));
    test.inputs = [vec![TextFile { path: path.clone(), text: text.clone() }], reproducer.inputs.clone()].concat();

    bench.lab.progress.stage("Running the agent's regression test");
    let trial = Trial::run(bench, &test, &test.program(tree, bench.lab.settings.timeout())).await?;
    let seen = observe_shell(tree, Witness::Shell, &trial.executed.execution);
    let is_wrong_output = matches!(reproducer.claim, Claim::WrongOutput(_));
    let shows_result = || seen.failures.iter().any(|red| red.test.is_some() && red.message.contains(&failure.message));
    let is_reported = if is_wrong_output { shows_result() } else { trial.judgement.outcome == Outcome::Matched };
    let logs = trial.record(bench, TEST_FOLDER)?.facts.logs;
    if !is_reported {
        return none(MISSED);
    }
    let put = |file: &TextFile| bench.lab.recorder.draft.put(&format!("{TEST_FOLDER}/{}", file.path), &file.text);
    let test = ProposedTest {
        framework: "written by the agent".into(),
        language: bench.lab.languages.first().map_or("text", |language| language.id().name()).into(),
        path,
        source: text,
        command,
        files: test.inputs.iter().map(put).collect::<Result<_, _>>()?,
        patch: Some(file_test_as_patch(bench, &test)?),
        asserts_right_result: is_wrong_output.then_some(true),
        runs: 1,
        logs,
        passes_with_fix: None,
        writes: Vec::new(),
    };
    Ok(RegressionTest { test: Some(test), why_none: None })
}
