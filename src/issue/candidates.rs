//! Makes runnable candidates of a report's blocks, each with its own claim.

use std::collections::HashSet;

use super::blocks::Content;
use super::claims::{self, Report, Step};
use super::document::Source;
use super::inputs::{self, Inputs};
use super::labels::Role;
use super::transcript::Exchange;
use super::{Candidate, Code, code, errors, inline, shell, text};
use crate::language::{Cell, Snippet};
use crate::verdict::{Claim, InputFile};

/// Each costs a container, or a build.
const MAX_CANDIDATES: usize = 5;
/// Blocks of code past this many are not considered.
const MAX_PROGRAMS: usize = 12;
const MAX_COMMANDS: usize = 40;

#[derive(Debug, Default)]
pub struct Found {
    pub candidates: Vec<Candidate>,
    /// Files that a command reads and the report does not give.
    pub missing_files: Vec<String>,
}

/// A block that could be run, before it has a claim.
struct Program {
    at: usize,
    body: Body,
    inputs: Inputs,
}

enum Body {
    Snippet { language: &'static str, steps: Vec<Step>, joined: Vec<usize> },
    Shell { lines: Vec<String>, output: String },
}

pub fn find(report: &Report) -> Found {
    let blocks = report.blocks;
    let mut programs: Vec<Program> = (0..blocks.len()).filter_map(|at| program_at(report, at)).take(MAX_PROGRAMS).collect();
    let missing_files = programs.iter().flat_map(|program| program.inputs.missing.clone()).collect();
    programs.retain(|program| program.inputs.missing.is_empty());
    let taken: HashSet<usize> = programs.iter().flat_map(|program| program.inputs.blocks.clone()).collect();
    // Beside a command, code that does not name the project is what the command reads or writes.
    let has_command = programs.iter().any(|program| matches!(program.body, Body::Shell { .. }));
    programs.retain(|program| match blocks[program.at].content {
        Content::Script { .. } if has_command => !taken.contains(&program.at) && report.checkout.is_named_in(&blocks[program.at].block.text) && claims::is_observed(blocks[program.at].role),
        _ => !taken.contains(&program.at),
    });
    if programs.iter().any(|program| blocks[program.at].block.source == Source::Maintainer) {
        programs.retain(|program| blocks[program.at].block.source == Source::Maintainer);
    }
    let outputs = Outputs { report, starts: programs.iter().map(|program| program.at).collect(), taken };
    let is_preamble = |at: usize| programs.iter().any(|other| matches!(&other.body, Body::Snippet { joined, .. } if joined.contains(&at)));
    let mut drafts: Vec<Draft> = programs.iter().map(|program| draft(program, &outputs)).collect();
    drafts.retain(|draft| draft.standing == Standing::Shown || !is_preamble(draft.at));
    let best = drafts.iter().map(|draft| draft.standing).min();
    let rivals = drafts.iter().filter(|draft| Some(draft.standing) == best).count();
    drafts.sort_by_key(|draft| (draft.standing, std::cmp::Reverse(blocks[draft.at].block.source)));
    let settled = drafts.into_iter().filter_map(|draft| match draft.standing {
        Standing::Shown => Some(draft.candidate),
        Standing::Control if best != Some(Standing::Control) => None,
        standing if standing != Standing::Control && Some(standing) == best && rivals == 1 => Some(draft.candidate),
        standing => doubted(draft.candidate, Some(standing) == best),
    });
    let mut candidates: Vec<Candidate> = settled.collect();
    if candidates.is_empty() {
        candidates = inline::find(report, &outputs.shared(usize::MAX));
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

/// Code that may be a working control is only kept with a claim that its clean run cannot clear.
pub fn doubted(mut candidate: Candidate, is_among_best: bool) -> Option<Candidate> {
    match &mut candidate.claim {
        Claim::Failure(failure) => failure.may_be_control = true,
        Claim::WrongOutput(output) if is_among_best && output.actual.is_some() => (output.expected, output.also_expected) = (None, Vec::new()),
        Claim::Unstated if is_among_best => {}
        Claim::Hang if is_among_best => candidate.claim = Claim::Unstated,
        _ => return None,
    }
    Some(candidate)
}

fn program_at(report: &Report, at: usize) -> Option<Program> {
    let (blocks, checkout) = (report.blocks, report.checkout);
    let script = |language: &'static str, source: &str| {
        let steps = code::statements(source, language).into_iter();
        (language, steps.map(|one| Step { code: one.code, comment: one.comment, ..Step::default() }).collect::<Vec<_>>())
    };
    let (language, mut steps) = match &blocks[at].content {
        Content::Script { language, code, .. } => script(language, code),
        Content::Session { language, exchanges } => (*language, exchanges.iter().map(|one| Step::typed(one, language)).collect()),
        Content::Shell(commands) => match commands.iter().rev().find_map(|one| Some((shell::inline_program(&one.input)?, one))) {
            Some(((language, input), one)) => (language, vec![Step::typed(&Exchange { input, output: one.output.clone() }, language)]),
            None => match shown_script(commands) {
                Some((language, source)) => script(language, source),
                None => return command_program(report, at, commands),
            },
        },
        Content::Text | Content::Quotation => return None,
    };
    let (preamble, joined) = preamble_of(report, at, language, &source_of(&steps));
    steps.splice(0..0, preamble.into_iter().map(|code| Step { code, ..Step::default() }));
    let source = source_of(&steps);
    let inputs = inputs::of_snippet(&source, at, blocks, checkout);
    checkout.is_used_by(&source).then_some(Program { at, body: Body::Snippet { language, steps, joined }, inputs })
}

fn source_of(steps: &[Step]) -> String {
    steps.iter().map(|step| step.code.trim_end()).collect::<Vec<_>>().join("\n")
}

/// The script of `cat bug.py` and `python bug.py`.
fn shown_script(commands: &[Exchange]) -> Option<(&'static str, &str)> {
    let path = commands.iter().find_map(|command| shell::script_of(&command.input))?;
    let shown = commands.iter().find(|command| inputs::shown_file(command) == Some(path))?;
    Some((code::language_of_tag(path.rsplit('.').next()?)?, &shown.output))
}

fn command_program(report: &Report, at: usize, commands: &[Exchange]) -> Option<Program> {
    let checkout = report.checkout;
    let runs_snippet = |one: &Exchange| shell::script_of(&one.input).is_some_and(|path| !checkout.has(path));
    let is_run = |one: &&Exchange| !shell::is_preparation(&one.input) && !runs_snippet(one);
    let commands: Vec<&Exchange> = commands.iter().filter(is_run).take(MAX_COMMANDS).collect();
    let own = || (0..commands.len()).filter(|&at| shell::runs_project(&commands[at].input, checkout));
    let failing = own().find(|&at| errors::trace_start(&commands[at].output).is_some());
    let last = failing.or(own().next_back())?;
    let shown_after = commands[last + 1..].iter().find(|one| failing.is_none() && inputs::shown_file(one).is_some());
    let mut kept: Vec<&Exchange> = commands[..=last].iter().copied().filter(|one| inputs::shown_file(one).is_none()).collect();
    kept.extend(shown_after);
    let (lines, output) = (shell::standalone_lines(&kept), kept.last()?.output.clone());
    Some(Program { at, inputs: inputs::of_commands(&lines, at, report.blocks, checkout), body: Body::Shell { lines, output } })
}

/// The earlier code that binds the names that this code lacks, and the blocks that were taken whole.
fn preamble_of(report: &Report, at: usize, language: &str, source: &str) -> (Vec<String>, Vec<usize>) {
    let mut lacking: HashSet<String> = code::free_names(source).into_iter().map(String::from).collect();
    let (mut preamble, mut joined) = (Vec::new(), Vec::new());
    for earlier in (at.saturating_sub(MAX_PROGRAMS)..at).rev() {
        let parts: Vec<&str> = match &report.blocks[earlier].content {
            Content::Script { language: theirs, code, .. } if *theirs == language => vec![code],
            Content::Session { language: theirs, exchanges } if *theirs == language => {
                exchanges.iter().filter(|one| errors::trace_start(&one.output).is_none()).map(|one| one.input.as_str()).collect()
            }
            _ => continue,
        };
        let text = parts.join("\n");
        let is_program = pattern!(r"(?m)^(?:fn|func) main\(").is_match(&text);
        let defined = code::defined_names(&text);
        if !is_program && defined.iter().any(|name| lacking.contains(*name)) {
            lacking.retain(|name| !defined.contains(name.as_str()));
            lacking.extend(code::free_names(&text).into_iter().map(String::from));
            // What it prints or calls last is its own case, and no part of this one.
            let is_own_case = |one: &code::Statement| matches!(language, "python" | "javascript") && pattern!(r"^(?:print|console\.\w+)\(|^assert\b").is_match(&one.code);
            preamble.push(code::statements(&text, language).into_iter().filter(|one| !is_own_case(one)).map(|one| one.code).collect());
            joined.push(earlier);
            continue;
        }
        for line in text.lines().filter(|line| code::is_import(line) && !line.starts_with(' ') && !line.ends_with(['(', '{'])) {
            let is_keyword = |name: &&str| matches!(*name, "import" | "from" | "as" | "const" | "let" | "var" | "use" | "require");
            if text::identifiers(line).filter(|name| !is_keyword(name)).filter(|name| lacking.remove(*name)).count() > 0 {
                preamble.push(format!("{line}\n"));
            }
        }
    }
    preamble.reverse();
    (preamble, joined)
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
            Content::Script { .. } | Content::Quotation if !self.starts.contains(&at) && matches!(classified.role, Role::Actual | Role::Expected) => {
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
            Some(owner) => role == Role::Expected || (errors::trace_start(text).is_some() && self.report.blocks[owner].role != Role::Control) || (role == Role::Actual && self.report.blocks[at].block.heading != self.report.blocks[owner].block.heading),
        };
        blocks.flat_map(|at| self.of_block(at).into_iter().filter(move |(role, text)| is_shared(at, *role, text))).collect()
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
            (Code::Snippet(Snippet { language: (*language).into(), dialect, cells, repairs: Vec::new() }), claim, is_own)
        }
        Body::Shell { lines, .. } => (Code::Shell(lines.clone()), command_claim(report, lines, &program.inputs, &all), false),
    };
    let standing = match classified.role {
        _ if shows_trace && classified.role != Role::Expected => Standing::Shown,
        Role::Control | Role::Expected if !(is_own && is_flagged(&program.body)) => Standing::Control,
        _ if is_own || (shows_output && (classified.role == Role::Actual || outputs.starts.len() == 1)) => Standing::Shown,
        Role::Actual => Standing::SaidToFail,
        _ => Standing::Unlabelled,
    };
    let place = format!("the {} at {}", if matches!(code, Code::Shell(_)) { "commands" } else { "code" }, classified.block.place());
    Draft { at: program.at, standing, candidate: Candidate { code, inputs: program.inputs.files.clone(), claim, place } }
}

