//! Gives a program the outputs that belong to it, and weighs how firmly the report ties its failure to it.

use std::collections::HashSet;

use super::blocks::Content;
use super::claims::{self, Report, Step};
use super::labels::{self, Role};
use super::pairing::{command_claim, doubted, snippet_claim};
use super::programs::{Body, Program};
use super::{Candidate, Code, code, errors, results, text};
use crate::language::Snippet;
use crate::verdict::Claim;

/// How firmly the report ties its failure to a piece of code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// The failure is shown in it or right below it.
    Shown,
    SaidToFail,
    Unlabelled,
    Control,
}

pub struct Draft {
    pub at: usize,
    pub standing: Standing,
    /// Whether the report calls this code's result wrong, and does not only show it.
    pub is_singled_out: bool,
    pub shows_output: bool,
    pub candidate: Candidate,
}

/// Which output belongs to which code.
pub struct Outputs<'a> {
    pub report: &'a Report<'a>,
    pub starts: Vec<usize>,
    pub taken: HashSet<usize>,
}

impl<'a> Outputs<'a> {
    fn of_block(&self, at: usize) -> Vec<(Role, &'a str)> {
        let classified = &self.report.blocks[at];
        match classified.content {
            _ if self.taken.contains(&at) => Vec::new(),
            // A formatter's result is code, and a value's text can look like a call.
            Content::Script { .. } | Content::Quotation
                if !self.starts.contains(&at) && matches!(classified.role, Role::Actual | Role::Expected) =>
            {
                vec![(classified.role, classified.block.text.as_str())]
            }
            _ => claims::outputs_of(classified),
        }
    }

    /// From the code's own block to the next code.
    fn below(&self, at: usize) -> Vec<(Role, &'a str)> {
        let end = self.starts.iter().copied().find(|&start| start > at).unwrap_or(self.report.blocks.len());
        (at..end).flat_map(|at| self.of_block(at)).collect()
    }

    /// The traces and labelled outputs that stand below no other code, or below code that is not said to work.
    pub fn shared(&self, user: usize) -> Vec<(Role, &'a str)> {
        let owner = |at: usize| self.starts.iter().copied().rfind(|&start| start <= at);
        let blocks = (0..self.report.blocks.len()).filter(|&at| owner(at) != Some(user));
        let is_shared = |at: usize, role: Role, text: &str| match owner(at) {
            None => role != Role::Unlabelled || errors::trace_start(text).is_some(),
            Some(owner) => {
                role == Role::Expected
                    || (errors::trace_start(text).is_some() && self.report.blocks[owner].role != Role::Control)
                    || (role == Role::Actual
                        && self.report.blocks[at].block.heading != self.report.blocks[owner].block.heading)
            }
        };
        blocks
            .flat_map(|at| self.of_block(at).into_iter().filter(move |(role, text)| is_shared(at, *role, text)))
            .collect()
    }
}

