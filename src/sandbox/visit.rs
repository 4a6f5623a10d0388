//! Lets this process's terminal into a job's container. The visitor's process is behind the same walls as the job.

use std::io::IsTerminal;
use std::time::Duration;

use bollard::container::LogOutput;
use bollard::exec::{CreateExecOptions, ResizeExecOptions, StartExecOptions, StartExecResults};
use futures_util::StreamExt;
use jiff::Timestamp;
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetwinsize, tcsetattr};
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::signal::unix::{SignalKind, signal};

use super::engine::{cause, failed_to};
use super::{Engine, Ran, SandboxError, StepResult};
use crate::config::Step;
use crate::verdict::Ending;

/// Holds the variables that a step has, once the job's files are in place.
const VARIABLES: &str = "/tmp/.reproforge-variables";
const POLL: Duration = Duration::from_millis(20);

#[derive(Debug, Clone)]
pub struct Visit {
    /// A line for `sh -c`.
    pub line: String,
}

pub fn has_terminal() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

impl Visit {
    /// The job's last step, which keeps its container open.
    pub fn doorstop() -> Step {
        Step::new(format!(
            "export -p >{VARIABLES}.new && mv {VARIABLES}.new {VARIABLES} && while :; do sleep 3600; done"
        ))
    }

    /// Ends with the visitor's process, or with the `job` if that hits a limit. The one step of the result says which.
    pub(super) async fn during(
        &self,
        engine: &Engine,
        id: &str,
        job: impl Future<Output = Result<Ran, SandboxError>>,
    ) -> Result<Ran, SandboxError> {
        let (started_at, mut job) = (Timestamp::now(), std::pin::pin!(job));
        let code = tokio::select! {
            ran = &mut job => return ran,
            code = self.attend(engine, id) => code?,
        };
        // A limit kills the visitor first, and the job then names it.
        if code == 137
            && let Ok(ran) = tokio::time::timeout(Duration::from_secs(2), job).await
        {
            return ran;
        }
        let (step, ending, (duration, stdout, stderr)) =
            (Step::new(&self.line), Ending::Exited(code), Default::default());
        Ok(Ran { steps: vec![StepResult { step, ending, started_at, duration, stdout, stderr }], ..Ran::default() })
    }

    async fn attend(&self, engine: &Engine, id: &str) -> Result<i32, SandboxError> {
        let (docker, tty) = (&engine.docker, has_terminal());
        while {
            let container = docker.inspect_container(id, None).await.map_err(failed_to("inspect a container"))?;
            container.state.and_then(|state| state.running) != Some(true)
        } {
            tokio::time::sleep(POLL).await;
        }
        let enter = format!(r#"until [ -e {VARIABLES} ]; do sleep 0.02; done; . {VARIABLES}; exec /bin/sh -c "$0""#);
        let kind = std::env::var("TERM").ok().filter(|_| tty).map(|kind| format!("TERM={kind}"));
        let options = CreateExecOptions {
            cmd: Some(vec!["/bin/sh".into(), "-c".into(), enter, self.line.clone()]),
            env: Some(Vec::from_iter(kind)),
            attach_stdin: Some(true),
            attach_stdout: Some(true),
            attach_stderr: Some(true),
            tty: Some(tty),
            ..Default::default()
        };
        let exec = docker.create_exec(id, options).await.map_err(failed_to("enter a container"))?.id;
        let started = docker.start_exec(&exec, Some(StartExecOptions { tty, ..Default::default() })).await;
        let StartExecResults::Attached { mut output, mut input } = started.map_err(failed_to("enter a container"))?
        else {
            return Err(SandboxError::Lost("it gave no streams".into()));
        };

        let _raw = tty.then(RawMode::enter);
        let typing = async {
            let _ = tokio::io::copy(&mut tokio::io::stdin(), &mut input).await;
            let _ = input.shutdown().await;
            std::future::pending().await
        };
        let showing = async {
            let (mut stdout, mut stderr) = (tokio::io::stdout(), tokio::io::stderr());
            while let Some(chunk) = output.next().await {
                let chunk = chunk.map_err(|error| SandboxError::Lost(cause(error)))?;
                let stream: &mut (dyn AsyncWrite + Unpin) =
                    if matches!(chunk, LogOutput::StdErr { .. }) { &mut stderr } else { &mut stdout };
                // A reader that went away, as `head` does, ends the visit as a broken pipe would.
                if stream.write_all(chunk.as_ref()).await.and(stream.flush().await).is_err() {
                    return Ok(Some(141));
                }
            }
            Ok(None)
        };
        let shown: Result<Option<i32>, SandboxError> = tokio::select! {
            shown = showing => shown,
            never = typing => never,
            never = follow_size(engine, &exec), if tty => match never {},
        };
        let mut code = shown?;
        while code.is_none() {
            let state = docker.inspect_exec(&exec).await.map_err(failed_to("read an exit code"))?;
            code = state.exit_code.filter(|_| state.running != Some(true)).map(|code| code as i32);
            tokio::time::sleep(POLL).await;
        }
        Ok(code.unwrap_or_default())
    }
}

async fn follow_size(engine: &Engine, exec: &str) -> std::convert::Infallible {
    let mut changes = signal(SignalKind::window_change()).ok();
    loop {
        if let Ok(size) = tcgetwinsize(std::io::stdout()) {
            let _ =
                engine.docker.resize_exec(exec, ResizeExecOptions { height: size.ws_row, width: size.ws_col }).await;
        }
        match &mut changes {
            Some(changes) => drop(changes.recv().await),
            None => std::future::pending().await,
        }
    }
}

/// Hands every key to the sandbox, Ctrl-C too, until it is dropped.
struct RawMode(Option<Termios>);

impl RawMode {
    fn enter() -> Self {
        let before = tcgetattr(std::io::stdin()).ok();
        if let Some(mut raw) = before.clone() {
            raw.make_raw();
            let _ = tcsetattr(std::io::stdin(), OptionalActions::Now, &raw);
        }
        Self(before)
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        if let Some(before) = &self.0 {
            let _ = tcsetattr(std::io::stdin(), OptionalActions::Now, before);
        }
    }
}
