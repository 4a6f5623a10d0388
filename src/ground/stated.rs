//! What a report claims before anything has run, for a reproducer that is not the report's own.

use super::errors::is_complaint;
use super::evidence::Evidence;
use crate::issue::{Cue, Quote, Reading, Shape};
use crate::verdict::{Claim, WrongOutput};

/// Only an error, a mark or a lone result counts, since no probe has shown what the quotes are.
pub fn stated_claim(reading: &Reading) -> Claim {
    let evidence = Evidence::gather(reading, &[], false);
    let errors = reading.quotes.iter().filter(|quote| is_complaint(&evidence, quote));
    let error = errors.min_by_key(|quote| {
        (quote.shape == Shape::Named, quote.error.as_ref().is_some_and(|error| error.message.is_none()))
    });
    let results: Vec<&Quote> = reading
        .quotes
        .iter()
        .filter(|quote| quote.is_result && quote.error.is_none() && quote.cue != Cue::Heard)
        .collect();
    let mut wanted = reading
        .quotes
        .iter()
        .filter(|quote| quote.cue == Cue::Wanted && quote.shape != Shape::Named)
        .map(|quote| quote.text.clone());
    let expected = wanted.next();
    let lone = results.first().filter(|first| {
        results.iter().all(|other| other.text == first.text) && (expected.is_some() || first.shape == Shape::Pasted)
    });
    let actual = results.iter().find(|quote| quote.cue == Cue::Wrong).or(lone).map(|quote| quote.text.clone());
    match error
        .filter(|error| error.shape != Shape::Named || actual.is_none() || expected.is_none())
        .and_then(|quote| quote.error.clone())
    {
        _ if reading.stance.hangs && error.is_none_or(|error| error.shape == Shape::Named) => Claim::Hang,
        Some(error) => Claim::Failure(error),
        // Left unstated, the very error that the reporter asks for would count as their bug.
        None if actual.is_none() && expected.is_none() && reading.stance.wants_error.is_none() => Claim::Unstated,
        None => Claim::WrongOutput(WrongOutput {
            actual,
            expected,
            also_expected: wanted.take(5).collect(),
            ..WrongOutput::default()
        }),
    }
}
