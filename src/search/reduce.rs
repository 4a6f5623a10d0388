//! Delta debugging over a list of texts. It hands out candidates, and is told which of them still fail.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use crate::language::parts::{Cut, cut};

/// The cuts that can be made in these texts, in passes from coarse to fine. A pass is in the order of the texts.
pub type Passes = Vec<Vec<Cut>>;

/// A pass is cut whole, then in halves, and so on. It is walked from its end, so that uses go before definitions, and
/// so that the cuts still to be tried keep their places when one succeeds.
#[derive(Debug, Clone, Copy)]
struct Cursor {
    pass: usize,
    chunk: usize,
    end: usize,
}

impl Cursor {
    fn start_of(pass: usize) -> Self {
        Self { pass, chunk: usize::MAX, end: usize::MAX }
    }
}

pub struct Candidate {
    pub texts: Vec<String>,
    cuts: Vec<Cut>,
    after: Cursor,
}

pub struct Reduction<F> {
    passes_of: F,
    best: Vec<String>,
    passes: Passes,
    cursor: Cursor,
    /// Whether this round over all passes has cut anything, so that another may cut more.
    progressed: bool,
    /// All the cuts that held in the last batch, made at once.
    joined: Option<Candidate>,
    asked: HashSet<u64>,
    hasher: RandomState,
}

impl<F: Fn(&[String]) -> Passes> Reduction<F> {
    pub fn new(texts: Vec<String>, passes_of: F) -> Self {
        Self {
            passes: passes_of(&texts),
            passes_of,
            best: texts,
            cursor: Cursor::start_of(0),
            progressed: false,
            joined: None,
            asked: HashSet::new(),
            hasher: RandomState::new(),
        }
    }

    /// The next candidate, on the guess that none of those since the last [`Self::tell`] will hold. Each is smaller
    /// than the best, and none that failed comes again.
    pub fn ask(&mut self) -> Option<Candidate> {
        loop {
            let candidate = self.joined.take().or_else(|| self.step())?;
            if size(&candidate.texts) < size(&self.best) && self.asked.insert(self.hasher.hash_one(&candidate.texts)) {
                return Some(candidate);
            }
        }
    }

    /// Takes those of a batch that held, in the order in which they were asked. The first becomes the best.
    pub fn tell(&mut self, held: Vec<Candidate>) {
        let (Some(first), Some(last)) = (held.first(), held.last()) else { return };
        // The others may be reached again from the new best.
        for other in &held[1..] {
            self.asked.remove(&self.hasher.hash_one(&other.texts));
        }
        // A joined candidate was cut from the best before this one, and has no cuts to join again.
        if held.len() > 1 && !first.cuts.is_empty() {
            let cuts: Vec<Cut> = held.iter().flat_map(|candidate| candidate.cuts.clone()).collect();
            self.joined = Some(Candidate { texts: cut(&self.best, &cuts), cuts: Vec::new(), after: last.after });
        }
        self.best.clone_from(&first.texts);
        (self.passes, self.cursor, self.progressed) = ((self.passes_of)(&self.best), first.after, true);
    }

    fn step(&mut self) -> Option<Candidate> {
        loop {
            let Some(pass) = self.passes.get(self.cursor.pass) else {
                if !std::mem::take(&mut self.progressed) {
                    return None;
                }
                self.cursor = Cursor::start_of(0);
                continue;
            };
            let (chunk, end) = (self.cursor.chunk.min(pass.len()), self.cursor.end.min(pass.len()));
            if end > 0 {
                self.cursor = Cursor { chunk, end: end.saturating_sub(chunk), ..self.cursor };
                let cuts = pass[self.cursor.end..end].to_vec();
                return Some(Candidate { texts: cut(&self.best, &cuts), cuts, after: self.cursor });
            }
            self.cursor = match chunk {
                0 | 1 => Cursor::start_of(self.cursor.pass + 1),
                _ => Cursor { chunk: chunk.div_ceil(2), end: usize::MAX, ..self.cursor },
            };
        }
    }
}

fn size(texts: &[String]) -> usize {
    texts.iter().map(String::len).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::parts::lines;

    /// The smallest text, and how many candidates it took.
    fn reduce(text: &str, batch: usize, holds: impl Fn(&str) -> bool) -> (String, usize) {
        let mut reduction = Reduction::new(vec![text.into()], |texts| vec![lines(0, &texts[0])]);
        let mut trials = 0;
        loop {
            let asked: Vec<Candidate> = std::iter::from_fn(|| reduction.ask()).take(batch).collect();
            if asked.is_empty() {
                return (reduction.best.concat(), trials);
            }
            trials += asked.len();
            reduction.tell(asked.into_iter().filter(|candidate| holds(&candidate.texts[0])).collect());
        }
    }

    fn numbered(count: usize) -> String {
        (0..count).map(|line| format!("<{line}>\n")).collect()
    }

    #[test]
    fn two_lines_in_a_thousand_are_found_within_the_default_trials() {
        for batch in [1, 4] {
            let (smallest, trials) =
                reduce(&numbered(1000), batch, |text| text.contains("<17>") && text.contains("<803>"));
            assert_eq!(smallest, "<17>\n<803>\n");
            assert!(trials <= 200, "{trials} trials in batches of {batch}");
        }
    }

    #[test]
    fn cuts_that_hold_alone_are_not_taken_to_hold_together() {
        let (smallest, _) = reduce("a\nb\n", 8, |text| !text.is_empty());
        assert_eq!(smallest, "a\n");
    }

    #[test]
    fn whatever_the_predicate_the_result_holds_and_no_single_line_can_go() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let count = random.usize(1..40);
            let mut pick = || format!("<{}>", random.usize(..count));
            let (needed, either, needs) = (pick(), [pick(), pick()], [[pick(), pick()], [pick(), pick()]]);
            let holds = |text: &str| {
                text.contains(&needed)
                    && either.iter().any(|line| text.contains(line))
                    && needs.iter().all(|[user, used]| !text.contains(user) || text.contains(used))
            };
            let (smallest, _) = reduce(&numbered(count), random.usize(1..9), holds);
            assert!(holds(&smallest), "seed {seed}");
            assert!(smallest.lines().all(|line| !holds(&smallest.replace(line, ""))), "seed {seed}: {smallest}");
        }
    }
}
