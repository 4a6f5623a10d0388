//! The commands with which reporters run their own script, and what they give it.

use super::blocks::{Classified, Content};
use super::claims::Report;
use super::invocation::{self, Invocation};
use super::{errors, inputs, shell};

const MAX_LAUNCHES: usize = 40;

/// The run of a script that the report complains of.
#[derive(Debug, Default)]
pub struct Launch {
    pub given: Invocation,
    /// What the script printed in the other runs, which are shown for contrast.
    pub other_outputs: Vec<String>,
    /// What it printed with an older version.
    pub earlier_output: Option<String>,
}

#[derive(PartialEq)]
struct Run<'a> {
    block: usize,
    /// Of the project, as the transcript last installed it.
    version: Option<Vec<u32>>,
    given: Invocation,
    output: &'a str,
}

/// Whether a script is the reporter's, though the project may have a file of that name too.
pub fn is_reporters(path: &str, report: &Report) -> bool {
    let is_it = |one: &Classified| matches!(one.content, Content::Script { .. }) && inputs::name_of(one) == Some(path);
    let is_bare_name = !path.contains('/');
    !report.checkout.has(path) || (is_bare_name && report.blocks.iter().any(is_it))
}

/// How the script in block `at` is run. None when it is run in several ways and nothing says which goes wrong: with
/// the wrong arguments, it would show the same at every commit.
pub fn of_script(report: &Report, at: usize) -> Option<Launch> {
    let all = runs(report, at);
    if let Some(launch) = with_several_results(&all) {
        return Some(launch);
    }
    let given = all.first().map(|run| run.given.clone()).unwrap_or_default();
    if given.arguments.is_empty() && all.iter().all(|run| run.given == given) {
        return Some(Launch { given, ..Launch::default() });
    }
    let shown = || all.iter().filter(|run| !run.output.is_empty());
    let failing = shown().rfind(|run| fails(run.output)).filter(|_| !report.wants_error);
    let mut suspects: Vec<&Run> = shown().filter(|run| !fails(run.output)).collect();
    if shown().next().is_none() {
        suspects = all.iter().collect();
    }
    suspects.dedup();
    let reported = failing.or(suspects.first().copied().filter(|_| suspects.len() == 1))?;
    let other_outputs = all.iter().filter(|run| run.output != reported.output).map(|run| run.output.into()).collect();
    Some(Launch { given: reported.given.clone(), other_outputs, earlier_output: None })
}

fn fails(output: &str) -> bool {
    errors::trace_start(output).is_some() || errors::in_command_output(output).is_some()
}

/// One transcript in which the same command gives several results. The wrong one is that of the newest version, and
/// where it installs none, no result can be trusted to be the wrong one.
fn with_several_results(all: &[Run]) -> Option<Launch> {
    let shown: Vec<&Run> = all.iter().filter(|run| !run.output.is_empty()).collect();
    let first = shown.first()?;
    let is_alike = |run: &&Run| run.block == first.block && run.given == first.given && !fails(run.output);
    if !shown.iter().all(is_alike) || shown.iter().all(|run| run.output == first.output) {
        return None;
    }
    let is_dated =
        shown.iter().all(|run| run.version.is_some()) && shown.iter().any(|run| run.version != first.version);
    let newest = shown.iter().max_by_key(|run| &run.version).filter(|_| is_dated).map(|run| run.output);
    let others = shown.iter().filter(|run| Some(run.output) != newest);
    let other_outputs: Vec<String> = others.map(|run| run.output.into()).collect();
    let earlier_output = newest.and(other_outputs.first().cloned());
    Some(Launch { given: first.given.clone(), other_outputs, earlier_output })
}

fn installed_version(command: &str, report: &Report) -> Option<Vec<u32>> {
    let pinned = pattern!(r"([\w./-]+)(?:==|@v?)(\d+(?:\.\d+)*)");
    let own = pinned.captures_iter(command).find(|found| report.checkout.is_named(&found[1]))?;
    own[2].split('.').map(|number| number.parse().ok()).collect()
}

/// Each run of a script, in a transcript or in a sentence.
fn runs<'a>(report: &Report<'a>, script: usize) -> Vec<Run<'a>> {
    let blocks = report.blocks;
    let typed = blocks.iter().enumerate().flat_map(|(at, one)| {
        let commands = if let Content::Shell(commands) = &one.content { commands.as_slice() } else { &[] };
        let (mut version, mut exports) = (None, Vec::new());
        commands.iter().map(move |command| {
            version = installed_version(&command.input, report).or(version.take());
            let is_export = command.input.starts_with("export ") && exports.len() < MAX_LAUNCHES;
            exports.extend(is_export.then_some(command.input.as_str()));
            (at, command.input.as_str(), command.output.as_str(), (version.clone(), exports.clone()))
        })
    });
    let told = report.document.lines.iter().flat_map(|line| {
        line.text
            .split('`')
            .skip(1)
            .step_by(2)
            .map(|span| (line.blocks_before.saturating_sub(1), span, "", (None, Vec::new())))
    });
    let is_script = |at: &usize| *at == script || matches!(blocks[*at].content, Content::Script { .. });
    let owner = |at: usize| (0..=at).rfind(is_script).or_else(|| (at..blocks.len()).find(is_script));
    let named = |path: &str| (0..blocks.len()).filter(is_script).find(|&at| inputs::name_of(&blocks[at]) == Some(path));
    let with_script = |(at, line, output, state): (usize, &'a str, &'a str, _)| {
        Some((at, shell::script_of(line)?, line, output, state))
    };
    typed
        .chain(told)
        .filter_map(with_script)
        .take(MAX_LAUNCHES)
        .filter(|(at, path, ..)| is_reporters(path, report) && named(path).or_else(|| owner(*at)) == Some(script))
        .filter(|(_, _, line, ..)| !line.contains("pytest"))
        .map(|(block, path, line, output, (version, exports))| Run {
            block,
            version,
            given: invocation::read(line, path, &exports),
            output,
        })
        .collect()
}
