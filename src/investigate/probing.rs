//! Runs each hypothesis once, statement by statement, and records what it showed.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::reproducer::{HANG_LIMIT, Reproducer};
use crate::config::{Secrets, Step};
use crate::issue::{Folder, Hypothesis, Reading, Setting};
use crate::language::{
    self, Cell, Channel, Effect, Execution, Form, Language, Probe, ProbeRequest, Program, Snippet, observe_shell,
};
use crate::prepare::{Bench, Lab};
use crate::report::ReproducerOrigin;
use crate::request::Halt;
use crate::sandbox::{Cache, SandboxError};
use crate::verdict::{Claim, Ending, FailureKind, Witness, page_text};

/// How often a snippet may be mended after its own errors.
const MAX_REPAIRS: usize = 4;
/// How often a program that stops at its first error is run again without the statement that failed.
const MAX_RESUMPTIONS: usize = 2;
/// A span in a sentence may be no code at all, and gets no time to speak of.
const PROSE_LIMIT: Duration = Duration::from_secs(5);
const MAX_WRITTEN_FILES: usize = 12;
/// Where the reporter's own folder is copied to, since only the workspace is collected.
const WRITTEN: &str = "reproforge-written";
const PHASE: &str = "probe";

/// One probe for each hypothesis. A probe is kept with its tree's set-up, and serves the same hypothesis again.
pub async fn probe_all(bench: &Bench<'_>, reading: &Reading) -> Result<Vec<Probe>, Halt> {
    let probes = stream::iter(0..reading.hypotheses.len()).map(|at| probe(bench, reading, &reading.hypotheses[at]));
    probes.buffered(bench.lab.settings.jobs.min(2)).try_collect().await
}

async fn probe(bench: &Bench<'_>, reading: &Reading, hypothesis: &Hypothesis) -> Result<Probe, Halt> {
    let (settings, cache) = (bench.lab.settings, &bench.lab.sandbox.engine().cache);
    let hang_after = reading.stance.hangs.then(|| HANG_LIMIT.min(settings.timeout() / 2).max(Duration::from_secs(1)));
    let limit = |setting| match hang_after {
        Some(limit) => limit,
        None if matches!(setting, Setting::Prose | Setting::Peek) => PROSE_LIMIT.min(settings.timeout()),
        None => settings.timeout() * 3 / 4,
    };
    let limits = hypothesis.statements.iter().map(|statement| limit(statement.setting)).collect();
    let ask = ProbeRequest { limits, hang_after, displays: reading.quotes.iter().any(|quote| quote.error.is_some()) };
    let cells =
        hypothesis.statements.iter().map(|statement| Cell { code: statement.code().into(), echo: true }).collect();
    let snippet = hypothesis.snippet.clone().map(|snippet| Snippet { cells, ..snippet });
    let own = snippet.as_ref().map(|snippet| (snippet.language.get(), snippet));
    if own.is_some_and(|(language, _)| !bench.lab.languages.iter().any(|ready| ready.id() == language.id())) {
        return Ok(Probe::default());
    }
    let program = match own {
        Some((language, snippet)) => snippet.surroundings.around(language.probe(&bench.checkout.tree, snippet, &ask)),
        None => commands(bench, hypothesis, hang_after.is_some()),
    };
    let key = Cache::key(&(
        PHASE,
        &bench.layer,
        &program,
        &hypothesis.files,
        bench.job.limits,
        bench.job.network,
        &bench.job.gate,
        &bench.job.environment,
        &settings.config.services,
    ));
    // A fixed seed asks for one particular run.
    let is_kept = !settings.no_cache && settings.seed.is_none();
    if let Some(probe) = cache.result(&key).filter(|_| is_kept) {
        return Ok(probe);
    }
    let probe = match own {
        Some((language, snippet)) => statements(bench, language, hypothesis, snippet.clone(), &ask).await?,
        None => read_commands(bench, hypothesis, &program, &run(bench, hypothesis, program.clone()).await?),
    };
    let is_cut_short = |step: &Effect| {
        step.failures.iter().any(|failure| matches!(failure.kind, FailureKind::Timeout | FailureKind::ResourceFailure))
    };
    if is_kept && probe.steps.iter().any(|step| step.ran) && !probe.steps.iter().any(is_cut_short) {
        cache.keep_result(&key, &probe).map_err(SandboxError::from)?;
    }
    Ok(probe)
}

async fn run(bench: &Bench<'_>, hypothesis: &Hypothesis, mut program: Program) -> Result<Execution, Halt> {
    program.files.extend(hypothesis.placed_files());
    let Lab { subject, settings, .. } = bench.lab;
    if bench.checkout.key == subject.checkout.key {
        // The attempts are likely to follow.
        bench.expect(1 + settings.attempts);
    }
    let executed = bench.run(&program, Secrets::default()).await?;
    bench.file(PHASE, &executed)?;
    Ok(executed.execution)
}

