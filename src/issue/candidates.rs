//! Makes candidates of a report's programs, and ranks them by how firmly the report ties its failure to each.

use std::collections::HashSet;

use super::blocks::Content;
use super::claims::{self, Report, Step};
use super::document::Source;
use super::labels::{self, Role};
use super::pairing::{command_claim, doubted, snippet_claim};
use super::programs::{Body, MAX_PROGRAMS, Program, program_at};
use super::{Candidate, Code, code, errors, inline, results};
use crate::language::Snippet;
use crate::verdict::Claim;

/// Each costs a container, or a build.
const MAX_CANDIDATES: usize = 5;

#[derive(Debug, Default)]
pub struct Found {
    pub candidates: Vec<Candidate>,
    /// Files that a command reads and the report does not give.
    pub missing_files: Vec<String>,
}

pub fn find(report: &Report) -> Found {
    let blocks = report.blocks;
    let mut programs: Vec<Program> =
        (0..blocks.len()).filter_map(|at| program_at(report, at)).take(MAX_PROGRAMS).collect();
    let missing_files = programs.iter().flat_map(|program| program.inputs.missing.clone()).collect();
    programs.retain(|program| program.inputs.missing.is_empty());
    let taken: HashSet<usize> = programs.iter().flat_map(|program| program.inputs.blocks.clone()).collect();
    // Beside a command, code that does not name the project is what the command reads or writes.
    let has_command = programs.iter().any(|program| matches!(program.body, Body::Shell { .. }));
    programs.retain(|program| match blocks[program.at].content {
        Content::Script { .. } if has_command => {
            !taken.contains(&program.at)
                && report.checkout.is_named_in(&blocks[program.at].block.text)
                && claims::is_observed(blocks[program.at].role)
        }
        _ => !taken.contains(&program.at),
    });
    if programs.iter().any(|program| blocks[program.at].block.source == Source::Maintainer) {
        programs.retain(|program| blocks[program.at].block.source == Source::Maintainer);
    }
    let outputs = Outputs { report, starts: programs.iter().map(|program| program.at).collect(), taken };
    let is_preamble = |at: usize| {
        programs.iter().any(|other| matches!(&other.body, Body::Snippet { joined, .. } if joined.contains(&at)))
    };
    let mut drafts: Vec<Draft> = programs.iter().map(|program| draft(program, &outputs)).collect();
    drafts.retain(|draft| draft.standing == Standing::Shown || !is_preamble(draft.at));
    let best = drafts.iter().map(|draft| draft.standing).min();
    let rivals = drafts.iter().filter(|draft| Some(draft.standing) == best).count();
    drafts.sort_by_key(|draft| (draft.standing, std::cmp::Reverse(blocks[draft.at].block.source)));
    let settled = drafts.into_iter().filter_map(|draft| match draft.standing {
        Standing::Shown => Some(draft.candidate),
        Standing::Control if best != Some(Standing::Control) || !matches!(draft.candidate.claim, Claim::Failure(_)) => {
            None
        }
        standing if standing != Standing::Control && Some(standing) == best && rivals == 1 => Some(draft.candidate),
        standing => doubted(draft.candidate, Some(standing) == best),
    });
    let mut candidates: Vec<Candidate> = settled.collect();
    let may_be_input = |candidate: &Candidate| match &candidate.code {
        Code::Snippet(snippet) => snippet.cells.iter().all(|cell| report.checkout.may_read(&cell.code)),
        Code::Shell(_) => false,
    };
    if candidates.iter().all(may_be_input) {
        let outputs = Outputs { starts: Vec::new(), ..outputs };
        let mut found = inline::find(report, &outputs.shared(usize::MAX));
        found.retain(|one| candidates.is_empty() || matches!(one.code, Code::Shell(_)));
        candidates.splice(0..0, found);
    }
    candidates.truncate(MAX_CANDIDATES);
    Found { candidates, missing_files }
}

/// How firmly the report ties its failure to a piece of code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    /// The failure is shown in it or right below it.
    Shown,
    SaidToFail,
    Unlabelled,
    Control,
}

struct Draft {
    at: usize,
    standing: Standing,
    candidate: Candidate,
}

/// Which output belongs to which code.
struct Outputs<'a> {
    report: &'a Report<'a>,
    starts: Vec<usize>,
    taken: HashSet<usize>,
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
    fn shared(&self, user: usize) -> Vec<(Role, &'a str)> {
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

fn draft(program: &Program, outputs: &Outputs) -> Draft {
    let report = outputs.report;
    let classified = &report.blocks[program.at];
    let mut all = outputs.below(program.at);
    if let Body::Shell { output, .. } = &program.body {
        all.splice(0..0, Some((Role::Actual, output.as_str())).filter(|_| !output.is_empty()));
    }
    let shows_trace = all.iter().any(|(role, text)| claims::is_observed(*role) && errors::trace_start(text).is_some());
    let shows_output = all.iter().any(|(role, _)| claims::is_observed(*role));
    all.extend(outputs.shared(program.at));
    let (code, claim, is_own) = match &program.body {
        Body::Snippet { language, steps, .. } => {
            let dialect = Some(classified.block.tag.clone()).filter(|tag| code::language_of_tag(tag).is_some());
            let (cells, claim, is_own) = snippet_claim(report, language, steps, &all);
            (
                Code::Snippet(Snippet { language: (*language).into(), dialect, cells, repairs: Vec::new() }),
                claim,
                is_own,
            )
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
    let standing = match classified.role {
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
    Draft {
        at: program.at,
        standing,
        candidate: Candidate { code, inputs: program.inputs.files.clone(), claim, place },
    }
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
