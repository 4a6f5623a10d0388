//! Finds the commit at which a bug came or went.
//!
//! The search keeps nothing but a tally for each commit, and works the next step out anew each time. So when more
//! attempts overturn a clean result, it backs up by itself.

mod odds;
#[cfg(test)]
mod tests;
pub mod versions;

pub use odds::{CONFIDENCE, CONFIRMING_ATTEMPTS, Tally, confidence, confirmation};

use crate::verdict::Outcome;

/// Broken commits come in stretches. With this many in the range, only its two edges are searched further.
const MAX_SKIPS: usize = 12;
/// How much more a gap beside a proven commit promises than one between two skipped commits.
const EDGE_WEIGHT: usize = 8;

pub struct Bisection {
    /// Each commit's parents, which come before it. The last commit is the new end.
    parents: Vec<Vec<usize>>,
    old_end: usize,
    /// `Absent` in the search for a cause, and `Matched` in the search for a fix.
    old_outcome: Outcome,
    tallies: Vec<Tally>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Try {
        commit: usize,
        attempts: usize,
    },
    /// This end does not behave as an end must.
    WrongEnd(usize),
    Done,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    /// The commits among which the change lies, oldest first.
    pub range: Vec<usize>,
    /// Whether the commits on both sides of the range had their confirming attempts, and reached [`CONFIDENCE`].
    pub is_confirmed: bool,
    pub confidence: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Side {
    Old,
    New,
    Skipped,
    Untried,
}

/// What follows from the side of each commit.
struct View {
    sides: Vec<Side>,
    /// Whether a commit descends from an old one. A branch that forked before the old end may look new for another
    /// reason, such as being older than the bug, so only these can narrow the range from above.
    anchored: Vec<bool>,
    range: Vec<usize>,
    /// The last old commits below the range, and the new commit that ends it.
    bounds: Vec<usize>,
}

impl Bisection {
    pub fn new(parents: Vec<Vec<usize>>, old_end: usize, old_outcome: Outcome) -> Self {
        Self { tallies: vec![Tally::default(); parents.len()], parents, old_end, old_outcome }
    }

    /// Takes all that is known of a commit so far.
    pub fn record(&mut self, commit: usize, tally: Tally) {
        self.tallies[commit] = tally;
    }

    pub fn next(&self) -> Next {
        for (end, wanted) in [(self.new_end(), Side::New), (self.old_end, Side::Old)] {
            match self.side(end) {
                Side::Untried => return Next::Try { commit: end, attempts: CONFIRMING_ATTEMPTS },
                side if side != wanted => return Next::WrongEnd(end),
                _ => {}
            }
        }
        let view = self.view(|_| true);
        if let Some(commit) = self.untried(&view) {
            return Next::Try { commit, attempts: Tally::of_bug(&self.tallies).attempts_to_look() };
        }
        match confirmation(&self.tallies_of(&view.bounds)) {
            Some((at, attempts)) => Next::Try { commit: view.bounds[at], attempts },
            None => Next::Done,
        }
    }

    /// How many attempts are likely to follow those at `commit`.
    pub fn attempts_after(&self, commit: usize) -> usize {
        let others = self.view(|_| true).bounds.into_iter().filter(|&bound| bound != commit);
        others.map(|bound| self.tallies[bound].shortfall()).sum()
    }

    /// The best answer so far. For a flaky bug, clean commits with too few attempts behind them do not count.
    pub fn answer(&self) -> Answer {
        let bug = Tally::of_bug(&self.tallies);
        let view = self.view(|_| true);
        let bounds = self.tallies_of(&view.bounds);
        let is_confirmed = confirmation(&bounds).is_none() && confidence(&bounds) >= CONFIDENCE;
        if is_confirmed {
            return Answer { range: view.range, is_confirmed, confidence: confidence(&bounds) };
        }
        let view = self.view(|tally| !bug.is_flaky() || confidence(&[bug, tally]) >= CONFIDENCE);
        let mut sides = self.tallies_of(&view.bounds);
        sides.retain(|tally| tally.matched == 0);
        sides.push(bug);
        Answer { range: view.range, is_confirmed, confidence: confidence(&sides) }
    }

