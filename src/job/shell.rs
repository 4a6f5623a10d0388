//! `shell`: a stored run's sandbox, with its reproducer in place and a terminal in it. It leaves no run of its own.

use super::interrupt::{interruptible, release};
use super::replay::terms;
use super::run::{Earlier, Run};
use super::steps::{open_lab, set_up};
use crate::config::{MAX_TIMEOUT_SECONDS, quote};
use crate::language::{Program, REPRODUCER_DIR, TextFile, WORKSPACE};
use crate::prepare::{Home, Needs, Subject};
use crate::report::Problem;
use crate::request::{ConfigSource, Halt, Progress, Replay, Request, RunError, RunOptions, StoredRequest};
use crate::sandbox::{Visit, has_terminal};
use crate::verdict::Ending;

/// Gives how the shell or the `command` ended. `on_entry` is told of the reproducer's file, if there is a reproducer.
pub async fn shell(
    run_id: &str,
    command: &[String],
    progress: &dyn Progress,
    on_entry: &dyn Fn(Option<&str>),
) -> Result<Result<Ending, Problem>, RunError> {
    let home = Home::open()?;
    let earlier = Earlier::find(&home, run_id, &RunOptions::default())?;
    let recorded = Replay::open(&home.archive.find(&earlier.id)?.bundle()).ok().map(|(replay, _)| replay);
    let StoredRequest { source, issue, stranger, options, .. } = earlier.stored.clone();
    // Nothing that is typed here gets a secret, since what it prints is not redacted.
    let options = RunOptions { command: Vec::new(), foreign_code: true, ..options.given };
    let request = Request { source, issue, config: ConfigSource::Tree, options, stranger, deepen: None };

    let mut run = Run::begin(home, &request, progress)?;
    let ended = interruptible(steps(&mut run, earlier, request, recorded.as_ref(), command, on_entry)).await;
    if let Some(engine) = run.site.used_engine() {
        release(engine, ended.is_err()).await?;
    }
    match ended? {
        Ok(ending) => Ok(Ok(ending)),
        Err(Halt::Error(error)) => Err(error),
        Err(Halt::Status(_, problem) | Halt::BadInput(problem)) => Ok(Err(problem)),
    }
}

async fn steps(
    run: &mut Run<'_>,
    earlier: Earlier,
    request: Request,
    recorded: Option<&Replay>,
    command: &[String],
    on_entry: &dyn Fn(Option<&str>),
) -> Result<Ending, Halt> {
    let replayed = earlier.stored.options.replay.clone();
    let mut contents = run.unpack(earlier.stored, earlier.configured)?;
    if let Some(replayed) = &replayed {
        contents.configured.config = terms::confine(replayed, contents.configured.config, &request.options).0;
    }
    let subject = Subject::new(request, contents, &run.site.home.grants)?;
    let Run { site, account, .. } = run;
    let needs = match recorded {
        Some(recorded) => terms::needs(recorded, &subject)?,
        None => Needs::of(&subject, subject.projects.iter().map(|project| project.language.get()).collect())?,
    };
    let lacks_facts =
        || Problem::new("The Dockerfile needs facts that the report lacks.", "Run it again with --image.");
    let lab = open_lab(site, &subject, &needs, account).await?.ok_or_else(|| Halt::setup(lacks_facts()))?;
    let bench = set_up(&lab, account).await?;

    let reproducer = recorded.map(|recorded| terms::reproducer(recorded, &subject.request.options));
    let program = reproducer.map(|reproducer| reproducer.program(&bench.checkout.tree, lab.settings.timeout()));
    let program = program.map(with_script);
    on_entry(program.as_ref().map(|program| program.files[0].path.as_str()));
    let is_attended = command.is_empty() && has_terminal();
    let limit = if is_attended { MAX_TIMEOUT_SECONDS } else { lab.settings.limits.timeout_seconds };
    bench.admit(&program.unwrap_or_default(), Visit { line: line_of(command) }, limit).await
}

/// With a script that does what an attempt does.
fn with_script(mut program: Program) -> Program {
    let lines = program.build.iter().chain(&program.run).map(|step| format!("sh -c {} || exit\n", quote(&step.line)));
    let text = format!("#!/bin/sh\ncd {WORKSPACE}\n{}", lines.collect::<String>());
    program.files.push(TextFile { path: format!("{REPRODUCER_DIR}/bin/repro"), text });
    program
}

/// One word is a shell line, and several are a program with its arguments.
fn line_of(command: &[String]) -> String {
    let tools = format!("{WORKSPACE}/{REPRODUCER_DIR}/bin");
    let line = match command {
        [] => "if command -v bash >/dev/null; then exec bash --norc; else exec sh; fi".into(),
        [line] => line.clone(),
        words => words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "),
    };
    format!("chmod +x {tools}/repro 2>/dev/null; export PATH=\"$PATH:{tools}\" PS1='sandbox:$PWD# '\n{line}")
}
