//! Finds an earlier commit without the bug.

use std::collections::HashMap;

use super::survey::{BUDGET_VARIABLE, CommitSurvey, FETCH_HISTORY, no_answer};
use crate::report::history::short;
use crate::report::{Problem, one_line};
use crate::request::Halt;
use crate::search::bisect::versions::thinned;
use crate::verdict::Outcome;

/// Past this many in a row, older commits will not run either.
const MAX_SKIPS_IN_A_ROW: usize = 6;

/// The older end of a search.
#[derive(Clone)]
pub struct End {
    pub commit: String,
    /// Its name, and why it was chosen.
    pub words: String,
}

impl End {
    pub fn new(commit: &str, name: &str, why: &str) -> Self {
        Self { commit: commit.into(), words: format!("{} ({why})", one_line(name, 80)) }
    }
}

impl CommitSurvey<'_> {
    /// `--good`, else the report's last good version, else, for a bisection, whatever stepping back finds.
    pub async fn good_end(&mut self) -> Result<Option<End>, Halt> {
        if let Some(given) = &self.case.options.good {
            let found = self.versions.repo.resolve(given).ok().or_else(|| Some(self.versions.resolve(given)?.0));
            return match self.usable(found, given, "given with --good").await? {
                Ok(end) => Ok(Some(end)),
                Err(problem) => Err(Halt::BadInput(problem)),
            };
        }
        if let Some(version) = self.case.lab.subject.ledger().and_then(|ledger| ledger.last_known_good.clone()) {
            let found = self.versions.resolve(&version).map(|(commit, _)| commit);
            match self.usable(found, &version, "the report's last good version").await? {
                Ok(end) => return Ok(Some(end)),
                Err(problem) => self.found.notes.push(problem.message),
            }
        }
        if self.case.options.bisect { self.step_back().await.map(Some) } else { Ok(None) }
    }

    /// The end that somebody named, or what is wrong with it.
    async fn usable(&mut self, commit: Option<String>, name: &str, why: &str) -> Result<Result<End, Problem>, Halt> {
        let end = End::new(commit.as_deref().unwrap_or_default(), name, why);
        let is_linked = commit.is_some() && self.versions.repo.is_ancestor(&end.commit, &self.head)?;
        let (fault, next_step) = match (commit, is_linked) {
            (_, false) if self.versions.repo.is_shallow() => {
                ("is not in this revision's history, as the clone is shallow.".into(), FETCH_HISTORY)
            }
            (None, _) => {
                ("names no single tag or commit of the repository.".into(), "Check its spelling, or fetch it.")
            }
            (_, false) => (
                "is no ancestor of the revision under test.".into(),
                "Pass one that is with --good, such as their `git merge-base`.",
            ),
            (Some(commit), true) => match self.try_end(&commit).await? {
                Outcome::Absent => return Ok(Ok(end)),
                Outcome::Matched => ("has the bug too.".into(), "Pass an earlier one, or leave --good out."),
                Outcome::Different => (
                    format!("cannot be shown to be good. {}", self.reason(&commit)),
                    "Pass one at which the reproducer runs to its end, or leave --good out.",
                ),
            },
        };
        Ok(Err(Problem::new(format!("The revision {} {fault}", end.words), next_step)))
    }

    /// No other end would be tried in place of `--good`, and a bisection confirms the commits that its answer rests on.
    async fn try_end(&mut self, commit: &str) -> Result<Outcome, Halt> {
        let options = self.case.options;
        if options.bisect && options.good.is_some() { self.look(commit).await } else { self.prove(commit).await }
    }

    async fn step_back(&mut self) -> Result<End, Halt> {
        let mut oldest_bad = self.head.clone();
        let mut last_skip = String::new();
        for by_release in [true, false] {
            let ends = if by_release { self.earlier_releases()? } else { self.commits_before(&oldest_bad)? };
            let mut skips = 0;
            for end in thinned(ends) {
                if self.is_out_of_time() {
                    let next_step = format!("Pass one with --good, or raise {BUDGET_VARIABLE}.");
                    let message = "The time ran out before a good revision was found. The bug is there at";
                    return Err(no_answer(format!("{message} {}.", short(&oldest_bad)), &next_step));
                }
                match self.prove(&end.commit).await? {
                    Outcome::Absent => return Ok(end),
                    Outcome::Matched => (oldest_bad, skips) = (end.commit, 0),
                    Outcome::Different if skips == 0 => {
                        last_skip = format!(" {} was skipped. {}", end.words, self.reason(&end.commit));
                        skips = 1;
                    }
                    Outcome::Different => skips += 1,
                }
                if skips == MAX_SKIPS_IN_A_ROW {
                    break;
                }
            }
        }
        let message = format!("No good revision was found: the bug is there as far back as {}", short(&oldest_bad));
        Err(match self.versions.repo.is_shallow() {
            true => Halt::BadInput(Problem::new(format!("{message}, and the clone is shallow."), FETCH_HISTORY)),
            false => no_answer(format!("{message}.{last_skip}"), "If you know a good one, pass it with --good."),
        })
    }

    /// Newest first.
    fn earlier_releases(&self) -> Result<Vec<End>, Halt> {
        let names: HashMap<&String, &String> =
            self.versions.releases().into_iter().map(|tag| (&tag.commit, &tag.name)).collect();
        let end = |commit: &String| Some(End::new(commit, names.get(commit)?, "an earlier release"));
        Ok(self.versions.repo.ancestors(&self.head, false)?.iter().filter_map(end).collect())
    }

    fn commits_before(&self, commit: &str) -> Result<Vec<End>, Halt> {
        let end = |commit: &String| End::new(commit, short(commit), "an earlier commit");
        Ok(self.versions.repo.ancestors(commit, true)?.iter().map(end).collect())
    }
}
