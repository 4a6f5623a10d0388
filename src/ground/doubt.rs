//! Why a report got no verdict, and the one question that would settle it.

use super::errors::is_complaint;
use super::evidence::{At, Evidence};
use crate::config::WELL_KNOWN;
use crate::issue::{Cue, Quote, Reading, Setting};
use crate::language::Probe;
use crate::verdict::{Failure, Obstacle, Status, is_the_sandboxes, refused_port};

const MOST_STATEMENTS: usize = 12;
const MOST_CHARS: usize = 600;
const QUOTED_CHARS: usize = 60;
const WHICH: &str = "Which result is the wrong one, and what do you expect in its place?";

#[derive(Debug, Clone, PartialEq)]
pub struct Doubt {
    pub status: Status,
    pub reason: String,
    pub question: Option<String>,
    pub obstacle: Option<Obstacle>,
    /// What happened in place of what is reported.
    pub failure: Option<Failure>,
    pub(super) history_may_tell: bool,
}

fn cut(text: &str, limit: usize) -> String {
    let text = text.trim_end();
    if text.chars().count() > limit { text.chars().take(limit).chain(['…']).collect() } else { text.into() }
}

fn shown(quote: &Quote) -> String {
    let line = if quote.error.is_some() {
        quote.text.lines().next_back()
    } else {
        quote.text.lines().find(|line| !line.trim().is_empty())
    };
    format!("`{}`", cut(line.unwrap_or_default().trim(), QUOTED_CHARS).replace('`', "'"))
}

impl Doubt {
    fn new(status: Status, reason: impl Into<String>, question: impl Into<String>) -> Self {
        Self {
            status,
            reason: reason.into(),
            question: Some(question.into()),
            obstacle: None,
            failure: None,
            history_may_tell: false,
        }
    }

    pub(super) fn changed(name: &str) -> Self {
        let reason = format!(
            "The reported result comes at {name}. Here the result is another, and not one that the report asks for."
        );
        Self::new(Status::Inconclusive, reason, "Is the result that comes now the one that you want?")
    }

    pub(super) fn not_seen_then(name: &str) -> Self {
        let reason =
            format!("The quoted result comes here but not at {name}, so it may be the one that the reporter wanted.");
        Self::new(Status::Inconclusive, reason, WHICH)
    }

