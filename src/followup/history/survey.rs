//! Runs the reproducer at other commits, and keeps a tally for each.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use crate::followup::case::Case;
use crate::followup::freeze::Frozen;
use crate::git::blob_id;
use crate::investigate::{Attempt, Finding, run_attempts, run_expected_attempts};
use crate::prepare::{Bench, Versions};
use crate::report::history::{Bisect, ReportedVersion, TriedCommit, Waypoint, short};
use crate::report::{ObservedFailure, Problem, ReproducerOrigin, one_line};
use crate::request::Halt;
use crate::search::bisect::{Tally, confirmation};
use crate::verdict::{Judgement, Outcome, Status, reconsider};

pub const BUDGET_VARIABLE: &str = "REPROFORGE_HISTORY_SECONDS";
pub const FETCH_HISTORY: &str = "Run `git fetch --unshallow --tags`, or give actions/checkout `fetch-depth: 0`.";
const DEFAULT_BUDGET_SECONDS: u64 = 1800;
/// Confirming comes back to commits that were tried shortly before. Others come from the set-up cache.
const KEPT_READY: usize = 6;
/// How many attempts at other commits are likely to follow a look at one.
const LIKELY_TO_FOLLOW: usize = 3;
/// Stands for the files under test when they are those of no commit.
const WORK_TREE: &str = "work tree";

/// What other commits showed.
#[derive(Default)]
pub struct History {
    pub reported_version: Option<ReportedVersion>,
    pub bisect: Option<Bisect>,
    pub line: Vec<Waypoint>,
    /// The commit that had fixed the bug, which shows again.
    pub came_back_after: Option<String>,
    pub notes: Vec<String>,
    pub reconsidered: Option<Reconsidered>,
}

/// A finding's status, after the further attempts at the files under test.
pub struct Reconsidered {
    pub status: Status,
    pub late_attempts: Vec<Attempt>,
}

impl History {
    /// The finding with its further attempts, if it had any.
    pub fn revised(&self, finding: &Finding) -> Option<Finding> {
        let Reconsidered { status, late_attempts } = self.reconsidered.as_ref()?;
        let attempts = [finding.attempts.as_slice(), late_attempts].concat();
        Some(Finding { reproducer: finding.reproducer.clone(), attempts, status: *status })
    }
}

pub struct CommitSurvey<'a> {
    pub case: &'a Case<'a>,
    pub versions: Versions<'a>,
    pub found: History,
    /// The finding's, until further attempts or the reporter's version say otherwise.
    pub status: Status,
    /// The commit under test, or the one that a dirty work tree started from.
    pub head: String,
    /// The files under test: `head`, unless the work tree is dirty.
    pub tested: String,
    /// The first failure that matched. All others are held to its fingerprint.
    pub failure: Option<ObservedFailure>,
    /// The reproducer with the files that its command names, which other commits may lack.
    pub frozen: Frozen,
    /// Those of its files that are the project's, and so have a past of their own. Each comes with its id at `head`.
    committed: Vec<(String, String)>,
    /// Whether other commits get those as they are today.
    carries_files: bool,
    visits: Vec<Visit>,
    ready: VecDeque<Bench<'a>>,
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
    /// The reproducer's files that it was run with as they were, and not as they are today.
    older_files: Vec<String>,
}

