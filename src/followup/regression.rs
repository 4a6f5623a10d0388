//! Proposes a test for the project's own suite, and runs it.

use super::case::Case;
use crate::config::Step;
use crate::investigate::{Body, Reproducer, TEST_FOLDER, Trial, claim_in_a_test, file_test_as_patch};
use crate::language::parts::Grammar;
use crate::language::regression::{self, BugName, COMMAND_FAILED, OutputCheck, TestDraft, TestRequest, WRONG_RESULT};
use crate::language::{self, Program, Project, TextFile, observe_shell};
use crate::prepare::{Bench, Lab};
use crate::report::issue::IssueFacts;
use crate::report::regression::{ProposedTest, RegressionTest};
use crate::request::Halt;
use crate::verdict::{Claim, Failure, FailureKind, Outcome, Witness, WrongOutput, judge};

/// How much of a text is looked for in a runner's output, which may cut it short.
const TELLING_LINES: usize = 5;
const TELLING_CHARS: usize = 120;

/// Why there is no test.
enum NoTest {
    Because(&'static str),
    Halt(Halt),
}

impl From<Halt> for NoTest {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

/// What a test is made of, and how its failure is known to be the reported one.
struct Material {
    code: TextFile,
    /// One for each draft to try. `None` asserts only that nothing fails.
    checks: Vec<Option<OutputCheck>>,
    /// What the runner's output has to quote. Without it, the predicate compares the failures.
    quotes: Option<Vec<String>>,
}

struct Author<'a> {
    lab: &'a Lab<'a>,
    case: &'a Case<'a>,
    reproducer: &'a Reproducer,
    fixed: Option<&'a Bench<'a>>,
    failure: &'a Failure,
}

/// `fixed` has the files that `--fix` gave, if they cured the bug.
pub async fn propose(
    case: &Case<'_>,
    reproducer: &Reproducer,
    fixed: Option<&Bench<'_>>,
) -> Result<Option<RegressionTest>, Halt> {
    let is_wanted = case.lab.subject.minimizes() || case.options.fix.is_some();
    let Some(failure) = case.finding.seen_failure().filter(|_| is_wanted) else { return Ok(None) };
    case.lab.progress.stage("Writing a regression test");
    Ok(Some(match (Author { lab: case.lab, case, reproducer, fixed, failure }).propose().await {
        Ok(test) => RegressionTest { test: Some(test), why_none: None },
        Err(NoTest::Because(reason)) => RegressionTest { test: None, why_none: Some(reason.into()) },
        Err(NoTest::Halt(halt)) => return Err(halt),
    }))
}

impl Author<'_> {
    async fn propose(&self) -> Result<ProposedTest, NoTest> {
        let (files, snippet) = (&self.case.bench.checkout.tree, self.reproducer.snippet());
        let is_set_up = |project: &Project| match snippet {
            Some((language, _)) => language.id() == project.language,
            None => self.lab.languages.iter().any(|language| language.id() == project.language),
        };
        let project = language::detect(files).into_iter().find(is_set_up);
        let project = project.ok_or(NoTest::Because("The project has no test framework that ReproForge knows."))?;
        let material = self.material(&project).await?;
        let repairs = snippet.map_or([].as_slice(), |(_, snippet)| &snippet.repairs);

        let issue = self.lab.subject.request.issue.as_ref().map(IssueFacts::of).unwrap_or_default();
        let name = BugName::new(&issue.title, issue.number, issue.url.as_deref());

        let mut reason = "This code cannot be put into a test.";
        for check in &material.checks {
            let request = TestRequest {
                files,
                project: &project,
                code: &material.code,
                repairs,
                extras: &self.lab.needs.installs.extras,
                check: check.as_ref(),
            };
            for draft in regression::drafts(&request) {
                let draft = name.give_to(draft, files);
                let test = self.runnable(&draft);
                let (trial, runs) = self.until_it_fails(&test).await?;
                let is_reported = self.fails_as_reported(&trial, &material);
                let (passed, wrote) = (trial.judgement.outcome == Outcome::Absent, self.wrote(&trial));
                let logs = trial.record(self.case.bench, TEST_FOLDER)?.facts.logs;
                if passed {
                    reason = "A test was written, but it did not fail. See logs/regression-test-*.";
                    break;
                } else if !is_reported {
                    reason =
                        "A test was written, but it did not fail for the reported reason. See logs/regression-test-*.";
                } else if !self.passes_with_fix(&test).await? {
                    reason = "A test was written, but it did not pass with the fix. See logs/regression-test-*.";
                } else {
                    let put = |file: &TextFile| {
                        self.lab.recorder.draft.put(&format!("{TEST_FOLDER}/{}", file.path), &file.text)
                    };
                    let proposed = ProposedTest {
                        framework: draft.framework.into(),
                        language: project.language.to_string(),
                        path: draft.file.path,
                        source: draft.file.text,
                        command: draft.command,
                        files: test.inputs.iter().map(put).collect::<Result<_, _>>().map_err(Halt::from)?,
                        patch: Some(file_test_as_patch(self.case.bench, &test)?),
                        asserts_right_result: check.as_ref().map(|check| check.is_wanted),
                        runs,
                        logs,
                        passes_with_fix: self.fixed.map(|_| true),
                        writes: wrote,
                    };
                    return Ok(proposed);
                }
            }
        }
        Err(NoTest::Because(reason))
    }

