//! Makes a block runnable: joins it with the earlier code and the files that it needs.

use std::collections::HashSet;

use super::blocks::Content;
use super::claims::{Report, Step};
use super::inputs::{self, Inputs};
use super::launches::{self, Launch};
use super::transcript::Exchange;
use super::{code, errors, remarks, shell, text};

/// Blocks of code past this many are not considered.
pub const MAX_PROGRAMS: usize = 12;
const MAX_COMMANDS: usize = 40;

/// A block that could be run, before it has a claim.
pub struct Program {
    pub at: usize,
    pub body: Body,
    pub inputs: Inputs,
}

pub enum Body {
    Snippet { language: &'static str, steps: Vec<Step>, joined: Vec<usize>, launch: Launch },
    Shell { lines: Vec<String>, output: String },
}

pub fn program_at(report: &Report, at: usize) -> Option<Program> {
    let (blocks, checkout) = (report.blocks, report.checkout);
    let script = |language: &'static str, source: &str| (language, steps_of(source, language, report));
    let (language, mut steps) = match &blocks[at].content {
        Content::Script { language, code, .. } => script(language, code),
        Content::Session { language, exchanges } => {
            (*language, exchanges.iter().map(|one| Step::typed(one, language)).collect())
        }
        Content::Shell(commands) => {
            match commands.iter().rev().find_map(|one| Some((shell::inline_program(&one.input)?, one))) {
                Some(((language, input), one)) => {
                    (language, vec![Step::typed(&Exchange { input, output: one.output.clone() }, language)])
                }
                None => match shown_script(commands) {
                    Some((language, source)) => script(language, source),
                    None => return command_program(report, at, commands),
                },
            }
        }
        Content::Text | Content::Quotation => return None,
    };
    let (preamble, joined) = preamble_of(report, at, language, &source_of(&steps));
    steps.splice(0..0, preamble.into_iter().map(|code| Step { code, ..Step::default() }));
    let source = source_of(&steps);
    let mut launch =
        if steps.iter().any(|step| step.is_typed) { Launch::default() } else { launches::of_script(report, at)? };
    let mut inputs = inputs::of_snippet(&format!("{source}\n{:?}", launch.given.arguments), at, blocks, checkout);
    if let Some(feed) = launch.given.surroundings.stdin_from.clone().filter(|feed| feed.starts_with("cat ")) {
        let is_given = shell::words(&feed).iter().skip(1).all(|path| inputs.give(path, at, blocks, checkout));
        launch.given.is_partial |= !is_given;
    }
    let body = Body::Snippet { language, steps, joined, launch };
    checkout.is_used_by(&source).then_some(Program { at, body, inputs })
}

/// A literal that stands alone below a call is its result, pasted from a prompt.
fn steps_of(source: &str, language: &str, report: &Report) -> Vec<Step> {
    let literal = pattern!(r#"^(?:'[^']*'|"[^"]*"|-?[\d.]+|\[[^=]*\]|\{[^=]*\}|[Tt]rue|[Ff]alse|None|null)$"#);
    let mut steps: Vec<Step> = Vec::new();
    for one in code::statements(source, language) {
        let follows_call = |last: &&mut Step| last.output.is_empty() && pattern!(r"^[\w.]+\(").is_match(&last.code);
        match steps.last_mut().filter(follows_call) {
            Some(last) if matches!(language, "python" | "javascript") && literal.is_match(one.code.trim()) => {
                last.output = one.code.trim().into()
            }
            _ => steps.push(Step { code: one.code, comment: one.comment, ..Step::default() }),
        }
    }
    remarks::attach_from_above(&mut steps, language, !report.results.expected.is_empty());
    remarks::attach(&mut steps, source, language);
    steps
}

pub fn source_of(steps: &[Step]) -> String {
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
    let runs_snippet =
        |one: &Exchange| shell::script_of(&one.input).is_some_and(|path| launches::is_reporters(path, report));
    let is_run = |one: &&Exchange| !shell::is_preparation(&one.input) && !runs_snippet(one);
    let commands: Vec<&Exchange> = commands.iter().filter(is_run).take(MAX_COMMANDS).collect();
    let own = || (0..commands.len()).filter(|&at| shell::runs_project(&commands[at].input, checkout));
    let failing = own().find(|&at| errors::trace_start(&commands[at].output).is_some());
    let last = failing.or(own().next_back())?;
    let shown_after = commands[last + 1..].iter().find(|one| failing.is_none() && inputs::shown_file(one).is_some());
    let mut kept: Vec<&Exchange> =
        commands[..=last].iter().copied().filter(|one| inputs::shown_file(one).is_none()).collect();
    kept.extend(shown_after);
    // Any of the outputs may be the wrong one, so all must come again.
    let shown = kept.iter().filter(|one| !one.output.is_empty()).map(|one| one.output.as_str());
    let output =
        match failing.is_some() || shown_after.is_some() || errors::in_command_output(&kept.last()?.output).is_some() {
            true => kept.last()?.output.clone(),
            false => shown.collect::<Vec<_>>().join("\n...\n"),
        };
    let lines = shell::standalone_lines(&kept);
    Some(Program {
        at,
        inputs: inputs::of_commands(&lines, at, report.blocks, checkout),
        body: Body::Shell { lines, output },
    })
}

/// The earlier code that binds the names that this code lacks, and the blocks that were taken whole.
fn preamble_of(report: &Report, at: usize, language: &str, source: &str) -> (Vec<String>, Vec<usize>) {
    if at == 0 {
        return Default::default();
    }
    let mut lacking: HashSet<String> = code::free_names(source).into_iter().map(String::from).collect();
    let (mut preamble, mut joined) = (Vec::new(), Vec::new());
    for earlier in (at.saturating_sub(MAX_PROGRAMS)..at).rev() {
        let parts: Vec<&str> = match &report.blocks[earlier].content {
            Content::Script { language: theirs, code, .. } if *theirs == language => vec![code],
            Content::Session { language: theirs, exchanges } if *theirs == language => exchanges
                .iter()
                .filter(|one| errors::trace_start(&one.output).is_none())
                .map(|one| one.input.as_str())
                .collect(),
            _ => continue,
        };
        let text = parts.join("\n");
        let is_program = pattern!(r"(?m)^(?:fn|func) main\(").is_match(&text);
        let defined = code::defined_names(&text);
        if !is_program && defined.iter().any(|name| lacking.contains(*name)) {
            lacking.retain(|name| !defined.contains(name.as_str()));
            lacking.extend(code::free_names(&text).into_iter().map(String::from));
            // What it prints or calls last is its own case, and no part of this one.
            let is_own_case = |one: &code::Statement| {
                matches!(language, "python" | "javascript")
                    && pattern!(r"^(?:print|console\.\w+)\(|^assert\b").is_match(&one.code)
            };
            preamble.push(
                code::statements(&text, language)
                    .into_iter()
                    .filter(|one| !is_own_case(one))
                    .map(|one| one.code)
                    .collect(),
            );
            joined.push(earlier);
            continue;
        }
        for line in
            text.lines().filter(|line| code::is_import(line) && !line.starts_with(' ') && !line.ends_with(['(', '{']))
        {
            let is_keyword =
                |name: &&str| matches!(*name, "import" | "from" | "as" | "const" | "let" | "var" | "use" | "require");
            if text::identifiers(line).filter(|name| !is_keyword(name)).filter(|name| lacking.remove(*name)).count() > 0
            {
                preamble.push(format!("{line}\n"));
            }
        }
    }
    preamble.reverse();
    (preamble, joined)
}
