//! Carries out the steps that the search asks for, and reports where it ended.

use super::good_end::End;
use super::relapse::suspects;
use super::survey::{BUDGET_VARIABLE, CommitSurvey, no_answer};
use crate::git::history::Graph;
use crate::report::history::{Bisect, BisectEnding, Sought, short};
use crate::request::Halt;
use crate::search::bisect::{Bisection, CONFIDENCE, Next, confidence};
use crate::verdict::Outcome;

impl CommitSurvey<'_> {
    pub async fn find_fix(&mut self, buggy: &End) -> Result<(), Halt> {
        if self.case.options.good.is_some() {
            self.found.notes.push("--good was not used: the search for a fix starts where the bug was seen.".into());
        }
        if self.is_uncommitted(Sought::Fix).await? {
            return Ok(());
        }
        self.bisect(Sought::Fix, buggy).await
    }

    /// A dirty work tree says nothing of its commit, so that is tried too. If they differ, that is the answer.
    pub async fn is_uncommitted(&mut self, sought: Sought) -> Result<bool, Halt> {
        let (head, tested) = (self.head.clone(), self.tested.clone());
        if head == tested {
            return Ok(false);
        }
        let (buggy, clean) = match (self.prove(&head).await?, sought) {
            (Outcome::Absent, Sought::Cause) => (&tested, &head),
            (Outcome::Matched, Sought::Fix) => (&head, &tested),
            (Outcome::Different, _) => return Err(self.wrong_end(&head)),
            _ => return Ok(false),
        };
        let is_confirmed = self.confirm(buggy, clean).await?;
        if self.tally(clean).matched > 0 && sought == Sought::Cause {
            return Ok(false);
        }
        let confidence = confidence(&[self.tally(buggy), self.tally(clean)]);
        if !is_confirmed || confidence < CONFIDENCE {
            let message = "The work tree seems to differ from its commit in this bug, but that was not confirmed.";
            return Err(no_answer(message, "Commit the changes, or pass --revision HEAD."));
        }
        self.found.bisect = Some(self.unnamed(sought, BisectEnding::Uncommitted, confidence));
        Ok(true)
    }

    /// Where a bug came and went more than once, it is the last change that explains the revision under test.
    pub async fn bisect(&mut self, sought: Sought, from: &End) -> Result<(), Halt> {
        let mut from = from.clone();
        loop {
            let graph = self.versions.repo.graph(&from.commit, &self.head)?;
            let Some(found) = self.bisect_once(sought, &from, &graph).await? else { return Ok(()) };
            let undone = self.relapse(sought, &graph, found).await;
            let tried = self.tried().collect();
            self.found.bisect = self.found.bisect.take().map(|bisect| Bisect { tried, ..bisect });
            let Some(undone) = undone? else { return Ok(()) };
            self.found.bisect = None;
            let (came, again) = if sought == Sought::Cause { ("came", "gone") } else { ("went", "back") };
            let (found, at) = (short(&graph.commits[found]), short(&undone));
            self.found.notes.push(format!("The bug also {came} at {found}, but was {again} at {at}."));
            from = End::new(&undone, at, &format!("where the bug was {again}"));
        }
    }

    /// A commit after `found` that behaves as those before it do.
    async fn relapse(&mut self, sought: Sought, graph: &Graph, found: usize) -> Result<Option<String>, Halt> {
        let stack = self.failure.iter().flat_map(|seen| seen.failure.project_frames()).map(|frame| &frame.file);
        let releases = self.versions.releases().into_iter().map(|tag| &tag.commit).collect();
        for commit in suspects(self.versions.repo, graph, found, &stack.collect::<Vec<_>>(), &releases)? {
            if self.is_out_of_time() {
                self.found.notes.push("The time ran out before later commits were tried for a second change.".into());
                break;
            } else if self.prove(&commit).await? == outcome_before(sought) {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    /// Gives the commit by which the change had happened, if that is confirmed.
    async fn bisect_once(&mut self, sought: Sought, from: &End, graph: &Graph) -> Result<Option<usize>, Halt> {
        let mut search = Bisection::new(graph.parents.clone(), graph.old, outcome_before(sought));
        graph.commits.iter().enumerate().for_each(|(at, commit)| search.record(at, self.tally(commit)));
        let mut ended = Ok(());
        let cut_short = loop {
            match search.next() {
                Next::Done => break None,
                Next::WrongEnd(end) => return Err(self.wrong_end(&graph.commits[end])),
                Next::Try { .. } if self.is_out_of_time() => {
                    self.found.notes.push(format!("To give the bisection more time, raise {BUDGET_VARIABLE}."));
                    break Some(BisectEnding::OutOfTime);
                }
                Next::Try { commit, attempts } => {
                    match self.run_before(&graph.commits[commit], attempts, search.attempts_after(commit)).await {
                        Ok(tally) => search.record(commit, tally),
                        Err(halt) => {
                            ended = Err(halt);
                            break Some(BisectEnding::Interrupted);
                        }
                    }
                }
            }
        };

        let answer = search.answer();
        let ending = cut_short.unwrap_or(match (answer.is_confirmed, answer.range.len()) {
            (true, 1) => BisectEnding::Found,
            (true, _) => BisectEnding::Range,
            (false, _) => BisectEnding::TooFlaky,
        });
        let mut bisect = Bisect { from: Some(from.words.clone()), ..self.unnamed(sought, ending, answer.confidence) };
        let mut range = answer.range.iter().map(|&at| graph.commits[at].clone());
        if ending == BisectEnding::Found {
            let named = if sought == Sought::Cause { &mut bisect.first_bad } else { &mut bisect.fixed_by };
            *named = range.next();
            bisect.subject = named.as_ref().map(|commit| self.versions.repo.subject(commit)).transpose()?;
        }
        bisect.candidates = range.collect();
        self.found.bisect = Some(bisect);
        ended.map(|()| answer.range.last().copied().filter(|_| answer.is_confirmed && cut_short.is_none()))
    }

    pub fn unnamed(&self, sought: Sought, ending: BisectEnding, confidence: f64) -> Bisect {
        Bisect {
            first_bad: None,
            fixed_by: None,
            dependency: None,
            candidates: Vec::new(),
            confidence,
            sought,
            ending,
            subject: None,
            pull_request: None,
            first_release: None,
            from: None,
            tried: self.tried().collect(),
        }
    }

    fn wrong_end(&self, commit: &str) -> Halt {
        let fault = match self.tally(commit).outcome() {
            Some(Outcome::Matched) => "showed the bug after all.".into(),
            _ => format!("cannot be judged. {}", self.reason(commit)),
        };
        let next_step = if commit == self.head { "Pass another with --revision." } else { "Pass another with --good." };
        no_answer(format!("The commit {}, at one end of the search, {fault}", short(commit)), next_step)
    }
}

fn outcome_before(sought: Sought) -> Outcome {
    if sought == Sought::Cause { Outcome::Absent } else { Outcome::Matched }
}