pub fn draft(program: &Program, outputs: &Outputs) -> Option<Draft> {
    let report = outputs.report;
    let classified = &report.blocks[program.at];
    let trail = text::sentences(&classified.block.trail).next().filter(|trail| !results::marks_control(trail));
    let told = trail.and_then(|trail| results::in_sentence(trail, Role::Unlabelled).actual);
    let mut all: Vec<(Role, &str)> = outputs.below(program.at);
    let is_silent = all.is_empty() && report.named.is_none() && !code::has_assertion(&classified.block.text);
    all.extend(told.as_deref().filter(|_| is_silent).map(|value| (Role::Actual, value)));
    if let Body::Shell { output, .. } = &program.body {
        all.splice(0..0, Some((Role::Actual, output.as_str())).filter(|_| !output.is_empty()));
    }
    let shows_trace = all.iter().any(|(role, text)| claims::is_observed(*role) && errors::trace_start(text).is_some());
    let shows_output = all.iter().any(|(role, _)| claims::is_observed(*role));
    all.extend(outputs.shared(program.at));
    let (code, claim, is_own) = match &program.body {
        Body::Snippet { language, steps, launch, .. } => {
            all.retain(|(_, text)| !launch.other_outputs.iter().any(|other| other == text));
            all.extend(launch.earlier_output.as_deref().map(|text| (Role::Expected, text)));
            let dialect = Some(classified.block.tag.clone()).filter(|tag| code::language_of_tag(tag).is_some());
            let (cells, claim, is_own) = snippet_claim(report, language, steps, &all);
            let snippet = Snippet {
                language: crate::language::LanguageId::named(language).unwrap_or_default(),
                dialect,
                cells,
                repairs: Vec::new(),
                surroundings: launch.given.surroundings.clone(),
            };
            (Code::Snippet(snippet.with_arguments(&launch.given.arguments)), claim, is_own)
        }
        Body::Shell { lines, .. } => {
            (Code::Shell(lines.clone()), command_claim(report, lines, &program.inputs, &all), false)
        }
    };
    // "This worked in 1.0" and "I expect 2 from this" stand above code that fails.
    let later = report.blocks[program.at + 1..].iter().filter(|one| one.role == Role::Actual);
    let turns = |words: &str| pattern!(r"(?i)\b(?:now|but|however|instead|actual\w*|since|after)\b").is_match(words);
    let fails_now = (turns(&classified.block.trail) && labels::of_words(&classified.block.trail) == Role::Actual)
        || later.into_iter().any(|one| turns(&one.block.lead) || turns(&one.block.heading));
    let names_other_result = classified.role == Role::Expected
        && !results::in_sentence(&classified.block.lead, Role::Unlabelled).expected.is_empty();
    let is_right_error = matches!(claim, Claim::Failure(_))
        && (shows_trace || is_own)
        && outputs.starts.len() > 1
        && (report.wants_error || results::marks_control(&classified.block.lead) && classified.role == Role::Control);
    let standing = match classified.role {
        _ if is_right_error => return None,
        Role::Control if report.wants_error && errors::is_missed_in(&classified.block.lead) => Standing::Shown,
        Role::Control | Role::Expected
            if outputs.starts.len() == 1 && ((fails_now && !is_own) || names_other_result) =>
        {
            Standing::SaidToFail
        }
        _ if shows_trace && classified.role != Role::Expected => Standing::Shown,
        Role::Control | Role::Expected if !(is_own && is_flagged(&program.body)) => Standing::Control,
        _ if is_own || (shows_output && (classified.role == Role::Actual || outputs.starts.len() == 1)) => {
            Standing::Shown
        }
        Role::Actual => Standing::SaidToFail,
        _ => Standing::Unlabelled,
    };
    let place = format!(
        "the {} at {}",
        if matches!(code, Code::Shell(_)) { "commands" } else { "code" },
        classified.block.place()
    );
    let is_called_wrong = |words: &str| {
        let wrong = pattern!(
            r"(?i)\b(?:but|however|instead|wrong\w*|incorrect\w*|unexpected\w*|actual|fails?|broken?|bug\w*|not|now)\b|n't"
        );
        wrong.is_match(words) && labels::of_words(words) != Role::Control
    };
    let is_quoted = matches!(&claim, Claim::WrongOutput(output) if output.actual.is_some() && output.actual == report.results.actual && !report.results.expected.is_empty());
    let same_section =
        report.blocks[program.at + 1..].iter().take(2).filter(|one| one.block.heading == classified.block.heading);
    let has_expected = same_section.into_iter().any(|one| one.role == Role::Expected && one.content == Content::Text);
    let is_singled_out =
        is_quoted || has_expected || is_flagged(&program.body) || is_called_wrong(&classified.block.lead);
    let candidate = Candidate { code, inputs: program.inputs.files.clone(), claim, place };
    let is_partial = matches!(&program.body, Body::Snippet { launch, .. } if launch.given.is_partial);
    let candidate = if is_partial { doubted(candidate, true)? } else { candidate };
    Some(Draft { at: program.at, shows_output, standing, is_singled_out, candidate })
}

/// Whether the code itself says that it goes wrong, whatever the words above it say.
fn is_flagged(body: &Body) -> bool {
    let flags = |step: &Step| {
        results::marks_fault(&step.comment)
            || errors::trace_start(&step.output).is_some()
            || errors::in_words(&step.comment).is_some()
    };
    matches!(body, Body::Snippet { steps, .. } if steps.iter().any(flags))
}
