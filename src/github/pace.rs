//! Keeps a long series of writes within GitHub's secondary rate limits: one a second, and 500 an hour.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

const GAP: Duration = Duration::from_secs(1);
const HOUR: Duration = Duration::from_secs(3600);
const WRITES_AN_HOUR: u32 = 500;

pub struct Pace {
    /// How many processes write with the same token.
    sharers: u32,
    last_hour: VecDeque<Instant>,
}

impl Pace {
    pub fn new(sharers: u32) -> Self {
        Self { sharers: sharers.max(1), last_hour: VecDeque::new() }
    }

    /// Books the next write, and returns when it may be sent.
    pub fn book(&mut self, now: Instant) -> Instant {
        let mut at = self.last_hour.back().map_or(now, |last| now.max(*last + GAP * self.sharers));
        if self.last_hour.len() >= (WRITES_AN_HOUR / self.sharers).max(1) as usize {
            at = self.last_hour.pop_front().map_or(at, |oldest| at.max(oldest + HOUR));
        }
        self.last_hour.push_back(at);
        at
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_together_stay_within_the_limits() {
        let seconds = |sharers| {
            let (mut pace, start) = (Pace::new(sharers), Instant::now());
            (0..502).map(|_| (pace.book(start) - start).as_secs()).collect::<Vec<_>>()
        };
        let (alone, of_four) = (seconds(1), seconds(4));
        assert_eq!([alone[0], alone[1], alone[499], alone[500], alone[501]], [0, 1, 499, 3600, 3601]);
        assert_eq!([of_four[1], of_four[124], of_four[125], of_four[250]], [4, 496, 3600, 7200]);
    }
}
