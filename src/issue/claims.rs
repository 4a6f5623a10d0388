//! Works out what a report says goes wrong, as a whole and for each piece of its code.

use super::blocks::{Classified, Content};
use super::checkout::Checkout;
use super::document::{Document, Line, Source};
use super::labels::{self, Role};
use super::results::{self, Results};
use super::transcript::{self, Exchange};
use super::{Candidate, code, errors, text};
use crate::language::Cell;
use crate::verdict::{CellResult, Claim, ClaimedFailure, FailureKind, WrongOutput};

const MAX_EXPECTED: usize = 6;

pub struct Report<'a> {
    pub document: &'a Document,
    pub blocks: &'a [Classified<'a>],
    pub checkout: &'a Checkout<'a>,
    /// The error or symptom that the title or the prose names.
    pub named: Option<Claim>,
    pub results: Results,
    /// Whether the prose's wrong result is set against a right one, or called wrong.
    results_contrast: bool,
    /// Whether the bug is that an error does not come.
    pub wants_error: bool,
}

impl<'a> Report<'a> {
    pub fn new(document: &'a Document, blocks: &'a [Classified<'a>], checkout: &'a Checkout<'a>) -> Self {
        let (mut error, mut symptom, mut wants_error) =
            (None::<ClaimedFailure>, None, errors::is_missed_in(&document.title));
        let (mut actuals, mut expected) = (Vec::new(), Vec::new());
        let (mut under_heading, mut wanted_types) = (Role::Unlabelled, Vec::new());
        let mut previous: Option<&Line> = None;
        for line in document.lines.iter().filter(|line| line.source != Source::Maintainer) {
            if line.is_heading || line.heading.is_empty() {
                under_heading = labels::of_words(&line.heading);
            }
            let above = previous.replace(line).filter(|above| above.blocks_before == line.blocks_before);
            let label = above.filter(|_| !line.is_heading).and_then(|above| labels::of_bare_label(&above.text));
            let section = label.filter(|_| labels::of_bare_label(&line.text).is_none()).unwrap_or(under_heading);
            for sentence in text::sentences(&line.text).filter(|_| !matches!(section, Role::Source | Role::Control)) {
                if errors::is_wanted_in(sentence) || (section == Role::Expected && errors::in_words(sentence).is_some())
                {
                    wants_error = true;
                    wanted_types.extend(errors::types_in(sentence).last());
                }
                if section != Role::Expected && error.as_ref().is_none_or(|known| known.message.is_none()) {
                    let named = errors::in_words(sentence).or_else(|| errors::quoted_in_words(sentence));
                    error = named.filter(|named| error.is_none() || named.message.is_some()).or(error);
                    symptom = symptom.or_else(|| errors::symptom_in_words(sentence));
                }
                let said = results::in_sentence(sentence, section).or_bare(&line.text, section, line.is_heading);
                let is_contrast = || {
                    !said.expected.is_empty()
                        || section == Role::Actual
                        || results::marks_fault(sentence)
                        || pattern!(r"(?i)^(?:actual|got|received)(?: \w+)?:").is_match(sentence)
                };
                actuals.extend(
                    said.actual.filter(|_| !results::marks_control(sentence)).map(|value| (is_contrast(), value)),
                );
                expected.extend(said.expected);
            }
        }
        // "Other bad input raises ValueError" tells of the right behaviour, unless another type is asked for.
        let is_wanted = |name: &str| wanted_types.is_empty() || wanted_types.contains(&name);
        let error = error.filter(|error| !(wants_error && error.type_name.as_deref().is_none_or(is_wanted)));
        let actual = actuals.iter().find(|(is_contrast, _)| *is_contrast).or(actuals.first());
        expected.truncate(MAX_EXPECTED);
        let results_contrast = actual.is_some_and(|(is_contrast, _)| *is_contrast || !expected.is_empty());
        let results = Results { actual: actual.map(|(_, value)| value.clone()), expected };
        let named = symptom.clone().filter(|symptom| *symptom == Claim::Hang).or(error.map(Claim::Failure)).or(symptom);
        Self { document, blocks, checkout, named, results, results_contrast, wants_error }
    }

    /// For a reproducer that is not the reporter's, of which nothing can be taken on trust.
    pub fn main_claim(&self, candidates: &[Candidate]) -> Claim {
        let outputs: Vec<(Role, &str)> = self.blocks.iter().flat_map(outputs_of).collect();
        let traced = || {
            outputs
                .iter()
                .filter(|(role, _)| is_observed(*role))
                .find_map(|(_, text)| errors::in_output(text, self.checkout))
        };
        let of_code =
            candidates.iter().map(|candidate| candidate.claim.clone()).find(|claim| *claim != Claim::Unstated);
        let labelled: Vec<(Role, &str)> =
            outputs.iter().copied().filter(|(role, _)| *role != Role::Unlabelled).collect();
        match of_code.or_else(traced).unwrap_or_else(|| self.claim_from(&labelled, "")) {
            Claim::Failure(failure) => {
                Claim::Failure(ClaimedFailure { may_surface_in_reproducer: false, may_be_control: false, ..failure })
            }
            Claim::WrongOutput(output) => {
                Claim::WrongOutput(WrongOutput { cell: None, other_cells: Vec::new(), ..output })
            }
            claim => claim,
        }
    }

    /// The claim that these outputs make about `source`, with the prose where they leave it open.
    pub fn claim_from(&self, outputs: &[(Role, &str)], source: &str) -> Claim {
        let observed = || outputs.iter().filter(|(role, _)| is_observed(*role));
        if let Some(claim) = observed().find_map(|(_, text)| errors::in_output(text, self.checkout)) {
            return claim;
        }
        let shown = observed().find(|(role, _)| *role == Role::Actual).or(observed().next()).map(|(_, text)| *text);
        let mut expected: Vec<String> =
            outputs.iter().filter(|(role, _)| !is_observed(*role)).map(|(_, text)| (*text).into()).collect();
        // The code itself may print the labels.
        let labelled = shown.filter(|_| !pattern!(r#"(?i)["'`][^"'`\n]*\b(?:expected|want)"#).is_match(source));
        let labelled =
            labelled.map(results::in_labelled_lines).filter(|both| both.actual.is_some() && !both.expected.is_empty());
        expected.extend(labelled.iter().flat_map(|both| both.expected.clone()));
        let shown = labelled.and_then(|both| both.actual).or(shown.map(String::from));
        match &self.named {
            Some(Claim::Hang) => return Claim::Hang,
            Some(Claim::Failure(named)) if shown.is_none() || expected.is_empty() => {
                let is_one_line = |text: &String| !text.contains('\n') && named.type_name.is_none();
                return Claim::Failure(ClaimedFailure {
                    message: named.message.clone().or(shown.filter(is_one_line)),
                    ..named.clone()
                });
            }
            _ => {}
        }
        if code::has_assertion(source) && (shown.is_none() || !code::prints(source) || self.says_assertion_fails()) {
            return self.assertion_claim();
        }
        let actual = shown.or(self.results.actual.clone().filter(|_| self.results_contrast || !expected.is_empty()));
        if actual.is_none() && expected.is_empty() && self.results.expected.is_empty() && self.wants_error {
            // Left unstated, the very error that the reporter asks for would count as their bug.
            expected.push("an error".into());
        }
        self.wrong_output(actual, expected).map_or(Claim::Unstated, Claim::WrongOutput)
    }

    fn says(&self, words: &regex::Regex) -> bool {
        self.document.lines.iter().any(|line| words.is_match(&line.text))
    }

    fn says_assertion_fails(&self) -> bool {
        self.says(pattern!(r"(?i)\bfail(?:s|ing)? (?:the|this|that) (?:\w+ )?assert|\bassert\w* (?:\w+ )?fails\b"))
    }

    fn assertion_claim(&self) -> Claim {
        // Assertions that pass describe the bug, and would fail once it is fixed.
        let passes = self
            .says(pattern!(r"(?i)\b(?:this|test|assert\w*) (?:currently |still )?(?:passes|succeeds|holds)"))
            && !self.says(pattern!(r"(?i)\bfail"));
        if passes {
            return Claim::Unstated;
        }
        let (kind, wrong_value) = (Some(FailureKind::AssertionMismatch), self.results.actual.clone());
        Claim::Failure(ClaimedFailure { kind, wrong_value, ..ClaimedFailure::default() })
    }

    /// Adds the right results that the prose gives.
    pub fn wrong_output(&self, actual: Option<String>, mut expected: Vec<String>) -> Option<WrongOutput> {
        let bare = |text: &str| text.trim_matches(['"', '\'']).to_owned();
        expected.extend(
            self.results.expected.iter().filter(|right| actual.as_deref().map(bare) != Some(bare(right))).cloned(),
        );
        expected.dedup();
        let mut expected = expected.into_iter().filter(|right| Some(right) != actual.as_ref()).take(MAX_EXPECTED);
        let output = WrongOutput {
            expected: expected.next(),
            also_expected: expected.collect(),
            actual: actual.clone(),
            ..WrongOutput::default()
        };
        (output.actual.is_some() || output.expected.is_some()).then_some(output)
    }

    /// The cells of a session, and the claim that its own outputs and comments make. `right` is a session that
    /// shows the same input working.
    pub fn read_session(
        &self,
        steps: &[Step],
        right: &[&Exchange],
        outputs: &[(Role, &str)],
    ) -> (Vec<Cell>, Option<Claim>) {
        let failures: Vec<Option<Claim>> = steps.iter().map(|step| step.failure(self.checkout)).collect();
        let type_of = |claim: &Option<Claim>| {
            if let Some(Claim::Failure(failure)) = claim { failure.type_name.clone() } else { None }
        };
        let failing = || (0..steps.len()).filter(|&at| failures[at].is_some());
        let is_meant = |at: &usize| !results::marks_control(&steps[*at].comment);
        let named =
            failing().find(|&at| type_of(&self.named).is_some() && type_of(&failures[at]) == type_of(&self.named));
        let is_flagged = |at: &usize| {
            failures[*at].is_none()
                && results::marks_fault(&steps[*at].comment)
                && steps[*at].results().actual.is_some()
        };
        let culprit = named.or(failing().rfind(is_meant)).filter(|_| !(0..steps.len()).any(|at| is_flagged(&at)));
        // Any other statement that fails would end the run too early.
        let kept: Vec<&Step> = (0..culprit.map_or(steps.len(), |at| at + 1))
            .filter(|&at| failures[at].is_none() || Some(at) == culprit)
            .map(|at| &steps[at])
            .collect();
        let said: Vec<Results> = kept.iter().map(|step| step.results()).collect();
        let cell = |(step, said): (&&Step, &Results)| Cell {
            code: step.code.clone(),
            echo: step.is_typed || said.actual.is_some(),
        };
        let cells = kept.iter().zip(&said).map(cell).collect();
        let claim = culprit
            .and_then(|at| failures[at].clone())
            .or_else(|| self.wrong_result(&kept, said, right, outputs).map(Claim::WrongOutput));
        (cells, claim)
    }

    fn wrong_result(
        &self,
        steps: &[&Step],
        said: Vec<Results>,
        right: &[&Exchange],
        outputs: &[(Role, &str)],
    ) -> Option<WrongOutput> {
        let shown: Vec<(usize, Results)> =
            said.into_iter().enumerate().filter(|(_, said)| said.actual.is_some()).collect();
        let right_of =
            |at: usize| right.iter().find(|other| other.input == steps[at].code && other.output != steps[at].output);
        let is_quoted =
            |said: &Results| said.actual.as_deref().map(unquoted) == self.results.actual.as_deref().map(unquoted);
        let flagged = shown.iter().find(|(at, _)| results::marks_fault(&steps[*at].comment));
        let contrasted = || shown.iter().rfind(|(at, _)| right_of(*at).is_some());
        let certain = flagged.or_else(contrasted);
        let suspects = || shown.iter().filter(|(at, _)| !results::marks_control(&steps[*at].comment));
        let (cell, said) = certain.or(suspects().rfind(|(_, said)| is_quoted(said))).or(suspects().next_back())?;
        let is_right =
            self.results.expected.iter().any(|right| Some(unquoted(right)) == said.actual.as_deref().map(unquoted));
        let fails_later = cell + 1 < steps.len() || !steps[*cell].is_typed;
        if certain.is_none()
            && ((is_right && !is_quoted(said) && shown.len() == 1) || (self.named.is_some() && fails_later))
        {
            return None;
        }
        let mut expected = said.expected.clone();
        expected.extend(right_of(*cell).map(|other| other.output.clone()));
        expected.extend(outputs.iter().filter(|(role, _)| !is_observed(*role)).map(|(_, text)| (*text).to_owned()));
        let others = suspects().filter(|(at, _)| certain.is_none() && at != cell);
        let other_cells =
            others.filter_map(|(at, said)| Some(CellResult { cell: *at, text: said.actual.clone()? })).collect();
        Some(WrongOutput { cell: Some(*cell), other_cells, ..self.wrong_output(said.actual.clone(), expected)? })
    }
}

/// A statement, with what the report shows or says of its result.
#[derive(Debug, Default)]
pub struct Step {
    pub code: String,
    pub comment: String,
    pub output: String,
    /// At a prompt.
    pub is_typed: bool,
}

impl Step {
    pub fn typed(exchange: &Exchange, language: &str) -> Self {
        let may_have_comment = exchange.input.contains(['#', '/']);
        let last = may_have_comment.then(|| code::statements(&exchange.input, language).pop()).flatten();
        let mut comment = last.map(|last| last.comment).unwrap_or_default();
        let mut output = if transcript::is_incidental(exchange) { "" } else { exchange.output.as_str() };
        if output.contains(['#', '/', '<'])
            && let Some(remark) = pattern!(r"(?s)(?:^|\s+|\B)(?:#|//|<-+) ([^'\x22]*)$")
                .captures(output)
                .filter(|_| errors::trace_start(output).is_none())
        {
            comment.push_str(&remark[1]);
            output = &output[..remark.get_match().start()];
        }
        Self { code: exchange.input.clone(), comment, output: output.into(), is_typed: true }
    }

    fn failure(&self, checkout: &Checkout) -> Option<Claim> {
        let in_comment = || {
            let named = errors::in_words(&self.comment).or_else(|| errors::quoted_in_words(&self.comment));
            named.map(Claim::Failure).or_else(|| errors::symptom_in_words(&self.comment))
        };
        errors::in_output(&self.output, checkout).or_else(|| (!self.comment.is_empty()).then(in_comment)?)
    }

    fn results(&self) -> Results {
        if self.comment.is_empty() && self.output.is_empty() {
            return Results::default();
        }
        let mut said = results::in_comment(&self.comment);
        said.actual = Some(self.output.clone())
            .filter(|output| !output.is_empty())
            .or(said.actual.filter(|_| code::is_expression(&self.code)));
        said
    }
}

fn unquoted(text: &str) -> &str {
    text.trim_matches(['"', '\''])
}

pub fn is_observed(role: Role) -> bool {
    !matches!(role, Role::Expected | Role::Control)
}

/// The output that a block holds, with what it is said to be.
pub fn outputs_of<'a>(classified: &'a Classified) -> Vec<(Role, &'a str)> {
    let Classified { block, role, content } = classified;
    let is_trace = |text: &str| errors::trace_start(text).is_some();
    let texts: Vec<&str> = match content {
        Content::Text if matches!(role, Role::Input | Role::Environment | Role::Source) && !is_trace(&block.text) => {
            Vec::new()
        }
        Content::Text => vec![&block.text],
        Content::Script { output, .. } => vec![output],
        Content::Shell(commands) => commands
            .iter()
            .filter(|one| super::shell::script_of(&one.input).is_some() || is_trace(&one.output))
            .map(|one| one.output.as_str())
            .collect(),
        Content::Session { .. } | Content::Quotation => Vec::new(),
    };
    texts.into_iter().filter(|text| !text.is_empty()).map(|text| (*role, text)).collect()
}
