//! The smallest reproducer that fails the same way.

mod subject;

use std::time::{Duration, Instant};

use futures_util::future::try_join_all;

use super::error::Halt;
use super::follow_up::Case;
use super::lab::Lab;
use super::reproducer::Reproducer;
use super::setup::Prepared;
use super::verdict::Verdict;
use crate::language::Program;
use crate::report::Report;
use crate::report::minimized::{Minimized, Size, Stop};
use crate::search::reduce::Reduction;
use crate::verdict::{Failure, FailureKind, Outcome, Status};
use subject::Subject;

const DEFAULT_MAX_TRIALS: u64 = 200;
const TIME_BUDGET: Duration = Duration::from_secs(600);
/// A cut can make a loop endless, so a candidate gets only so many times as long as the slowest attempt took.
const PATIENCE: u64 = 5;
const LEAST_SECONDS: u64 = 15;
const MOST_TRIES: usize = 30;
/// How many ever larger results get a full run before the original stands.
const CONFIRMATIONS: usize = 3;

impl Verdict {
    /// The failure, if the bug was seen.
    pub(super) fn seen_failure(&self) -> Option<&Failure> {
        let is_seen = self.status.shows_bug();
        self.telling().filter(|_| is_seen)?.failure.as_ref()
    }

    /// How many runs show the bug at least once, nineteen times in twenty.
    pub(super) fn tries_to_see(&self) -> usize {
        let missed = self.attempts.iter().filter(|attempt| attempt.judgement.outcome != Outcome::Matched).count();
        let miss_rate = missed as f64 / self.attempts.len() as f64;
        (1..MOST_TRIES).find(|&tries| miss_rate.powi(tries as i32) <= 0.05).unwrap_or(MOST_TRIES)
    }
}

/// What a candidate has to do.
struct Goal<'a> {
    lab: &'a Lab<'a>,
    case: &'a Case<'a>,
    good: Option<&'a Prepared>,
    fingerprint: String,
}

struct Search {
    /// Each is smaller than the one before, and all are smaller than the original.
    found: Vec<Reproducer>,
    trials: usize,
    stop: Stop,
}

impl Lab<'_> {
    pub fn minimizes(&self, case: &Case<'_>) -> bool {
        case.options.minimize || self.settings.config.minimization.enabled == Some(true)
    }

    /// `good` is a checkout without the bug, where one is known.
    pub async fn minimize(
        &self,
        case: &Case<'_>,
        good: Option<&Prepared>,
        report: &mut Report,
    ) -> Result<Option<Reproducer>, Halt> {
        let Some(failure) = case.verdict.seen_failure().filter(|_| self.minimizes(case)) else { return Ok(None) };
        self.progress.stage("Minimising the reproducer");
        let original = &case.verdict.reproducer;
        let mut goal = Goal { lab: self, case, good, fingerprint: failure.fingerprint() };
        if !goal.is_absent_at_good(original).await? {
            goal.good = None;
        }
        let cautious = goal.good.is_none() && may_become_right(failure);
        let subject = Subject::new(original, &goal.program(original), &case.prepared.checkout.tree, cautious);
        let Search { mut found, trials, mut stop } = goal.search(&subject).await?;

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
        let counts = (report.count(Outcome::Matched), report.attempts.len());
        let (smallest, (matched, attempts)) = confirmed.unwrap_or_else(|| (original.clone(), counts));

        let (program, draft) = (goal.program(&smallest), self.recorder.draft);
        let commands: Vec<String> = program.build.iter().chain(&program.run).map(|step| step.line.clone()).collect();
        let mut files = vec![draft.put("minimized/commands.txt", commands.join("\n") + "\n")?];
        for file in &program.files {
            files.push(draft.put(&format!("minimized/files/{}", file.path), &file.text)?);
        }
        report.minimized = Some(Minimized {
            commands,
            source: goal.source(&smallest),
            trials,
            language: smallest.snippet().map(|(language, _)| language.id().into()),
            files,
            before: goal.size(original),
            after: goal.size(&smallest),
            stop,
            matched,
            attempts,
            absent_at_good: goal.good.is_some(),
            cautious,
        });
        Ok(Some(smallest))
    }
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
    async fn search(&self, subject: &Subject<'_>) -> Result<Search, Halt> {
        let (settings, original) = (self.lab.settings, &self.case.verdict.reproducer);
        let most = settings.config.minimization.max_trials.map_or(DEFAULT_MAX_TRIALS, |most| most.0) as usize;
        let (started, mut texts) = (Instant::now(), subject.texts());
        let mut reduction = Reduction::new(texts.clone(), |texts| subject.passes(texts));
        let (mut found, mut trials, mut stop) = (Vec::<Reproducer>::new(), 0, None);
        loop {
            let best = found.last().unwrap_or(original);
            let (size, mut batch) = (self.size(best), Vec::new());
            self.lab.progress.detail(&format!("{} lines left after {trials} trials", size.lines));
            while batch.len() < settings.jobs && stop.is_none() {
                let Some(candidate) = reduction.ask() else { break };
                if started.elapsed() > TIME_BUDGET {
                    stop = Some(Stop::Time);
                } else if subject.is_sound(&texts, &candidate.texts) {
                    let reproducer = subject.with(&candidate.texts, best);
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
        let (prepared, mut candidate) = (self.case.prepared, candidate.clone());
        let (mut tries, mut is_mended) = (self.case.verdict.tries_to_see(), false);
        while tries > 0 {
            let trial = self.lab.trial(prepared, &candidate, &self.hurried(prepared, &candidate)).await?;
            let judgement = trial.judgement.held_to(&self.fingerprint);
            if judgement.outcome == Outcome::Matched {
                return Ok(self.is_absent_at_good(&candidate).await?.then_some(candidate));
            }
            if trial.execution.run.is_empty() || judgement.obstacle.is_some() {
                let may_mend = trial.execution.run.is_empty() && !is_mended;
                let mended = may_mend.then(|| candidate.repaired(&prepared.checkout.tree, &trial.execution));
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
        for _ in 0..self.case.verdict.tries_to_see() {
            if self.lab.trial(good, candidate, &program).await?.judgement.outcome != Outcome::Absent {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// How many attempts of a full run matched, and how many there were, if that is as good as the verdict.
    async fn confirm(&self, candidate: &Reproducer) -> Result<Option<(usize, usize)>, Halt> {
        self.lab.progress.stage("Confirming the smallest case");
        let verdict = self.case.verdict;
        let count = verdict.attempts.len().max(verdict.tries_to_see());
        let attempts = self.lab.attempts(self.case.prepared, candidate, count, "minimized").await?;
        let outcomes = attempts.into_iter().map(|attempt| attempt.judgement.held_to(&self.fingerprint).outcome);
        let matched = outcomes.filter(|&outcome| outcome == Outcome::Matched).count();
        Ok((matched == count || (matched > 0 && verdict.status == Status::Flaky)).then_some((matched, count)))
    }

    fn hurried(&self, prepared: &Prepared, candidate: &Reproducer) -> Program {
        let slowest = self.case.verdict.attempts.iter().map(|attempt| attempt.facts.duration_ms).max();
        let limit = (slowest.unwrap_or(0) * PATIENCE / 1000).max(LEAST_SECONDS);
        let mut program = candidate.program(&prepared.checkout.tree, self.lab.settings.timeout());
        program.run.iter_mut().for_each(|step| step.timeout_seconds = step.timeout_seconds.or(Some(limit)));
        program
    }

    fn program(&self, reproducer: &Reproducer) -> Program {
        reproducer.program(&self.case.prepared.checkout.tree, self.lab.settings.timeout())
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
