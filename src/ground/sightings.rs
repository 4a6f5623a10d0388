//! Looks for each quote among the results and errors of the probes.

use super::evidence::{At, Evidence, Raised, Sighting, is_own};
use super::fit::{self, Closeness, Giver, fit, is_distinctive, without_spaces};
use crate::issue::{Cue, Quote, Setting, Shape, Tie, is_raised_by};
use crate::language::{Channel, Form};
use crate::verdict::{
    Claim, ClaimedFailure, Ending, Failure, Observation, Outcome, Witness, judge, takes_the_same_way,
};

impl Evidence<'_> {
    /// Looks for each result in the prose, where nothing marks it as a quote.
    pub(super) fn quote_prose(&mut self) {
        let results = self
            .speakers
            .iter()
            .flat_map(|&at| &self.effect(at).results)
            .map(|form| form.text.trim().trim_matches(['"', '\'']));
        for result in results
            .filter(|result| !result.is_empty() && result.len() < 200 && !result.contains('\n'))
            .take(40)
            .collect::<Vec<_>>()
        {
            for quote in self.reading.paragraphs.iter().filter_map(|paragraph| paragraph.quote_of(result)) {
                let overlaps = |known: &Quote| {
                    known.spot.line == quote.spot.line
                        && known.spot.post == quote.spot.post
                        && known.text.contains(result)
                        && (known.spot.column..=known.spot.column + known.text.len()).contains(&quote.spot.column)
                };
                // A short word is a result only where it is what the report asks for.
                let is_meant = is_distinctive(result) || quote.cue == Cue::Wanted;
                if is_meant
                    && !self.quotes.iter().any(overlaps)
                    && !self.quotes.iter().any(|known| known.shape == Shape::Maintainers)
                {
                    self.quotes.push(quote);
                }
            }
        }
    }

    pub(super) fn find_raised(&self, index: usize) -> Vec<Raised> {
        let Some(error) = &self.quotes[index].error else { return Vec::new() };
        let raised = |at: At| {
            let (statement, effect) = (self.statement(at), self.effect(at));
            if effect.failures.is_empty() && effect.latent.is_empty() {
                return None;
            }
            let is_command = self.hypothesis(at).snippet.is_none();
            // With only a type to go by, an error in a line that we completed may be our own doing.
            let is_ours = error.message.is_none() && (self.uses_stand_in(at) || !statement.is_in_block());
            // A trace shows that the error comes from the project, or this code follows the error only to explain it.
            let is_traced =
                |other: &ClaimedFailure| other.type_name == error.type_name && other.project_frames().next().is_some();
            let is_afterthought = matches!(self.quotes[index].tie, Tie::Below(block) if block < statement.block)
                && self.may_be_output(at);
            let is_elsewhere = is_afterthought || self.quotes.iter().flat_map(|quote| &quote.error).any(is_traced);
            let may_surface = statement.uses_project
                && !is_command
                && !is_ours
                && !is_elsewhere
                && !is_raised_by(error, &self.source(at.0));
            let is_crash = effect.failures.iter().all(|failure| failure.test.is_none());
            let tests_may_fail = is_command && is_crash && self.stance.is_on_test_runner;
            let claimed = ClaimedFailure { may_surface_in_reproducer: may_surface, tests_may_fail, ..error.clone() };
            let is_it = |failures: &[Failure]| self.shows(&Claim::Failure(claimed.clone()), at, failures);
            let latent = || effect.latent.iter().find(|latent| is_it(std::slice::from_ref(&latent.failure)));
            // People paste one part of a chained trace. A fix may be what chains it, so only their own code can tell.
            let may_be_part = self.is_witnessed && !self.stance.is_about_handling;
            let chained = effect.chains.iter().find(|chain| may_be_part && is_it(std::slice::from_ref(&chain.cause)));
            let chained = chained.map(|chain| (&chain.error, chain.cell.clone()));
            // A fix may be what changes the error too.
            let may_differ = may_be_part && !self.uses_stand_in(at);
            let reworded = || self.errors_of(at).find(|(failure, _)| may_differ && takes_the_same_way(error, failure));
            let (claimed, cell) = match (is_it(&effect.failures), latent()) {
                (true, _) => (claimed, None),
                (_, Some(latent)) => (claimed, Some(latent.cell.clone())),
                _ => {
                    let (failure, cell) = chained.or_else(reworded)?;
                    let Failure { type_name, message, frames, .. } = failure.clone();
                    (ClaimedFailure { type_name, message: Some(message), frames, ..claimed }, cell)
                }
            };
            Some(Raised { quote: index, at, claimed, cell })
        };
        self.steps().filter(|&at| self.could_show(at, &self.quotes[index])).filter_map(raised).collect()
    }

    /// What a statement raised, or raises in the cell that comes with it.
    pub fn errors_of(&self, at: At) -> impl Iterator<Item = (&Failure, Option<String>)> {
        let effect = self.effect(at);
        let latent = effect.latent.iter().map(|latent| (&latent.failure, Some(latent.cell.clone())));
        effect.failures.iter().map(|failure| (failure, None)).chain(latent)
    }

    /// A command that lacks its input can show only an error of the project's that does not depend on that input.
    fn could_show(&self, at: At, quote: &Quote) -> bool {
        let missing = &self.hypothesis(at).missing_files;
        let is_independent = |error: &ClaimedFailure| {
            let is_traced = error.project_frames().next().is_some();
            let is_warning = error.type_name.as_ref().is_some_and(|name| name.ends_with("Warning"));
            let is_on_input = |text: &str| {
                pattern!(r"(?i)no such file|not ?found|not exist").is_match(text)
                    || missing.iter().filter_map(|path| path.rsplit('/').next()).any(|name| text.contains(name))
            };
            (is_traced || is_warning) && error.message.as_deref().is_some_and(|message| !is_on_input(message))
        };
        missing.is_empty() || quote.shape == Shape::Pasted && quote.error.as_ref().is_some_and(is_independent)
    }

    /// Whether a statement, had it ended with these failures, would show the claim.
    pub fn shows(&self, claim: &Claim, at: At, failures: &[Failure]) -> bool {
        judge(claim, &self.observation(at, failures)).outcome == Outcome::Matched
    }

    /// One statement's effect, as the predicate takes it.
    pub fn observation(&self, at: At, failures: &[Failure]) -> Observation {
        let witness =
            if self.hypothesis(at).has_no_driver() { Witness::Shell } else { Witness::Driver { reached_end: false } };
        let effect = self.effect(at);
        let mut seen = Observation::new(witness, Ending::Exited((!failures.is_empty()).into()));
        seen.stdout =
            effect.results.iter().filter(|form| form.is_printed).map(|form| format!("{}\n", form.text)).collect();
        (seen.failures, seen.obstacle) = (failures.to_vec(), effect.obstacle.clone());
        seen
    }

    pub fn giver_of(&self, at: At, form: &Form) -> Giver {
        let hypothesis = self.hypothesis(at);
        match &form.channel {
            // What such a snippet prints as it fails has the paths of its machine.
            _ if hypothesis.snippet.is_some()
                && (!hypothesis.has_no_driver() || self.effect(at).failures.is_empty()) =>
            {
                Giver::Snippet
            }
            // A file that is rewritten is a result as a whole.
            Channel::File(path) if hypothesis.files.iter().any(|file| file.path == *path) => Giver::Snippet,
            Channel::File(_) => Giver::BuiltFile,
            _ if self.stance.is_on_test_runner => Giver::TestRun,
            _ => Giver::Command,
        }
    }

    pub(super) fn find_sightings(&self, index: usize) -> Vec<Sighting> {
        let quote = &self.quotes[index];
        let sole = self.sole_speaker(quote);
        let has_owner = self.steps().any(|at| self.is_tied(quote, at));
        let sighting = |at: At| {
            let statement = self.statement(at);
            let is_near = self.is_tied(quote, at)
                || !has_owner
                    && quote.is_result
                    && statement.setting == Setting::Guess
                    && self.hypothesis(at).snippet.is_none()
                    && quote.shape == Shape::Pasted
                || !has_owner && (quote.cue != Cue::None || quote.is_result) && sole == Some(at);
            let may_be_far = (is_distinctive(&quote.text)
                || quote.shape == Shape::Maintainers
                || quote.cue == Cue::Wanted && self.speakers.contains(&at))
                && (!has_owner || quote.shape == Shape::Phrase)
                && (statement.is_suspect() || !quote.is_suspect())
                && !self.may_be_output(at);
            if is_own(quote, statement)
                || self.hypothesis(at).file_blocks.contains(&quote.spot)
                || !(is_near || may_be_far)
            {
                return None;
            }
            let fits = self.effect(at).results.iter().enumerate().filter_map(|(form, result)| {
                let giver = self.giver_of(at, result);
                let found = fit(&result.text, quote, self.stance, giver)
                    .or_else(|| fit::as_mistyped(&result.text, quote, &self.quotes))?;
                // Code that gives its own text back shows nothing, and a trace that a test raises on purpose is no result.
                let is_idle = statement.setting != Setting::Typed
                    && without_spaces(&result.text) == without_spaces(statement.code())
                    || giver == Giver::BuiltFile
                        && without_spaces(&self.source(at.0)).contains(&without_spaces(&quote.text));
                let is_made_up = quote.error.as_ref().is_some_and(|error| {
                    found.closeness == Closeness::Part
                        && (is_raised_by(error, &self.source(at.0))
                            || quote.shape == Shape::Named && error.message.is_none())
                });
                let is_chance = found.closeness == Closeness::Part && !is_distinctive(&quote.text) && !is_near;
                (!is_idle && !is_made_up && !is_chance).then_some(Sighting {
                    quote: index,
                    at,
                    form,
                    closeness: found.closeness,
                    text: found.text,
                    is_near,
                })
            });
            fits.min_by_key(|one| std::cmp::Reverse(one.closeness))
        };
        let mut all: Vec<Sighting> =
            self.steps().filter(|&at| self.could_show(at, quote)).filter_map(sighting).collect();
        let rank = |one: &Sighting| {
            let statement = self.statement(one.at);
            (
                one.is_near,
                quote.tie == Tie::Below(statement.block),
                self.speakers.contains(&one.at),
                statement.setting != Setting::Peek,
                one.closeness,
            )
        };
        // A wanted result is wanted of whichever statement gives it.
        if quote.is_suspect() {
            all = all.into_iter().max_by_key(rank).into_iter().collect();
        }
        if all.is_empty() && quote.shape != Shape::Named { self.cover(index) } else { all }
    }

    /// A block that holds the outputs of several statements in turn. Each of its lines must be one of theirs.
    fn cover(&self, index: usize) -> Vec<Sighting> {
        let quote = &self.quotes[index];
        let mut quoted = fit::lines(&quote.text);
        quoted.retain(|line| !crate::verdict::is_gap(line));
        let is_candidate = |at: &At| match quote.tie {
            Tie::Statement(_) => false,
            Tie::Run(_) => self.is_tied(quote, *at),
            Tie::Below(_) | Tie::Loose => {
                !is_own(quote, self.statement(*at)) && self.statement(*at).setting != Setting::Peek
            }
        };
        let from = |first: At| {
            let (mut rest, mut found) = (&quoted[..], Vec::new());
            for at in self.steps().filter(|at| at.0 == first.0 && at.1 >= first.1).filter(is_candidate) {
                let Some(form) = self.effect(at).results.first() else { continue };
                let seen = fit::lines(&form.text);
                let is_next = seen.iter().zip(rest).all(|(seen, quoted)| fit::is_same_line(seen, quoted));
                if is_next && !seen.is_empty() && seen.len() <= rest.len() {
                    rest = &rest[seen.len()..];
                    found.push(Sighting {
                        quote: index,
                        at,
                        form: 0,
                        closeness: Closeness::Value,
                        text: form.text.trim_end().into(),
                        is_near: true,
                    });
                }
            }
            Some(found).filter(|_| rest.is_empty())
        };
        let is_start = |at: &At| at.1 == 0 || self.statement((at.0, at.1 - 1)).block != self.statement(*at).block;
        let mut starts: Vec<At> =
            self.steps().filter(is_start).filter(|&at| quoted.len() > 1 && self.could_show(at, quote)).collect();
        starts.sort_by_key(|&at| quote.tie != Tie::Below(self.statement(at).block));
        starts.into_iter().take(8).find_map(from).unwrap_or_default()
    }
}