impl<'a> CommitSurvey<'a> {
    /// `None` if there is no other commit to try.
    pub async fn begin(case: &'a Case<'a>) -> Result<Option<Self>, Halt> {
        let versions = Versions::of(case.lab.subject).await?;
        let Some((versions, head)) = versions.zip(case.bench.checkout.revision.clone()) else { return Ok(None) };
        let tested = if case.bench.checkout.dirty { WORK_TREE.into() } else { head.clone() };
        let (tree, reproducer) = (&case.bench.checkout.tree, &case.finding.reproducer);
        let frozen = Frozen::new(tree, reproducer)?;
        let committed = |path: &String| {
            let id = versions.repo.blob_at(&head, path)?.id();
            let is_edited = tested != head && tree.version(path).ok()?.is_none_or(|now| blob_id(&now.content) != id);
            (!is_edited && reproducer.inputs.iter().all(|input| input.path != *path)).then(|| (path.clone(), id))
        };
        let committed = frozen.paths.iter().filter_map(committed).collect();
        let mut survey = Self {
            case,
            versions,
            found: History::default(),
            status: case.finding.status,
            head,
            tested: tested.clone(),
            failure: None,
            frozen,
            committed,
            carries_files: false,
            visits: Vec::new(),
            ready: VecDeque::new(),
            late_attempts: Vec::new(),
            started: Instant::now(),
            budget: budget()?,
        };
        case.finding.attempts.iter().for_each(|attempt| survey.count(&tested, &attempt.judgement));
        survey.offer(case.bench);
        Ok(Some(survey))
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
        self.run_before(commit, count, 0).await
    }

    /// `later` attempts follow at other commits. Their containers can start now, where commits share a footing.
    pub async fn run_before(&mut self, commit: &str, count: usize, later: usize) -> Result<Tally, Halt> {
        let (case, lab) = (self.case, self.case.lab);
        if commit == self.tested {
            lab.progress.stage("Confirming the verdict");
            for attempt in run_attempts(case.bench, &case.finding.reproducer, count, "attempt").await? {
                self.count(commit, &attempt.judgement);
                self.late_attempts.push(attempt);
            }
        } else if let Some(bench) = self.prepare(commit).await? {
            lab.progress.stage(&format!("Trying {}", short(commit)));
            let phase = format!("commit-{}", short(commit));
            let (mut reproducer, older) = (self.frozen.reproducer.clone(), &self.visit(commit).older_files);
            reproducer.inputs.retain(|input| !older.contains(&input.path));
            bench.expect(count + if bench.layer.is_amended() { later } else { 0 });
            for attempt in run_expected_attempts(&bench, &reproducer, count, &phase).await? {
                self.count(commit, &attempt.judgement);
            }
            self.ready.push_front(bench);
            self.ready.truncate(KEPT_READY);
        }
        Ok(self.tally(commit))
    }

    /// Tries a commit as often as a step of a search does.
    pub async fn look(&mut self, commit: &str) -> Result<Outcome, Halt> {
        self.while_clean(commit, self.bug().attempts_to_look()).await
    }

    /// Tries a commit until it shows the bug, is skipped, or has run clean often enough to be an end of a search.
    pub async fn prove(&mut self, commit: &str) -> Result<Outcome, Halt> {
        let wanted = self.bug().attempts_to_prove();
        self.look(commit).await?;
        self.while_clean(commit, wanted).await
    }

    fn bug(&self) -> Tally {
        Tally::of_bug(self.visits.iter().map(|visit| &visit.tally))
    }

    async fn while_clean(&mut self, commit: &str, wanted: usize) -> Result<Outcome, Halt> {
        let tally = self.tally(commit);
        if tally.absent == tally.attempts() && tally.absent < wanted {
            self.run_before(commit, wanted - tally.absent, LIKELY_TO_FOLLOW).await?;
        }
        Ok(self.tally(commit).outcome().unwrap_or(Outcome::Different))
    }

    /// Gives both sides their confirming attempts. False if the clean one did not stay so, or the time ran out.
    pub async fn confirm(&mut self, buggy: &str, clean: &str) -> Result<bool, Halt> {
        while self.tally(clean).outcome() == Some(Outcome::Absent) {
            match confirmation(&[self.tally(buggy), self.tally(clean)]) {
                None => return Ok(true),
                Some(_) if self.is_out_of_time() => break,
                Some((side, attempts)) => {
                    let later = self.tally([clean, buggy][side]).shortfall();
                    self.run_before([buggy, clean][side], attempts, later).await?
                }
            };
        }
        Ok(false)
    }

