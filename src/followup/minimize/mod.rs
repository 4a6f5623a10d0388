//! The smallest reproducer that fails the same way.

mod cuttable;

use std::time::{Duration, Instant};

use futures_util::future::try_join_all;

use super::case::Case;
use crate::investigate::{Reproducer, Trial, run_attempts};
use crate::language::Program;
use crate::prepare::{Bench, Lab};
use crate::report::minimized::{Minimized, Size, Stop};
use crate::request::Halt;
use crate::search::reduce::Reduction;
use crate::verdict::{Failure, FailureKind, Outcome, Status};
use cuttable::Cuttable;

const DEFAULT_MAX_TRIALS: u64 = 200;
const TIME_BUDGET: Duration = Duration::from_secs(600);
/// A cut can make a loop endless, so a candidate gets only so many times as long as the slowest attempt took.
const PATIENCE: u64 = 5;
const LEAST_SECONDS: u64 = 15;
/// How many ever larger results get a full run before the original stands.
const CONFIRMATIONS: usize = 3;

/// What a candidate has to do.
struct Goal<'a> {
    lab: &'a Lab<'a>,
    case: &'a Case<'a>,
    good: Option<&'a Bench<'a>>,
    fingerprint: String,
}

struct Search {
    /// Each is smaller than the one before, and all are smaller than the original.
    found: Vec<Reproducer>,
    trials: usize,
    stop: Stop,
}

/// `good` is a checkout without the bug, where one is known.
pub async fn minimize(case: &Case<'_>, good: Option<&Bench<'_>>) -> Result<Option<(Minimized, Reproducer)>, Halt> {
    let Some(failure) = case.finding.seen_failure().filter(|_| case.lab.subject.minimizes()) else { return Ok(None) };
    case.lab.progress.stage("Minimising the reproducer");
    let original = &case.finding.reproducer;
    let mut goal = Goal { lab: case.lab, case, good, fingerprint: failure.fingerprint() };
    if !goal.is_absent_at_good(original).await? {
        goal.good = None;
    }
    let cautious = goal.good.is_none() && may_become_right(failure);
    let program = goal.program(original);
    let mut cuttable = Cuttable::new(original, &program, &case.bench.checkout.tree, cautious);
    if goal.good.is_none() && !cautious {
        cuttable = cuttable.keeping_meaning(&program, failure);
    }
    let Search { mut found, trials, mut stop } = goal.search(&cuttable).await?;

    let mut confirmed = None;
    for _ in 0..CONFIRMATIONS {
        let Some(smallest) = found.pop() else { break };
        confirmed = goal.confirm(&smallest).await?.map(|counts| (smallest, counts));
        if confirmed.is_some() {
            break;
        }
        found.truncate(found.len().div_ceil(2));
        stop = Stop::NotConfirmed;
    }
    let outcomes = case.finding.attempts.iter().map(|attempt| attempt.judgement.outcome);
    let counts = (outcomes.clone().filter(|&outcome| outcome == Outcome::Matched).count(), outcomes.count());
    let (smallest, (matched, attempts)) = confirmed.unwrap_or_else(|| (original.clone(), counts));

    let (program, draft) = (goal.program(&smallest), case.lab.recorder.draft);
    let commands: Vec<String> = program.build.iter().chain(&program.run).map(|step| step.line.clone()).collect();
    let mut files = vec![draft.put("minimized/commands.txt", commands.join("\n") + "\n")?];
    for file in &program.files {
        files.push(draft.put(&format!("minimized/files/{}", file.path), &file.text)?);
    }
    let minimized = Minimized {
        commands,
        source: goal.source(&smallest),
        trials,
        language: smallest.snippet().map(|(language, _)| language.id().to_string()),
        files,
        before: goal.size(original),
        after: goal.size(&smallest),
        stop,
        matched,
        attempts,
        absent_at_good: goal.good.is_some(),
        cautious,
    };
    Ok(Some((minimized, smallest)))
}

/// Whether a cut could make the very same outcome correct, with no stack in the project to say otherwise.
fn may_become_right(failure: &Failure) -> bool {
    match failure.kind {
        FailureKind::Timeout | FailureKind::ResourceFailure => true,
        FailureKind::NonZeroExit | FailureKind::Crash | FailureKind::CompilerError => false,
        _ => failure.project_frames().next().is_none(),
    }
}