    pub(super) fn of(evidence: &Evidence) -> Self {
        let leftovers = evidence.leftovers();
        let is_offered = |at: &At| {
            evidence.statement(*at).is_suspect()
                && evidence.statement(*at).setting != Setting::Peek
                && !evidence.may_be_output(*at)
        };
        let is_given = |at: &At| {
            evidence.statement(*at).is_in_block()
                || evidence.hypothesis(*at).snippet.is_none() && evidence.statement(*at).setting != Setting::Guess
        };
        let given: Vec<At> = evidence.steps().filter(is_offered).filter(is_given).collect();
        let stopped = given.iter().map(|&at| evidence.effect(at)).find(|effect| !effect.ran_clean());
        let seen = evidence.sightings.iter().map(|one| &evidence.quotes[one.quote]).find(|quote| quote.is_suspect());
        let missed = leftovers.iter().find(|quote| is_complaint(evidence, quote)).or(leftovers.first());
        let has_wish = evidence.quotes.iter().any(|quote| quote.cue == Cue::Wanted);
        let obstacle = stopped.and_then(|effect| effect.obstacle.clone()).filter(|_| seen.is_none());
        let lacks = evidence.reading.hypotheses.iter().find_map(|one| one.lacks.as_ref());
        let is_walled_in = given.iter().any(|&at| {
            let failures = &evidence.effect(at).failures;
            failures.iter().any(|failure| is_the_sandboxes(failure, &evidence.observation(at, failures)))
        });
        let refused = given.iter().find_map(|&at| {
            let failures = &evidence.effect(at).failures;
            let port = refused_port(failures.first()?, &evidence.observation(at, failures))?;
            WELL_KNOWN.into_iter().find(|(_, known)| *known == port)
        });
        if let Some((name, port)) = refused {
            let reason = format!(
                "The bug was never tried: nothing listens at port {port}. Add `services: {{{name}: {{image: {name}, port: {port}}}}}` to the configuration."
            );
            return Self { question: None, ..Self::new(Status::SetupFailure, reason, "") };
        }
        let doubt = match (&obstacle, seen, missed) {
            (Some(Obstacle::IncompleteSnippet(why)), ..) => Self::new(
                Status::InsufficientInformation,
                format!("The bug was never tried: the code is incomplete ({why})."),
                format!("The code does not run by itself ({why}). Could you post a complete example?"),
            ),
            (Some(Obstacle::MissingCommand(name) | Obstacle::MissingDependency(name)), ..) => Self {
                question: None,
                ..Self::new(Status::SetupFailure, format!("The bug was never tried: {name} is missing."), "")
            },
            (None, ..) if is_walled_in => Self::new(
                Status::Inconclusive,
                "The code fails for what the sandbox withholds: a network, a program, or a path that can be written.",
                "Can the problem be shown with data that stands in the report, and with no network?",
            ),
            (None, Some(seen), Some(missed)) => Self::new(
                Status::Inconclusive,
                format!("The report shows {}, which came, and {}, which did not.", shown(seen), shown(missed)),
                format!("Which is the wrong result: {} or {}?", shown(seen), shown(missed)),
            ),
            (None, Some(seen), None) => Self::new(
                Status::Inconclusive,
                format!("{} came, but nothing in the report settles that it is what goes wrong.", shown(seen)),
                format!("Is {} the wrong result, and what do you expect in its place?", shown(seen)),
            ),
            (None, None, Some(missed)) => Self::new(
                if given.is_empty() { Status::InsufficientInformation } else { Status::Inconclusive },
                format!(
                    "{} did not come{}.",
                    shown(missed),
                    lacks.map_or(", and nothing shows that the right result did".into(), |lacks| format!(
                        ", but {lacks}"
                    ))
                ),
                format!(
                    "Could you post the exact code or command that gives {}, and the result that you expect?",
                    shown(missed)
                ),
            ),
            (None, None, None) if stopped.is_some() || (has_wish && !given.is_empty()) => Self::new(
                Status::Inconclusive,
                "The report does not show the wrong result, so there is nothing to compare the run with.",
                "Which result is the wrong one? Please paste it exactly as you get it.",
            ),
            (None, None, None) => Self::new(
                Status::InsufficientInformation,
                "The code ran, but the report names nothing to compare its result with.",
                "What happens when it runs? Please paste the whole error, or the output that you get and the one that you expect.",
            ),
        };
        let has_quote = seen.is_some() || missed.is_some() || evidence.stance.hangs || !evidence.raised.is_empty();
        let failure = stopped.and_then(|effect| effect.failures.first().cloned());
        Self { history_may_tell: has_quote && doubt.status != Status::SetupFailure, obstacle, failure, ..doubt }
    }
}

/// The statements that showed something, each with what came out.
pub fn what_ran(reading: &Reading, probes: &[Probe]) -> Vec<(String, String)> {
    let steps = reading.hypotheses.iter().zip(probes).flat_map(|(one, probe)| one.statements.iter().zip(&probe.steps));
    let mut shown: Vec<(String, String)> = Vec::new();
    for (statement, effect) in steps.filter(|(statement, effect)| effect.ran && statement.setting != Setting::Peek) {
        let results =
            effect.results.iter().filter(|form| form.cell.is_none()).map(|form| form.text.trim_end().to_owned());
        let error = effect.failures.first().map(|failure| {
            [failure.type_name.as_deref(), Some(&failure.message)].into_iter().flatten().collect::<Vec<_>>().join(": ")
        });
        if statement.setting != Setting::Prose || effect.ran_clean() || !effect.results.is_empty() {
            shown.push((
                cut(statement.code(), MOST_CHARS),
                cut(&results.chain(error).collect::<Vec<_>>().join("\n"), MOST_CHARS),
            ));
        }
    }
    if shown.iter().any(|(_, result)| !result.is_empty()) {
        shown.retain(|(_, result)| !result.is_empty());
    }
    shown.truncate(MOST_STATEMENTS);
    shown
}
