//! Runs the reproducer at other commits, and keeps a tally for each.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::revise::revise;
use crate::git::{GitError, Repo};
use crate::report::history::{TriedCommit, short};
use crate::report::{ObservedFailure, Problem, Report, one_line};
use crate::run::RunError;
use crate::run::attempt::Attempt;
use crate::run::error::Halt;
use crate::run::follow_up::Case;
use crate::run::freeze::Frozen;
use crate::run::lab::Lab;
use crate::run::setup::Prepared;
use crate::search::bisect::versions::Tag;
use crate::search::bisect::{Tally, confirmation};
use crate::verdict::{Judgement, Outcome, Status};
use crate::workspace::WorkspaceError;

pub const BUDGET_VARIABLE: &str = "REPROFORGE_HISTORY_SECONDS";
const DEFAULT_BUDGET_SECONDS: u64 = 1800;
/// Confirming comes back to commits that were tried shortly before. Others come from the set-up cache.
const KEPT_READY: usize = 6;
/// Stands for the files under test when they are those of no commit.
const WORK_TREE: &str = "work tree";

pub struct Probes<'a> {
    pub lab: &'a Lab<'a>,
    pub case: &'a Case<'a>,
    pub repo: Repo,
    pub tags: Vec<Tag>,
    pub project_name: String,
    /// The commit under test, or the one that a dirty work tree started from.
    pub head: String,
    /// The files under test: `head`, unless the work tree is dirty.
    pub tested: String,
    /// The first failure that matched. All others are held to its fingerprint.
    pub failure: Option<ObservedFailure>,
    /// The reproducer with the files that its command names, which other commits may lack.
    frozen: Frozen,
    visits: Vec<Visit>,
    ready: VecDeque<Prepared>,
    /// Further attempts at the files under test, which belong to the verdict.
    late_attempts: Vec<Attempt>,
    started: Instant,
    budget: Duration,
}

#[derive(Default)]
struct Visit {
    commit: String,
    tally: Tally,
    /// Unlike the tally's, these leave out a set-up that failed.
    attempts: usize,
    reason: Option<String>,
}

impl<'a> Probes<'a> {
    pub fn new(lab: &'a Lab<'a>, case: &'a Case<'a>, repo: Repo, head: String, name: &str) -> Result<Self, Halt> {
        let tested = if case.prepared.checkout.dirty { WORK_TREE.into() } else { head.clone() };
        let mut probes = Self {
            lab,
            case,
            tags: repo.tags()?,
            repo,
            project_name: name.into(),
            head,
            tested: tested.clone(),
            failure: None,
            frozen: lab.frozen(case.prepared, &case.verdict.reproducer)?,
            visits: Vec::new(),
            ready: VecDeque::new(),
            late_attempts: Vec::new(),
            started: Instant::now(),
            budget: budget()?,
        };
        case.verdict.attempts.iter().for_each(|attempt| probes.count(&tested, &attempt.judgement));
        Ok(probes)
    }

    pub fn is_out_of_time(&self) -> bool {
        self.started.elapsed() >= self.budget
    }

    pub fn tally(&self, commit: &str) -> Tally {
        self.visits.iter().find(|visit| visit.commit == commit).map(|visit| visit.tally).unwrap_or_default()
    }

    pub fn tried(&self) -> impl Iterator<Item = TriedCommit> {
        self.visits.iter().filter(|visit| visit.commit != WORK_TREE).filter_map(|visit| {
            let outcome = visit.tally.outcome()?;
            let reason = visit.reason.clone().filter(|_| outcome == Outcome::Different);
            let (commit, matched) = (visit.commit.clone(), visit.tally.matched);
            Some(TriedCommit { commit, outcome, matched, attempts: visit.attempts, reason })
        })
    }

    /// Why a commit was skipped.
    pub fn reason(&self, commit: &str) -> String {
        self.tried().find(|tried| tried.commit == commit).and_then(|tried| tried.reason).unwrap_or_default()
    }

    /// Runs `count` more attempts at a commit.
    pub async fn run(&mut self, commit: &str, count: usize) -> Result<Tally, Halt> {
        let Self { lab, case, .. } = *self;
        if commit == self.tested {
            lab.progress.stage("Confirming the verdict");
            for attempt in lab.attempts(case.prepared, &case.verdict.reproducer, count, "attempt").await? {
                self.count(commit, &attempt.judgement);
                self.late_attempts.push(attempt);
            }
        } else if let Some(prepared) = self.prepare(commit).await? {
            lab.progress.stage(&format!("Trying {}", short(commit)));
            let phase = format!("commit-{}", short(commit));
            for attempt in lab.attempts(&prepared, &self.frozen.reproducer, count, &phase).await? {
                self.count(commit, &attempt.judgement);
            }
            self.ready.push_front(prepared);
            self.ready.truncate(KEPT_READY);
        }
        Ok(self.tally(commit))
    }