    async fn material(&self, project: &Project) -> Result<Material, NoTest> {
        let (files, reproducer) = (&self.case.bench.checkout.tree, self.reproducer);
        // A test that starts the test runner would also start itself.
        if reproducer.is_a_test_run(self.failure) {
            return Err(NoTest::Because("The reproducer runs tests, and they already show the bug."));
        } else if matches!(self.failure.kind, FailureKind::Timeout | FailureKind::ResourceFailure) {
            return Err(NoTest::Because("A test that hangs or uses up memory would take the whole suite with it."));
        } else if reproducer.inputs.iter().any(|file| language::Files::has(files, &file.path)) {
            return Err(NoTest::Because(
                "The reproducer replaces one of the project's files, which a test must not do.",
            ));
        }
        let claimed = match &reproducer.claim {
            Claim::WrongOutput(claimed) => Some(claimed.clone()),
            Claim::Expect(expect) if expect.exit == Some(0) => {
                Some(WrongOutput { actual: expect.stdout_contains.clone(), ..WrongOutput::default() })
            }
            _ => None,
        };
        let mut printing = reproducer.clone();
        let code = match &reproducer.body {
            Body::Shell(steps) => {
                let lines: Vec<&str> = steps.iter().map(|step| step.line.as_str()).collect();
                Some(regression::of_commands(files, project, &lines, claimed.is_none()))
            }
            Body::Snippet(snippet) => {
                let completed = |one: &Reproducer| self.program(self.case.bench, one).files.into_iter().next();
                let grammar = completed(reproducer).and_then(|file| Grammar::of_path(&file.path));
                if let Some((claimed, grammar)) = claimed.as_ref().zip(grammar) {
                    printing.body = Body::Snippet(regression::printing(snippet, grammar, claimed.cell));
                }
                completed(&printing)
            }
        };
        let code = code.ok_or(NoTest::Because("This code cannot be put into a test."))?;
        let Some(claimed) = claimed else {
            let said = self.failure.message.lines().find(|line| !line.trim().is_empty());
            // These messages are our own words, not the command's.
            let said = said.filter(|_| self.failure.kind != FailureKind::Crash);
            let quotes = [COMMAND_FAILED].into_iter().chain(said).map(Into::into).collect();
            return Ok(Material { code, checks: vec![None], quotes: reproducer.snippet().is_none().then_some(quotes) });
        };
        let unprinted = "The wrong result is not on standard output, which is all that a test can check.";
        let wrong = self.wrong_text(&printing, &claimed).await?.ok_or(NoTest::Because(unprinted))?;
        let right = match self.fixed {
            Some(fixed) => Some(self.printed(fixed, &printing).await?),
            None => None,
        };
        let checks = regression::checks(&claimed, &wrong, right.as_deref()).into_iter().map(Some).collect();
        let quotes = format!("{WRONG_RESULT}{}", wrong.trim()).lines().take(TELLING_LINES).map(Into::into).collect();
        Ok(Material { code, checks, quotes: Some(quotes) })
    }

