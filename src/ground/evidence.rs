//! Lays the quotes beside the probes: which statement gave each, and which are left over.

use super::fit::{Closeness, without_spaces};
use crate::issue::{Cue, Hypothesis, Quote, Reading, Setting, Shape, Spot, Stance, Statement, Tie};
use crate::language::{Effect, Form, Probe};
use crate::verdict::ClaimedFailure;

/// A statement of a hypothesis, by their indexes.
pub type At = (usize, usize);

#[derive(Debug, Clone, PartialEq)]
pub struct Sighting {
    pub quote: usize,
    pub at: At,
    pub form: usize,
    pub closeness: Closeness,
    /// What came out, as far as the quote speaks of it.
    pub text: String,
    /// The layout gives the quote to this statement.
    pub is_near: bool,
}

/// A quoted error that came.
pub struct Raised {
    pub quote: usize,
    pub at: At,
    pub claimed: ClaimedFailure,
    /// The cell that raises it, if the statement alone does not.
    pub cell: Option<String>,
}

pub struct Evidence<'a> {
    pub reading: &'a Reading,
    pub stance: &'a Stance,
    pub probes: &'a [Probe],
    /// The report's own, and the results that stand in its plain prose.
    pub quotes: Vec<Quote>,
    pub sightings: Vec<Sighting>,
    pub raised: Vec<Raised>,
    /// The statements whose result the reporter would have seen.
    pub speakers: Vec<At>,
    /// The probes are of the code that the reporter had, so what they show is what the reporter saw.
    pub is_witnessed: bool,
}

impl<'a> Evidence<'a> {
    pub fn gather(reading: &'a Reading, probes: &'a [Probe], is_witnessed: bool) -> Self {
        let (stance, quotes) = (&reading.stance, reading.quotes.clone());
        let mut evidence = Self {
            reading,
            stance,
            probes,
            quotes,
            sightings: Vec::new(),
            raised: Vec::new(),
            speakers: Vec::new(),
            is_witnessed,
        };
        evidence.speakers = evidence.find_speakers();
        evidence.quote_prose();
        for index in 0..evidence.quotes.len() {
            let (raised, sightings) = (evidence.find_raised(index), evidence.find_sightings(index));
            evidence.raised.extend(raised);
            evidence.sightings.extend(sightings);
        }
        evidence
    }