    /// Tries a commit until it shows the bug, is skipped, or has run clean often enough to be an end of a search.
    pub async fn prove(&mut self, commit: &str) -> Result<Outcome, Halt> {
        let bug = Tally::of_bug(self.visits.iter().map(|visit| &visit.tally));
        for wanted in [bug.attempts_to_look(), bug.attempts_to_prove()] {
            let tally = self.tally(commit);
            if tally.absent == tally.attempts() && tally.absent < wanted {
                self.run(commit, wanted - tally.absent).await?;
            }
        }
        Ok(self.tally(commit).outcome().unwrap_or(Outcome::Different))
    }

    /// Gives both sides their confirming attempts. False if the clean one did not stay so, or the time ran out.
    pub async fn confirm(&mut self, buggy: &str, clean: &str) -> Result<bool, Halt> {
        while self.tally(clean).outcome() == Some(Outcome::Absent) {
            match confirmation(&[self.tally(buggy), self.tally(clean)]) {
                None => return Ok(true),
                Some(_) if self.is_out_of_time() => break,
                Some((side, attempts)) => self.run([buggy, clean][side], attempts).await?,
            };
        }
        Ok(false)
    }

    /// The commit, ready to run, if the bug is absent there.
    pub async fn take_good(&mut self, commit: &str) -> Result<Option<Prepared>, Halt> {
        if self.tally(commit).outcome() == Some(Outcome::Absent) { self.prepare(commit).await } else { Ok(None) }
    }

    /// `None` for a commit that must be skipped. A failure of Docker or git is no reason to skip.
    async fn prepare(&mut self, commit: &str) -> Result<Option<Prepared>, Halt> {
        if let Some(at) = self.ready.iter().position(|ready| ready.checkout.revision.as_deref() == Some(commit)) {
            return Ok(self.ready.remove(at));
        }
        let tested = &self.case.prepared.checkout;
        let checkout = || self.frozen.laid_over(tested, tested.sibling(&self.repo, commit)?);
        let problem = match async { self.lab.prepare(checkout()?).await }.await {
            Ok(prepared) => return Ok(Some(prepared)),
            Err(Halt::Status(Status::SetupFailure, problem)) => problem,
            Err(Halt::Error(
                error @ (RunError::Git(GitError::NoSuchFolder { .. } | GitError::MissingSubmodule(_))
                | RunError::Workspace(WorkspaceError::TooLarge)),
            )) => Problem::of_error(&error),
            Err(halt) => return Err(halt),
        };
        let visit = self.visit(commit);
        visit.tally.add(Outcome::Different);
        visit.reason = Some(problem.message);
        Ok(None)
    }

    fn count(&mut self, commit: &str, judgement: &Judgement) {
        if self.failure.is_none() && judgement.outcome == Outcome::Matched {
            self.failure = judgement.failure.clone().map(Into::into);
        }
        let fingerprint = self.failure.as_ref().map_or("", |failure| &failure.fingerprint);
        let Judgement { outcome, failure, rule, .. } = judgement.clone().held_to(fingerprint);
        let visit = self.visit(commit);
        visit.tally.add(outcome);
        visit.attempts += 1;
        if outcome == Outcome::Different {
            let seen = failure.map(|failure| one_line(&ObservedFailure::from(failure).headline(), 160));
            visit.reason = Some(seen.map_or(rule.clone(), |seen| format!("{rule} Seen: {seen}")));
        }
    }

    fn visit(&mut self, commit: &str) -> &mut Visit {
        let at = self.visits.iter().position(|visit| visit.commit == commit).unwrap_or_else(|| {
            self.visits.push(Visit { commit: commit.into(), ..Visit::default() });
            self.visits.len() - 1
        });
        &mut self.visits[at]
    }

    /// Adds the further attempts at the files under test to the verdict.
    pub fn update_verdict(&self, report: &mut Report) -> Result<(), Halt> {
        let attempts: Vec<&Attempt> = self.case.verdict.attempts.iter().chain(&self.late_attempts).collect();
        for attempt in attempts.iter().skip(report.attempts.len()) {
            self.lab.recorder.draft.append("attempts.jsonl", &attempt.facts)?;
        }
        revise(report, &self.case.verdict.reproducer.claim, &attempts);
        Ok(())
    }
}

fn budget() -> Result<Duration, Halt> {
    let given = std::env::var(BUDGET_VARIABLE).ok().filter(|text| !text.trim().is_empty());
    given.map_or(Ok(DEFAULT_BUDGET_SECONDS), |text| text.trim().parse()).map(Duration::from_secs).map_err(|_| {
        Halt::BadInput(Problem::new(format!("{BUDGET_VARIABLE} is not a number."), "Give whole seconds, such as 3600."))
    })
}