impl Goal<'_> {
    async fn search(&self, cuttable: &Cuttable<'_>) -> Result<Search, Halt> {
        let (settings, original) = (self.lab.settings, &self.case.finding.reproducer);
        let most = settings.config.minimization.max_trials.map_or(DEFAULT_MAX_TRIALS, |most| most.0) as usize;
        let (started, mut texts) = (Instant::now(), cuttable.texts());
        let mut reduction = Reduction::new(texts.clone(), |texts| cuttable.passes(texts));
        let (mut found, mut trials, mut stop) = (Vec::<Reproducer>::new(), 0, None);
        loop {
            let best = found.last().unwrap_or(original);
            let (size, mut batch) = (self.size(best), Vec::new());
            self.lab.progress.detail(&format!("{} lines left after {trials} trials", size.lines));
            while batch.len() < settings.jobs && stop.is_none() {
                let Some(candidate) = reduction.ask() else { break };
                if started.elapsed() > TIME_BUDGET {
                    stop = Some(Stop::Time);
                } else if cuttable.is_sound(&texts, &candidate.texts) {
                    let reproducer = cuttable.with(&candidate.texts, best);
                    // Completion puts back some of what is cut, such as an import.
                    match self.size(&reproducer).bytes < size.bytes {
                        true if trials + batch.len() == most => stop = Some(Stop::MaxTrials),
                        true => batch.push((candidate, reproducer)),
                        false => {}
                    }
                }
            }
            if batch.is_empty() {
                return Ok(Search { found, trials, stop: stop.unwrap_or(Stop::Minimal) });
            }
            trials += batch.len();
            let results = try_join_all(batch.iter().map(|(_, reproducer)| self.holds(reproducer))).await?;
            let (held, reproducers): (Vec<_>, Vec<_>) =
                batch.into_iter().zip(results).filter_map(|((candidate, _), held)| Some((candidate, held?))).unzip();
            if let Some(first) = held.first() {
                texts.clone_from(&first.texts);
            }
            found.extend(reproducers.into_iter().next());
            reduction.tell(held);
        }
    }

    /// The candidate, if it shows the bug. It is mended where the compiler asks, as Go does for an unused variable.
    async fn holds(&self, candidate: &Reproducer) -> Result<Option<Reproducer>, Halt> {
        let (bench, mut candidate) = (self.case.bench, candidate.clone());
        let (mut tries, mut is_mended) = (self.case.finding.tries_to_see(), false);
        while tries > 0 {
            let trial = Trial::run(bench, &candidate, &self.hurried(bench, &candidate)).await?;
            let judgement = trial.judgement.held_to(&self.fingerprint);
            if judgement.outcome == Outcome::Matched {
                return Ok(self.is_absent_at_good(&candidate).await?.then_some(candidate));
            }
            if trial.executed.execution.run.is_empty() || judgement.obstacle.is_some() {
                let may_mend = trial.executed.execution.run.is_empty() && !is_mended;
                let mended = may_mend.then(|| candidate.repaired(&bench.checkout.tree, &trial.executed.execution));
                let Some(mended) = mended.flatten() else { break };
                (candidate, is_mended) = (mended, true);
            } else {
                tries -= 1;
            }
        }
        Ok(None)
    }

    async fn is_absent_at_good(&self, candidate: &Reproducer) -> Result<bool, Halt> {
        let Some(good) = self.good else { return Ok(true) };
        let program = self.hurried(good, candidate);
        for _ in 0..self.case.finding.tries_to_see() {
            if Trial::run(good, candidate, &program).await?.judgement.outcome != Outcome::Absent {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// How many attempts of a full run matched, and how many there were, if that is as good as the verdict.
    async fn confirm(&self, candidate: &Reproducer) -> Result<Option<(usize, usize)>, Halt> {
        self.lab.progress.stage("Confirming the smallest case");
        let finding = self.case.finding;
        let count = finding.attempts.len().max(finding.tries_to_see());
        let attempts = run_attempts(self.case.bench, candidate, count, "minimized").await?;
        let outcomes = attempts.into_iter().map(|attempt| attempt.judgement.held_to(&self.fingerprint).outcome);
        let matched = outcomes.filter(|&outcome| outcome == Outcome::Matched).count();
        Ok((matched == count || (matched > 0 && finding.status == Status::Flaky)).then_some((matched, count)))
    }

    fn hurried(&self, bench: &Bench<'_>, candidate: &Reproducer) -> Program {
        let slowest = self.case.finding.attempts.iter().map(|attempt| attempt.facts.duration_ms).max();
        let limit = (slowest.unwrap_or(0) * PATIENCE / 1000).max(LEAST_SECONDS);
        let mut program = candidate.program(&bench.checkout.tree, self.lab.settings.timeout());
        program.run.iter_mut().for_each(|step| step.timeout_seconds = step.timeout_seconds.or(Some(limit)));
        program
    }

    fn program(&self, reproducer: &Reproducer) -> Program {
        reproducer.program(&self.case.bench.checkout.tree, self.lab.settings.timeout())
    }

    /// The completed snippet, or the commands.
    fn source(&self, reproducer: &Reproducer) -> String {
        let Program { files, run, .. } = self.program(reproducer);
        let snippet = files.into_iter().next().filter(|_| reproducer.snippet().is_some());
        snippet.map_or_else(|| run.into_iter().map(|step| step.line).collect::<Vec<_>>().join("\n"), |file| file.text)
    }

    fn size(&self, reproducer: &Reproducer) -> Size {
        let source = self.source(reproducer);
        Size::of(reproducer.inputs.iter().map(|file| file.text.as_str()).chain([source.as_str()]))
    }
}
