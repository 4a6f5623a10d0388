//! `shell`: the fixer's way into a run's sandbox.

use std::io::Write;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use clap::Args;

use super::progress::TerminalProgress;
use super::{CliError, terminal};
use crate::job::shell;
use crate::report::one_line;
use crate::request::Progress;
use crate::sandbox::has_terminal;
use crate::verdict::Ending;

/// As `docker run` has it, so that it is not taken for the command's own.
const NOT_STARTED: u8 = 125;

#[derive(Args)]
#[command(after_help = "In it, `repro` runs the reproducer. The exit code is the shell's or the command's.")]
pub struct ShellCommand {
    /// The run's id, the start of it, or `latest`
    run_id: String,
    /// A shell line, or a program and its arguments, to run in place of a shell
    #[arg(last = true)]
    command: Vec<String>,
}

/// Progress that is shown on a terminal alone, and only until the sandbox takes that over.
struct UntilEntry(Mutex<Option<TerminalProgress>>);

impl UntilEntry {
    fn with(&self, act: impl FnOnce(&mut Option<TerminalProgress>)) {
        act(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

impl Progress for UntilEntry {
    fn stage(&self, title: &str) {
        self.with(|shown| shown.iter().for_each(|shown| shown.stage(title)));
    }

    fn detail(&self, text: &str) {
        self.with(|shown| shown.iter().for_each(|shown| shown.detail(text)));
    }
}

impl ShellCommand {
    pub async fn run(self) -> Result<ExitCode, CliError> {
        let progress = UntilEntry(Mutex::new(has_terminal().then(TerminalProgress::new)));
        let on_entry = |reproducer: Option<&str>| {
            progress.with(|shown| *shown = None);
            let how = reproducer.map_or("This run has no reproducer.".into(), |path| {
                format!("`repro` runs the reproducer, {}.", one_line(path, 200))
            });
            if self.command.is_empty() && has_terminal() {
                let _ = writeln!(std::io::stderr(), "{how} What you change here is gone when you exit.");
            }
        };
        let ended = shell(&self.run_id, &self.command, &progress, &on_entry).await;
        drop(progress);
        let ending = match ended? {
            Ok(ending) => ending,
            Err(problem) => {
                terminal::complain(&format!("{} {}", problem.message, problem.next_step));
                return Ok(ExitCode::from(NOT_STARTED));
            }
        };
        match ending {
            Ending::Exited(_) => {}
            Ending::TimedOut => terminal::complain(&"it ran out of time; resume the run with a longer --timeout"),
            Ending::OutOfMemory | Ending::OutOfDisk => {
                terminal::complain(&"it hit the limit on memory or disk; raise that under `sandbox.limits`");
            }
        }
        Ok(ExitCode::from(ending.exit_code() as u8))
    }
}
