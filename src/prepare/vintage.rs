//! The day whose dependencies a tree gets, and what a run remembers of the days that it has used.

use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::report::history::short;
use crate::sandbox::Image;

/// Dependencies that served one commit are tried on another that is no more days away.
const NEAR_DAYS: u32 = 366;

#[derive(Debug, Clone, Default)]
pub struct Vintage {
    /// `None` for today's.
    pub day: Option<Date>,
    /// One package's name and version, whatever the day gives.
    pub forced: Option<(String, String)>,
    /// The runtime of that day and why it was chosen, if it is not the lab's.
    pub image: Option<(Image, String)>,
}

/// A commit that did not work with the dependencies of the tree under test.
#[derive(Clone)]
pub struct Backdated {
    pub commit: String,
    pub committed: Date,
    pub vintage: Vintage,
}

#[derive(Default)]
pub struct Vintages(Mutex<Used>);

#[derive(Default)]
struct Used {
    tested: Vintage,
    others: Vec<Backdated>,
}

pub fn today() -> Date {
    day_of(jiff::Timestamp::now())
}

pub fn day_of(moment: jiff::Timestamp) -> Date {
    TimeZone::UTC.to_datetime(moment).date()
}

impl Vintage {
    pub fn in_words(&self) -> String {
        self.day.map_or("today's dependencies".into(), |day| format!("the dependencies of {day}"))
    }
}

impl Vintages {
    /// That of the tree under test. A fix gets no other, or the dependencies might be what cured the bug.
    pub fn tested(&self) -> Vintage {
        self.used().tested.clone()
    }

    pub(super) fn settle(&self, tested: Vintage) {
        self.used().tested = tested;
    }

    pub(super) fn remember(&self, other: Backdated) {
        let others = &mut self.used().others;
        others.retain(|known| known.commit != other.commit);
        others.push(other);
    }

    pub fn of_commit(&self, commit: &str) -> Option<Backdated> {
        self.used().others.iter().find(|other| other.commit == commit).cloned()
    }

    /// What served the commit nearest to this day. Taking it again keeps a bisection to a few set-ups.
    pub(super) fn near(&self, committed: Date) -> Option<Vintage> {
        let distance = |other: &Backdated| (other.committed - committed).get_days().unsigned_abs();
        let nearest = self.used().others.iter().min_by_key(|other| distance(other)).cloned();
        nearest.filter(|other| distance(other) <= NEAR_DAYS).map(|other| other.vintage)
    }

    /// Says which other commits ran on other dependencies.
    pub fn note(&self) -> Option<String> {
        let Used { tested, others } = &*self.used();
        let mut days: Vec<String> = others.iter().filter_map(|other| Some(other.vintage.day?.to_string())).collect();
        days.sort();
        days.dedup();
        let which = match others.as_slice() {
            [] => return None,
            [one] => format!("The commit {}", short(&one.commit)),
            several => format!("{} other commits", several.len()),
        };
        Some(format!("{which} did not work with {}, and got those of {}.", tested.in_words(), days.join(", ")))
    }

    fn used(&self) -> MutexGuard<'_, Used> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn a_commit_is_offered_the_day_that_served_its_nearest_neighbour_within_a_year() {
        let vintages = Vintages::default();
        assert_eq!(vintages.note(), None);
        for (commit, committed) in [("a", date(2019, 1, 1)), ("b", date(2020, 6, 1))] {
            let vintage = Vintage { day: Some(committed), ..Vintage::default() };
            vintages.remember(Backdated { commit: commit.into(), committed, vintage });
        }
        let near = |day| vintages.near(day).and_then(|vintage| vintage.day);
        assert_eq!([near(date(2019, 12, 1)), near(date(2022, 1, 1))], [Some(date(2020, 6, 1)), None]);
        let note = "2 other commits did not work with today's dependencies, and got those of 2019-01-01, 2020-06-01.";
        assert_eq!(vintages.note().unwrap(), note);
    }
}