    /// The commit, ready to run, if the bug is absent there.
    pub async fn take_good(&mut self, commit: &str) -> Result<Option<Bench<'a>>, Halt> {
        if self.tally(commit).outcome() == Some(Outcome::Absent) { self.prepare(commit).await } else { Ok(None) }
    }

    /// The reproducer's files that a commit lacks, or has in another form.
    pub fn files_unlike_todays(&self, commit: &str) -> Vec<String> {
        let is_unlike = |(path, id): &&(String, String)| {
            self.versions.repo.blob_at(commit, path).is_none_or(|blob| blob.id() != *id)
        };
        self.committed.iter().filter(is_unlike).map(|(path, _)| path.clone()).collect()
    }

    /// The reproducer's files whose older form, or lack, may be why a commit had this outcome.
    pub fn older_files_at(&self, outcome: Outcome) -> Vec<String> {
        let visits = self.visits.iter().filter(|visit| visit.tally.outcome() == Some(outcome));
        Vec::from_iter(visits.flat_map(|visit| visit.older_files.clone()).collect::<BTreeSet<_>>())
    }

    /// Forgets what those files had a part in, and lays today's over every commit from now on. Gives what was found.
    pub fn start_carrying_files(&mut self) -> History {
        self.visits.retain(|visit| visit.older_files.is_empty());
        self.ready.clear();
        self.carries_files = true;
        std::mem::take(&mut self.found)
    }

    /// `None` for a commit that must be skipped.
    async fn prepare(&mut self, commit: &str) -> Result<Option<Bench<'a>>, Halt> {
        if let Some(at) = self.ready.iter().position(|ready| ready.checkout.revision.as_deref() == Some(commit)) {
            return Ok(self.ready.remove(at));
        }
        let older = if self.carries_files { Vec::new() } else { self.files_unlike_todays(commit) };
        let kept: Vec<String> = self.frozen.paths.iter().filter(|path| !older.contains(path)).cloned().collect();
        self.visit(commit).older_files = older;
        let problem = match self.case.lab.bench_at(self.versions.repo, commit, &kept).await? {
            Ok(bench) => {
                self.offer(&bench);
                return Ok(Some(bench));
            }
            Err(problem) => problem,
        };
        let visit = self.visit(commit);
        visit.tally.add(Outcome::Different);
        visit.reason = Some(problem.message);
        Ok(None)
    }

    /// An agent's reproducer is held to every file that it writes.
    fn offer(&self, bench: &Bench) {
        if self.frozen.reproducer.origin != ReproducerOrigin::Agent {
            bench.offer_as_footing();
        }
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

    /// Lets the further attempts at the files under test bear on the status.
    pub fn reconsider(&mut self) {
        let finding = self.case.finding;
        let late = self.late_attempts.iter().map(|attempt| attempt.judgement.clone());
        let judgements: Vec<Judgement> = finding.judgements().into_iter().chain(late).collect();
        self.status = reconsider(self.status, &finding.reproducer.claim, &judgements);
    }

    pub fn end(mut self) -> History {
        self.case.lab.footings.withdraw();
        self.reconsider();
        let reconsidered = Some(Reconsidered { status: self.status, late_attempts: self.late_attempts });
        History { reconsidered, ..self.found }
    }
}

fn budget() -> Result<Duration, Halt> {
    let given = std::env::var(BUDGET_VARIABLE).ok().filter(|text| !text.trim().is_empty());
    given.map_or(Ok(DEFAULT_BUDGET_SECONDS), |text| text.trim().parse()).map(Duration::from_secs).map_err(|_| {
        Halt::BadInput(Problem::new(format!("{BUDGET_VARIABLE} is not a number."), "Give whole seconds, such as 3600."))
    })
}

/// A question that has no answer, through nobody's fault.
pub fn no_answer(message: impl ToString, next_step: &str) -> Halt {
    Halt::Status(Status::Inconclusive, Problem::new(message, next_step))
}