async fn statements(
    bench: &Bench<'_>,
    language: &dyn Language,
    hypothesis: &Hypothesis,
    mut snippet: Snippet,
    ask: &ProbeRequest,
) -> Result<Probe, Halt> {
    let tree = &bench.checkout.tree;
    let is_live = language.notation().is_one_session() && snippet.cells.len() > 1;
    let is_peek = |at: usize| hypothesis.statements[at].setting == Setting::Peek;
    let (mut repairs, mut failed) = (0, Vec::<(usize, Effect)>::new());
    loop {
        let program = snippet.surroundings.around(language.probe(tree, &snippet, ask));
        let execution = run(bench, hypothesis, program.clone()).await?;
        let repaired =
            (!is_live && repairs < MAX_REPAIRS).then(|| language.repair(tree, &snippet, &execution)).flatten();
        if let Some(repaired) = repaired.filter(|repaired| *repaired != snippet) {
            bench.lab.progress.detail("completing the snippet");
            (snippet, repairs) = (repaired, repairs + 1);
            continue;
        }
        let mut probe = language.read_probe(tree, &snippet, &program, &execution);
        let has_peeks = (0..snippet.cells.len()).any(|at| is_peek(at) && !snippet.cells[at].code.is_empty());
        if has_peeks && !is_live && probe.steps.iter().all(|step| !step.ran) {
            (0..snippet.cells.len()).filter(|&at| is_peek(at)).for_each(|at| snippet.cells[at].code.clear());
            continue;
        }
        // As at a prompt, the reported error may be a later one. A failed assignment would only make the rest fail.
        let goes_on = |at: &usize| {
            hypothesis.statements[*at].piece.binds.is_empty() && probe.steps.get(at + 1).is_some_and(|next| !next.ran)
        };
        let stopped = probe.steps.iter().position(|step| step.ran && !step.failures.is_empty()).filter(goes_on);
        if let Some(at) =
            stopped.filter(|_| !is_live && failed.len() < MAX_RESUMPTIONS && execution.ending() != Ending::TimedOut)
        {
            failed.push((at, probe.steps.swap_remove(at)));
            snippet.cells[at].code.clear();
            continue;
        }
        failed.into_iter().for_each(|(at, effect)| probe.steps[at] = effect);
        return Ok(Probe { repairs: snippet.repairs, ..probe });
    }
}

/// Each line is a step that records how it ended, and lets the next one run.
fn commands(bench: &Bench<'_>, hypothesis: &Hypothesis, hangs: bool) -> Program {
    let steps =
        hypothesis.statements.iter().map(|statement| Step::new(hypothesis.placed_line(statement.code()))).collect();
    let claim = if hangs { Claim::Hang } else { Claim::Unstated };
    let mut program = Reproducer::shell(ReproducerOrigin::Report, "", steps, claim)
        .program(&bench.checkout.tree, bench.lab.settings.timeout());
    for step in program.run.iter_mut().filter(|step| step.purpose.is_none()) {
        step.line = format!("(\n{}\n); echo $? >>\"${}\"", step.line, language::RECORD_VARIABLE);
    }
    if let Some(opening) = hypothesis.opening() {
        program.run.insert(0, Step::new(opening).purpose("make the reporter's folder"));
        let copy = format!("cp -R {} {WRITTEN} || true", Folder::PATH);
        program.run.push(Step::new(copy).purpose("collect the files that were written there"));
    }
    program
}

fn read_commands(bench: &Bench<'_>, hypothesis: &Hypothesis, program: &Program, execution: &Execution) -> Probe {
    let mut codes = execution.record.lines().filter_map(|code| code.parse().ok());
    let outputs = program.run.iter().zip(&execution.run).filter(|(step, _)| step.purpose.is_none());
    let effect = |(_, output): (&Step, &language::CommandOutput)| {
        let ending = codes.next().filter(|_| output.ending.is_success()).map_or(output.ending, Ending::Exited);
        let run = vec![language::CommandOutput { ending, ..output.clone() }];
        let seen = observe_shell(&bench.checkout.tree, Witness::Shell, &Execution { run, ..Execution::default() });
        let form = |text: String| Form { text, channel: Channel::Output, is_printed: true, cell: None };
        let streams = [seen.stdout, seen.stderr].into_iter().filter(|text| !text.trim().is_empty());
        let failures = if ending.is_success() { Vec::new() } else { seen.failures };
        Effect {
            ran: true,
            results: streams.map(form).collect(),
            failures,
            obstacle: seen.obstacle,
            ..Effect::default()
        }
    };
    let mut steps: Vec<Effect> = outputs.map(effect).collect();
    steps.last_mut().into_iter().for_each(|last| last.results.extend(written_files(hypothesis, execution)));
    steps.resize(hypothesis.statements.len(), Effect::default());
    Probe { steps, repairs: Vec::new() }
}

/// The reporter's own files come first, since a formatter's result is in one of them. Those that are named after them are next.
fn written_files(hypothesis: &Hypothesis, execution: &Execution) -> Vec<Form> {
    let given = &hypothesis.files;
    let top = if hypothesis.folder.is_some() { format!("{WRITTEN}/") } else { String::new() };
    let written = execution.written.iter().filter_map(|(path, text)| Some((path.strip_prefix(&top)?, text)));
    let mut written: Vec<(&str, &String)> =
        written.filter(|(_, text)| given.iter().all(|file| file.text != **text)).collect();
    let stem = |path: &str| path.rsplit('/').next().and_then(|name| name.split('.').next()).map(String::from);
    let is_aside = |path: &str| path.split('/').any(|part| part.starts_with(['.', '_']) && part != "_build");
    written.retain(|(path, _)| !is_aside(path) || given.iter().any(|file| file.path == *path));
    written.sort_by_key(|(path, _)| {
        (given.iter().all(|file| file.path != *path), given.iter().all(|file| stem(&file.path) != stem(path)))
    });
    let forms = |(path, text): (&str, &String)| {
        let channel = Channel::File(path.into());
        page_text(text).into_iter().chain([text.clone()]).map(move |text| Form {
            text,
            channel: channel.clone(),
            ..Form::default()
        })
    };
    written.into_iter().take(MAX_WRITTEN_FILES).flat_map(forms).collect()
}
