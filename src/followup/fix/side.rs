//! The attempts on one side of a fix, and how many of them it takes.

use std::fmt::Write;
use std::time::{Duration, Instant};

use crate::investigate::{Attempt, Reproducer, Trial, run_attempts};
use crate::prepare::Bench;
use crate::report::AttemptFacts;
use crate::report::fix::tally;
use crate::request::Halt;
use crate::verdict::{Cure, Ending, Judgement, Outcome, rate_interval};

const LEAST_ATTEMPTS: usize = 10;
/// A flaky bug's rate is measured until it has shown this often, or had `MOST_BEFORE` attempts.
const ENOUGH_MATCHES: usize = 5;
const MOST_BEFORE: usize = 60;
const MOST_AFTER: usize = 300;
/// The chance that a bug which is still there shows in no attempt.
const MISS: f64 = 0.01;
/// After this, a side starts no more attempts.
const BUDGET: Duration = Duration::from_secs(30 * 60);

pub(super) struct Trials<'a> {
    pub reproducer: &'a Reproducer,
    pub fingerprint: String,
    /// For the side with the fix.
    pub cure: Option<&'a Cure<'a>>,
}

pub(super) struct Side {
    phase: &'static str,
    started: Instant,
    pub attempts: Vec<Attempt>,
    /// Of the last attempt that ran alone, as is `transcript`.
    pub tests_run: Option<u32>,
    transcript: String,
}

impl Trials<'_> {
    pub async fn before(&self, bench: &Bench<'_>) -> Result<Side, Halt> {
        let mut side = Side::new("before");
        let least = LEAST_ATTEMPTS.max(bench.lab.settings.attempts);
        let most = MOST_BEFORE.max(least);
        // The log is to show the bug.
        while side.count(Outcome::Matched) == 0 && side.may_grow_to(most) {
            self.alone(bench, &mut side).await?;
        }
        while side.may_grow_to(least) {
            self.more(bench, &mut side, least).await?;
        }
        while side.count(Outcome::Matched) < ENOUGH_MATCHES && side.may_grow_to(most) {
            self.more(bench, &mut side, most).await?;
        }
        Ok(side)
    }

    /// One attempt that is not clean settles it, so a long series ends early, and a time-out at once.
    pub async fn after(&self, bench: &Bench<'_>, needed: usize) -> Result<Side, Halt> {
        let mut side = Side::new("after");
        let timed_out = self.alone(bench, &mut side).await? == Ending::TimedOut;
        let is_clean = |side: &Side| side.count(Outcome::Absent) == side.attempts.len();
        while !timed_out && side.may_grow_to(if is_clean(&side) { needed } else { LEAST_ATTEMPTS }) {
            self.more(bench, &mut side, needed).await?;
        }
        Ok(side)
    }

    async fn alone(&self, bench: &Bench<'_>, side: &mut Side) -> Result<Ending, Halt> {
        let tree = &bench.checkout.tree;
        let program = self.reproducer.program(tree, bench.lab.settings.timeout());
        let trial = Trial::run(bench, self.reproducer, &program).await?;
        let execution = &trial.executed.execution;
        let ending = execution.ending();
        side.tests_run = self.reproducer.observe(tree, &program, execution).tests_run;
        side.transcript = format!("Output of attempt {}:\n", side.attempts.len() + 1);
        for (step, output) in program.build.iter().chain(&program.run).zip(execution.build.iter().chain(&execution.run))
        {
            let text = [output.stdout.trim_end(), output.stderr.trim_end()].join("\n");
            side.transcript +=
                &format!("$ {}\n{}\n[exit {}]\n", step.line, text.trim_matches('\n'), output.ending.exit_code());
        }
        side.attempts.push(self.held(trial.record(bench, side.phase)?));
        Ok(ending)
    }

    /// Adds a batch, towards `total` attempts.
    async fn more(&self, bench: &Bench<'_>, side: &mut Side, total: usize) -> Result<(), Halt> {
        let done = side.attempts.len();
        let count = (total - done).min(LEAST_ATTEMPTS - done % LEAST_ATTEMPTS);
        let attempts = run_attempts(bench, self.reproducer, count, side.phase).await?;
        side.attempts.extend(attempts.into_iter().map(|attempt| self.held(attempt)));
        Ok(())
    }

    fn held(&self, attempt: Attempt) -> Attempt {
        let judgement = attempt.judgement.clone().held_to(&self.fingerprint);
        let judgement = match self.cure {
            Some(cure) => cure.examine(judgement, &attempt.seen),
            None => judgement,
        };
        attempt.judged(judgement)
    }
}

impl Side {
    fn new(phase: &'static str) -> Self {
        Self { phase, started: Instant::now(), attempts: Vec::new(), tests_run: None, transcript: String::new() }
    }

    fn may_grow_to(&self, total: usize) -> bool {
        self.attempts.len() < total && self.started.elapsed() < BUDGET
    }

    fn count(&self, outcome: Outcome) -> usize {
        self.attempts.iter().filter(|attempt| attempt.judgement.outcome == outcome).count()
    }

    pub fn first(&self, outcome: Outcome) -> Option<&Judgement> {
        self.attempts.iter().map(|attempt| &attempt.judgement).find(|judgement| judgement.outcome == outcome)
    }

    /// The standard output of an attempt that showed the bug.
    pub fn printed_with_bug(&self) -> &str {
        let matched = self.attempts.iter().find(|attempt| attempt.judgement.outcome == Outcome::Matched);
        matched.map_or("", |attempt| &attempt.seen.stdout)
    }

    /// Such as `3 of 10 attempts`.
    pub fn share(&self, outcome: Outcome) -> String {
        let total = self.attempts.len();
        format!("{} of {total} attempt{}", self.count(outcome), if total == 1 { "" } else { "s" })
    }

    /// How many clean attempts show that the bug of this side is gone. `None` if it is too rare for that.
    pub fn clean_attempts_needed(&self) -> Option<usize> {
        clean_attempts_needed(self.count(Outcome::Matched), self.attempts.len())
    }

    pub fn facts(&self) -> Vec<AttemptFacts> {
        self.attempts.iter().map(|attempt| attempt.facts.clone()).collect()
    }

    pub fn log(&self, title: &str) -> String {
        let mut log = format!("{title}: {}\n\n{}\n", tally(&self.facts()), self.transcript);
        for (number, Attempt { facts, .. }) in (1..).zip(&self.attempts) {
            let AttemptFacts { outcome, exit_code, logs, rule, .. } = facts;
            writeln!(log, "{number}. {outcome:?}, exit {exit_code}, {logs}/: {rule}").unwrap_or_default();
        }
        log
    }
}

/// Reckons with the lowest rate that the attempts leave likely, and never asks for fewer attempts than they were.
fn clean_attempts_needed(matched: usize, attempts: usize) -> Option<usize> {
    let (lowest_rate, _) = rate_interval(matched, attempts);
    let needed = (1..=MOST_AFTER).find(|&count| (1.0 - lowest_rate).powf(count as f64) <= MISS)?;
    Some(needed.max(attempts).max(LEAST_ATTEMPTS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rarer_bug_takes_more_clean_attempts() {
        let needed = [(10, 10), (5, 10), (6, 20), (5, 50), (1, 60), (0, 60)]
            .map(|(matched, of)| clean_attempts_needed(matched, of));
        assert_eq!(needed, [Some(10), Some(18), Some(30), Some(104), None, None]);
    }
}