    fn new_end(&self) -> usize {
        self.parents.len() - 1
    }

    fn tallies_of(&self, commits: &[usize]) -> Vec<Tally> {
        commits.iter().map(|&commit| self.tallies[commit]).collect()
    }

    fn side(&self, commit: usize) -> Side {
        match self.tallies[commit].outcome() {
            None => Side::Untried,
            Some(Outcome::Different) => Side::Skipped,
            Some(outcome) if outcome == self.old_outcome => Side::Old,
            Some(_) => Side::New,
        }
    }

    fn view(&self, counts_as_clean: impl Fn(Tally) -> bool) -> View {
        let side = |(commit, &tally): (usize, &Tally)| match commit {
            _ if commit == self.old_end => Side::Old,
            _ if commit == self.new_end() => Side::New,
            _ if tally.outcome() == Some(Outcome::Absent) && !counts_as_clean(tally) => Side::Untried,
            _ => self.side(commit),
        };
        let sides: Vec<Side> = self.tallies.iter().enumerate().map(side).collect();
        let all = || 0..sides.len();
        let anchored = self.descendants(|commit| sides[commit] == Side::Old);
        let top = all().find(|&commit| sides[commit] == Side::New && anchored[commit]).unwrap_or(self.new_end());
        let below = self.ancestors(|commit| commit == top);
        let is_old = |commit: usize| below[commit] && sides[commit] == Side::Old;
        let cleared = self.ancestors(is_old);
        View {
            range: all().filter(|&commit| below[commit] && !cleared[commit] && !is_old(commit)).chain([top]).collect(),
            bounds: all().filter(|&commit| is_old(commit) && !cleared[commit]).chain([top]).collect(),
            anchored,
            sides,
        }
    }

    /// The commit that would say most: one that descends from an old commit, else one on a branch that does not,
    /// else the commit at which such a branch forked.
    fn untried(&self, view: &View) -> Option<usize> {
        let after_new = self.descendants(|commit| view.sides[commit] == Side::New);
        let (anchored, adrift): (Vec<usize>, Vec<usize>) = view.range.iter().partition(|&&at| view.anchored[at]);
        let open: Vec<usize> = adrift.iter().copied().filter(|&commit| !after_new[commit]).collect();
        let is_fork =
            |parent: &usize| view.sides[*parent] == Side::Untried && view.range.binary_search(parent).is_err();
        middle_of_best_gap(&anchored, &view.sides)
            .or_else(|| middle_of_best_gap(&open, &view.sides))
            .or_else(|| open.iter().flat_map(|&commit| &self.parents[commit]).copied().find(is_fork))
    }

    /// For each commit, whether it is a proper descendant of a chosen one.
    fn descendants(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut marked = vec![false; self.parents.len()];
        for (commit, parents) in self.parents.iter().enumerate() {
            marked[commit] = parents.iter().any(|&parent| marked[parent] || is_chosen(parent));
        }
        marked
    }

    /// For each commit, whether it is a proper ancestor of a chosen one.
    fn ancestors(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut marked = vec![false; self.parents.len()];
        for (commit, parents) in self.parents.iter().enumerate().rev() {
            if marked[commit] || is_chosen(commit) {
                parents.iter().for_each(|&parent| marked[parent] = true);
            }
        }
        marked
    }
}

/// Skipped commits cut the untried ones into gaps. Halving those finds the way out of a broken stretch in few steps.
fn middle_of_best_gap(commits: &[usize], sides: &[Side]) -> Option<usize> {
    let open: Vec<usize> = commits.iter().copied().filter(|&commit| sides[commit] != Side::New).collect();
    let gaps: Vec<&[usize]> = open.split(|&commit| sides[commit] == Side::Skipped).collect();
    let promise = |&(at, gap): &(usize, &&[usize])| match at == 0 || at == gaps.len() - 1 {
        true => gap.len() * EDGE_WEIGHT,
        false if gaps.len() > MAX_SKIPS => 0,
        false => gap.len(),
    };
    let (_, gap) = gaps.iter().enumerate().filter(|gap| promise(gap) > 0).max_by_key(promise)?;
    Some(gap[gap.len() / 2])
}