/// Whether the code itself says that it goes wrong, whatever the words above it say.
fn is_flagged(body: &Body) -> bool {
    let flags = |step: &Step| super::results::marks_fault(&step.comment) || errors::trace_start(&step.output).is_some() || errors::in_words(&step.comment).is_some();
    matches!(body, Body::Snippet { steps, .. } if steps.iter().any(flags))
}

fn command_claim(report: &Report, lines: &[String], inputs: &Inputs, outputs: &[(Role, &str)]) -> Claim {
    let mut claim = report.claim_from(outputs, "");
    if let Claim::WrongOutput(output) = &mut claim {
        if let Some(error) = output.actual.as_deref().filter(|_| output.expected.is_none()).and_then(errors::in_command_output) {
            return error;
        }
        let command = lines.last().map_or("", String::as_str);
        let rewrites = !pattern!(r"--(?:diff|check|stdout|dry)|[<>|]|^cat ").is_match(command);
        let file = inputs.files.iter().rfind(|file| rewrites && command.contains(&file.path));
        output.file = file.map(|file| InputFile { path: file.path.clone(), before: file.text.clone() });
    }
    claim
}

/// The cells to run and their claim, and whether the code itself makes that claim.
pub fn snippet_claim(report: &Report, language: &str, steps: &[Step], outputs: &[(Role, &str)]) -> (Vec<Cell>, Claim, bool) {
    let working = report.blocks.iter().filter(|other| !claims::is_observed(other.role));
    let right: Vec<&Exchange> = working.flat_map(|other| if let Content::Session { exchanges, .. } = &other.content { exchanges.as_slice() } else { &[] }).collect();
    let source = source_of(steps);
    let (mut cells, own) = report.read_session(steps, &right, outputs);
    let is_own = own.is_some();
    let is_typed = steps.iter().any(|step| step.is_typed);
    let has_trace = outputs.iter().any(|(role, text)| claims::is_observed(*role) && errors::trace_start(text).is_some());
    let has_result = outputs.iter().any(|(role, _)| *role == Role::Actual);
    // A pasted trace or result says more than a comment does.
    let own = own.filter(|own| is_typed || !(has_trace || (has_result && matches!(own, Claim::WrongOutput(_)))));
    let mut claim = own.unwrap_or_else(|| report.claim_from(outputs, &source));
    let has_cells = matches!(language, "python" | "javascript");
    match &mut claim {
        Claim::Failure(failure) => {
            let used: String = source.lines().filter(|line| !code::is_import(line)).collect::<Vec<_>>().join("\n");
            let imported = || source.lines().filter(|line| code::is_import(line) && report.checkout.is_named_in(line)).flat_map(text::identifiers);
            let names: HashSet<&str> = text::identifiers(&used).collect();
            let uses_project = report.checkout.is_used_by(&used) || imported().any(|name| names.contains(name)) || failure.type_name.as_deref() == Some("ImportError");
            failure.may_surface_in_reproducer = uses_project && !errors::is_raised_by(failure, &source);
        }
        Claim::WrongOutput(output) if !has_cells => (output.cell, output.other_cells) = (None, Vec::new()),
        Claim::WrongOutput(output) if output.cell.is_none() && !code::prints(&source) => {
            output.cell = cells.len().checked_sub(1);
            cells.last_mut().into_iter().for_each(|last| last.echo = true);
        }
        _ => {}
    }
    if !is_typed {
        cells = merged(cells, &mut claim, has_cells);
    }
    (cells, claim, is_own)
}

/// A script stays in one piece, but for the statements whose results are compared.
fn merged(cells: Vec<Cell>, claim: &mut Claim, has_cells: bool) -> Vec<Cell> {
    let mut compared: Vec<&mut usize> = match claim {
        Claim::WrongOutput(output) if has_cells => output.other_cells.iter_mut().map(|other| &mut other.cell).chain(&mut output.cell).collect(),
        _ => Vec::new(),
    };
    compared.sort();
    let mut compared = compared.into_iter().peekable();
    let mut merged: Vec<Cell> = Vec::new();
    for (at, cell) in cells.into_iter().enumerate() {
        let echo = compared.next_if(|index| **index == at).map(|index| *index = merged.len()).is_some();
        match merged.last_mut() {
            Some(last) if !echo && !last.echo => last.code.push_str(&cell.code),
            _ => merged.push(Cell { code: cell.code, echo }),
        }
    }
    merged.iter_mut().for_each(|cell| cell.code.truncate(cell.code.trim_end().len()));
    merged
}