    pub fn steps(&self) -> impl DoubleEndedIterator<Item = At> + Clone + use<'a> {
        let all = self.reading.hypotheses.iter().zip(self.probes).enumerate();
        all.flat_map(|(at, (one, probe))| (0..one.statements.len().min(probe.steps.len())).map(move |step| (at, step)))
    }

    pub fn hypothesis(&self, at: At) -> &'a Hypothesis {
        &self.reading.hypotheses[at.0]
    }

    pub fn statement(&self, at: At) -> &'a Statement {
        &self.hypothesis(at).statements[at.1]
    }

    pub fn effect(&self, at: At) -> &'a Effect {
        &self.probes[at.0].steps[at.1]
    }

    pub fn form(&self, sighting: &Sighting) -> &'a Form {
        &self.effect(sighting.at).results[sighting.form]
    }

    pub fn source(&self, hypothesis: usize) -> String {
        let one = &self.reading.hypotheses[hypothesis];
        let files = one.files.iter().map(|file| file.text.as_str());
        one.statements.iter().map(Statement::code).chain(files).collect::<Vec<_>>().join("\n")
    }

    /// Whether the statement's text may be no code but an output, which has a quote of its own.
    pub fn may_be_output(&self, at: At) -> bool {
        let statement = self.statement(at);
        self.quotes.iter().any(|quote| {
            is_own(quote, statement) && (quote.is_result || quote.cue == Cue::Wanted) && quote.tie != Tie::Loose
        })
    }

    pub fn is_tied(&self, quote: &Quote, at: At) -> bool {
        let statement = self.statement(at);
        match quote.tie {
            Tie::Statement(spot) => spot == statement.spot,
            Tie::Run(spot) => spot == statement.spot || spot == statement.block,
            Tie::Below(_) | Tie::Loose => false,
        }
    }

    pub fn uses_stand_in(&self, at: At) -> bool {
        self.probes[at.0].steps[..=at.1].iter().flat_map(|step| &step.supplied).any(|supplied| supplied.is_stand_in)
    }

    fn find_speakers(&self) -> Vec<At> {
        let is_last = |at: At| {
            let later = self.hypothesis(at).statements[at.1 + 1..].iter();
            !later.filter(|next| next.setting != Setting::Peek).any(|next| next.block == self.statement(at).block)
        };
        let speaks = |&at: &At| {
            let (statement, first) = (self.statement(at), self.effect(at).results.first());
            let is_shown = match statement.setting {
                Setting::Script | Setting::Peek => is_last(at),
                Setting::Typed | Setting::Prose | Setting::Guess => true,
            };
            let says = |form: &Form| {
                !form.text.trim().is_empty()
                    && (form.is_printed || (is_shown && form.cell.is_none() && form.text.trim() != "undefined"))
            };
            statement.is_suspect() && statement.uses_project && first.is_some_and(says) && !self.may_be_output(at)
        };
        let mut all: Vec<At> = self.steps().filter(speaks).collect();
        for weakest in [Setting::Peek, Setting::Prose] {
            if all.iter().any(|&at| self.statement(at).is_in_block()) {
                all.retain(|&at| {
                    self.statement(at).setting != weakest
                        || self.quotes.iter().any(|quote| quote.is_result && self.is_tied(quote, at))
                });
            }
        }
        all
    }

    /// The statement that a quote with no tie of its own must speak of, if there is just one.
    pub fn sole_speaker(&self, quote: &Quote) -> Option<At> {
        let is_free = |at: &At| {
            !self.quotes.iter().any(|other| other.is_result && other.shape == Shape::Pasted && self.is_tied(other, *at))
        };
        let in_block = |at: &At| quote.tie == Tie::Below(self.statement(*at).block);
        let only = |all: Vec<At>| <[At; 1]>::try_from(all).ok().map(|[at]| at);
        let free = || self.speakers.iter().copied().filter(is_free);
        only(free().filter(in_block).collect())
            .or_else(|| only(free().collect()))
            .or_else(|| only(self.speakers.clone()))
    }

    /// The results that the report offers and that no statement gave. Any of them may be the complaint itself.
    pub fn leftovers(&self) -> Vec<&Quote> {
        let is_left =
            |(index, quote): &(usize, &Quote)| quote.is_result && quote.is_suspect() && !self.is_accounted_for(*index);
        self.quotes.iter().enumerate().filter(is_left).map(|(_, quote)| quote).collect()
    }

    /// A sentence may name a part of the code, in words that are also said of results.
    fn is_input(&self, quote: &Quote) -> bool {
        let holds = |at: At| {
            self.statement(at).is_in_block()
                && self.statement(at).spot.line != quote.spot.line
                && self.statement(at).code().contains(&quote.text)
        };
        quote.shape == Shape::Phrase
            && !matches!(quote.tie, Tie::Statement(_))
            && quote.text.contains('(')
            && self.steps().any(holds)
    }

    pub fn is_accounted_for(&self, index: usize) -> bool {
        let quote = &self.quotes[index];
        let text = without_spaces(quote.text.trim_matches(['"', '\'']));
        let is_repeated = |one: &Sighting| {
            let is_untied = !self.steps().any(|at| self.is_tied(quote, at) && self.statement(at).is_in_block());
            let seen = without_spaces(one.text.trim_matches(['"', '\'']));
            is_untied
                && self.quotes[one.quote].is_suspect()
                && (seen == text
                    || (quote.shape == Shape::Phrase
                        && quote.cue != Cue::Wrong
                        && text.len() > 3
                        && seen.contains(&text)))
        };
        let has_effect =
            |at: At| self.sightings.iter().any(|one| one.at == at) || self.raised.iter().any(|one| one.at == at);
        let is_explained_by = |at: At| {
            let (statement, failure) = (self.statement(at), self.effect(at).failures.first());
            let same_type =
                quote.error.as_ref().zip(failure).is_some_and(|(error, failure)| error.type_name == failure.type_name);
            // It is code after all, or an input, or what another library does.
            (is_own(quote, statement) && has_effect(at))
                || (self.hypothesis(at).file_blocks.contains(&quote.spot)
                    && (has_effect(at) || statement.setting != Setting::Guess))
                || (self.is_tied(quote, at)
                    && self.steps().all(|one| !self.is_tied(quote, one) || !self.statement(one).uses_project)
                    && (same_type || quote.error.is_none() && self.effect(at).ran_clean())
                    && self.hypothesis(at).snippet.is_some())
        };
        let is_same_error = |one: &Raised| {
            quote
                .error
                .as_ref()
                .is_some_and(|error| error.type_name == one.claimed.type_name || error.type_name.is_none())
        };
        self.sightings.iter().any(|one| one.quote == index || is_repeated(one))
            || self.raised.iter().any(|one| one.quote == index || (quote.shape == Shape::Named && is_same_error(one)))
            || self.steps().any(is_explained_by)
            || self.is_input(quote)
    }
}

/// Whether the quote is the statement's own text, or its block's.
pub fn is_own(quote: &Quote, statement: &Statement) -> bool {
    let is_at = |spot: Spot| quote.spot == spot && quote.shape != Shape::Named;
    statement.setting != Setting::Guess
        && (is_at(statement.spot) || (statement.is_in_block() && is_at(statement.block)))
}