    /// All that the code prints, from a run in which the wrong result is among it.
    async fn wrong_text(&self, printing: &Reproducer, claimed: &WrongOutput) -> Result<Option<String>, Halt> {
        let Some(actual) = &claimed.actual else { return Ok(None) };
        for _ in 0..self.case.finding.tries_to_see() {
            let printed = self.printed(self.case.bench, printing).await?;
            let mut seen = language::Execution::default().plain_observation(Witness::Shell);
            let lines: Vec<&str> = printed.trim_end().lines().collect();
            let result = claimed.cell.map_or(0, |_| lines.len().saturating_sub(actual.trim().lines().count()));
            seen.stdout = lines[result..].join("\n");
            let claim = match &self.reproducer.claim {
                Claim::WrongOutput(_) => Claim::WrongOutput(WrongOutput {
                    cell: None,
                    other_cells: Vec::new(),
                    file: None,
                    is_whole: false,
                    ..claimed.clone()
                }),
                other => other.clone(),
            };
            if judge(&claim, &seen).outcome == Outcome::Matched {
                return Ok(Some(printed));
            }
        }
        Ok(None)
    }

    async fn printed(&self, bench: &Bench<'_>, printing: &Reproducer) -> Result<String, Halt> {
        let trial = Trial::run(bench, printing, &self.program(bench, printing)).await?;
        Ok(trial.executed.execution.run.into_iter().map(|output| output.stdout).collect())
    }

    /// The runner's command, with the test and its input files. Its claim is the failure that was first observed.
    fn runnable(&self, draft: &TestDraft) -> Reproducer {
        let claim = claim_in_a_test(self.failure);
        let folder = if self.reproducer.snippet().is_some() { draft.folder.as_str() } else { "" };
        let beside = |file: &TextFile| TextFile { path: format!("{folder}{}", file.path), text: file.text.clone() };
        let inputs = [draft.file.clone()].into_iter().chain(self.reproducer.inputs.iter().map(beside)).collect();
        let steps = vec![Step::new(&draft.command)];
        Reproducer { inputs, ..Reproducer::shell(self.reproducer.origin, "the regression test", steps, claim) }
    }

    /// The first run that does not pass, or else the last, and how many runs that took.
    async fn until_it_fails(&self, test: &Reproducer) -> Result<(Trial, usize), Halt> {
        let (bench, mut runs) = (self.case.bench, 1);
        loop {
            let trial = Trial::run(bench, test, &self.program(bench, test)).await?;
            if trial.judgement.outcome != Outcome::Absent || runs == self.case.finding.tries_to_see() {
                return Ok((trial, runs));
            }
            runs += 1;
        }
    }

    fn fails_as_reported(&self, trial: &Trial, material: &Material) -> bool {
        let Some(quotes) = &material.quotes else { return trial.judgement.outcome == Outcome::Matched };
        // Runners quote, escape and indent a message.
        let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
        let seen = trial.executed.execution.plain_observation(Witness::Shell);
        let output = letters(&format!("{}{}", seen.stdout, seen.stderr));
        let is_quoted =
            |quote: &String| output.contains(&letters(quote).chars().take(TELLING_CHARS).collect::<String>());
        !seen.ending.is_success() && trial.judgement.obstacle.is_none() && quotes.iter().all(is_quoted)
    }

    async fn passes_with_fix(&self, test: &Reproducer) -> Result<bool, Halt> {
        let Some(fixed) = self.fixed else { return Ok(true) };
        for _ in 0..self.case.finding.tries_to_see() {
            let trial = Trial::run(fixed, test, &self.program(fixed, test)).await?;
            let ran = observe_shell(&fixed.checkout.tree, Witness::Shell, &trial.executed.execution).tests_run;
            let outcome = trial.record(fixed, "regression-test-fixed")?.judgement.outcome;
            if outcome != Outcome::Absent || ran.unwrap_or(0) == 0 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The files that a run left in the checkout, but for the runners' own.
    fn wrote(&self, trial: &Trial) -> Vec<String> {
        let is_runners = |path: &&String| path.starts_with('.') || path.ends_with(".lock");
        trial.executed.execution.written.keys().filter(|path| !is_runners(path)).cloned().collect()
    }

    fn program(&self, bench: &Bench<'_>, reproducer: &Reproducer) -> Program {
        reproducer.program(&bench.checkout.tree, self.lab.settings.timeout())
    }
}
