//! How many attempts it takes to believe that a commit is free of a bug.

use crate::verdict::Outcome;

/// No commit is named, and no bug called fixed, below this.
pub const CONFIDENCE: f64 = 0.99;
/// The least that a side of a change gets, once an attempt there has not shown the bug.
pub const CONFIRMING_ATTEMPTS: usize = 10;
/// Enough for a side that shows it every time. That side only gives the rate, and the clean side bears the proof.
const STEADY_ATTEMPTS: usize = 5;
const MAX_ATTEMPTS: usize = 100;
/// A step of the search may miss the bug this often, since confirming finds that out.
const MISS_IN_A_STEP: f64 = 0.05;

/// How the attempts at one commit ended. A commit that cannot be set up counts as one different attempt.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub matched: usize,
    pub absent: usize,
    pub different: usize,
}

impl Tally {
    /// The sum of those that show the bug.
    pub fn of_bug<'a>(tallies: impl IntoIterator<Item = &'a Self>) -> Self {
        tallies.into_iter().filter(|tally| tally.matched > 0).fold(Self::default(), |sum, tally| Self {
            matched: sum.matched + tally.matched,
            absent: sum.absent + tally.absent,
            different: sum.different + tally.different,
        })
    }

    pub fn add(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Matched => self.matched += 1,
            Outcome::Absent => self.absent += 1,
            Outcome::Different => self.different += 1,
        }
    }

    pub fn attempts(self) -> usize {
        self.matched + self.absent + self.different
    }

    /// One match shows the bug. Only clean attempts, and nothing else, show its absence.
    pub fn outcome(self) -> Option<Outcome> {
        [(self.matched, Outcome::Matched), (self.different, Outcome::Different), (self.absent, Outcome::Absent)]
            .into_iter()
            .find_map(|(count, outcome)| (count > 0).then_some(outcome))
    }

    pub fn is_flaky(self) -> bool {
        self.matched < self.attempts()
    }

    /// The attempts that it still needs as a side of a change, at the least.
    pub fn shortfall(self) -> usize {
        let is_steady = self.matched > 0 && !self.is_flaky();
        if is_steady { STEADY_ATTEMPTS } else { CONFIRMING_ATTEMPTS }.saturating_sub(self.attempts())
    }

    /// For a bug with this tally: the attempts of one step of the search.
    pub fn attempts_to_look(self) -> usize {
        if self.is_flaky() { self.attempts_to_miss_at_most(MISS_IN_A_STEP) } else { 1 }
    }

    /// For a bug with this tally: the clean attempts that prove an end of the search.
    pub fn attempts_to_prove(self) -> usize {
        self.attempts_to_miss_at_most(1.0 - CONFIDENCE)
    }

    fn attempts_to_miss_at_most(self, chance: f64) -> usize {
        (1..MAX_ATTEMPTS).find(|&clean| self.chance_to_hide(clean) <= chance).unwrap_or(MAX_ATTEMPTS)
    }

    /// The chance that a bug with this tally stays hidden in `clean` more attempts. This is Laplace's rule of
    /// succession, which allows for the rate being only an estimate.
    fn chance_to_hide(self, clean: usize) -> f64 {
        let misses = self.attempts() - self.matched;
        (0..clean).map(|more| (misses + more + 1) as f64 / (self.attempts() + more + 2) as f64).product()
    }
}

/// The chance that each clean commit would have shown the bug, had it had the bug as often as the others.
pub fn confidence(sides: &[Tally]) -> f64 {
    let bug = Tally::of_bug(sides);
    sides.iter().filter(|side| side.matched == 0).map(|side| 1.0 - bug.chance_to_hide(side.absent)).product()
}

/// Which of the commits around a change needs more attempts, and how many. Clean ones go first, as they may turn.
pub fn confirmation(sides: &[Tally]) -> Option<(usize, usize)> {
    let each = || sides.iter().enumerate();
    if let Some((at, side)) = each().filter(|(_, side)| side.shortfall() > 0).min_by_key(|(_, side)| side.matched) {
        return Some((at, side.shortfall()));
    }
    let open = each().filter(|(_, side)| side.attempts() < MAX_ATTEMPTS);
    let (at, side) = open.min_by_key(|(_, side)| (side.attempts(), side.matched))?;
    (confidence(sides) < CONFIDENCE).then_some((at, CONFIRMING_ATTEMPTS.min(MAX_ATTEMPTS - side.attempts())))
}
