//! The GitHub Action.

mod closing;
mod control_group;
mod dry_run;
mod event;
mod filling;
mod inputs;
mod log;
mod order;
mod pull_request;
mod results;
mod runner;
mod slash;
mod sweep;
mod trigger;

use std::collections::BTreeMap;
use std::process::ExitCode;

use secrecy::ExposeSecret;
use tracing_subscriber::EnvFilter;

use crate::github::{AddressError, GitHub, GitHubError, Server};
use crate::job::converse::HostedError;
use crate::job::sweep::SweepError;
use crate::job::{clear_transient_cache, interruptible};
use crate::report::markdown;
use crate::request::{Progress, ReplayError, RunError, RunOptions};
use crate::verdict::Status;
use inputs::Mode;
use log::Annotation;
use order::Reception;
use pull_request::FixCheck;
use results::Results;
use runner::{Runner, RunnerError};

/// Why a step ends with no report.
#[derive(Debug, thiserror::Error)]
enum Stop {
    #[error("Nothing was run. {0}")]
    Skipped(String),
    #[error("issue-url is on another server than the workflow. Run it with reproforge issue.")]
    OtherServer,
    #[error("This server has no artifact service. Download the shards' folders, and give their folder as merge.")]
    NoArtifacts,
    #[error(
        "mode: cache runs on a push, a schedule or by hand, and takes no issue-url, revision or fix. Give it a workflow of its own."
    )]
    NotForCache,
    #[error(transparent)]
    Sweep(#[from] SweepError),
    #[error(transparent)]
    Replay(#[from] ReplayError),
    #[error(transparent)]
    Input(#[from] inputs::InputError),
    #[error(transparent)]
    Runner(#[from] RunnerError),
    #[error(transparent)]
    Hosted(#[from] HostedError),
}

impl From<GitHubError> for Stop {
    fn from(error: GitHubError) -> Self {
        Self::Hosted(error.into())
    }
}

impl From<AddressError> for Stop {
    fn from(error: AddressError) -> Self {
        Self::Hosted(error.into())
    }
}

impl From<RunError> for Stop {
    fn from(error: RunError) -> Self {
        Self::Hosted(error.into())
    }
}

struct LogProgress;

impl Progress for LogProgress {
    fn stage(&self, title: &str) {
        log::say(title);
    }

    fn detail(&self, text: &str) {
        tracing::debug!("{text}");
    }
}

pub fn main() -> ExitCode {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    let environment: BTreeMap<_, _> = std::env::vars_os().map(|(name, value)| (text(name), text(value))).collect();
    start_logging(environment.get("RUNNER_DEBUG").is_some_and(|value| value == "1"));

    let started = Runner::read(&environment).map_err(|error| error.to_string()).and_then(|runner| {
        Ok((runner, tokio::runtime::Runtime::new().map_err(|error| format!("ReproForge cannot start: {error}."))?))
    });
    let (runner, runtime) = match started {
        Ok(started) => started,
        Err(message) => {
            log::annotate(Annotation::Error, &[], &message);
            return ExitCode::from(2);
        }
    };
    let code = runtime.block_on(step(&runner, &environment)).unwrap_or_else(|stop| explain(&runner, &stop));
    runtime.block_on(clear_transient_cache());
    // A cancelled step has no time to wait for a blocking task.
    runtime.shutdown_background();
    ExitCode::from(code)
}

async fn step(runner: &Runner, environment: &BTreeMap<String, String>) -> Result<u8, Stop> {
    let (mut inputs, mut options) = inputs::read(environment)?;
    let token = inputs.take_token();
    token.iter().for_each(|token| log::mask(token.expose_secret()));
    let github = GitHub::new(Server::configured(|name| environment.get(name).cloned(), token)?)?;

    let reception = Reception { github: &github, runner, inputs: &inputs, payload: &runner.payload()? };
    options.foreign_code = runner.event_name.starts_with("pull_request")
        && reception.payload.pull_request.as_ref().is_none_or(event::PullRequest::is_from_fork);
    options.config = options.config.map(|path| runner.workspace.join(path));
    let default_output = if inputs.mode == Mode::Sweep { crate::job::sweep::DEFAULT_OUTPUT } else { ".reproforge" };
    options.output = Some(runner.workspace.join(options.output.unwrap_or_else(|| default_output.into())));
    if let Some(patch) = options.fix.as_ref().map(|fix| runner.workspace.join(fix)).filter(|path| path.is_file()) {
        options.fix = Some(patch.to_string_lossy().into());
    }
    if inputs.mode == Mode::ControlGroup {
        options.refuse_those_of_one_report("the control group")?;
        return control_group::run(&reception, &options).await;
    }
    if inputs.mode == Mode::Sweep {
        options.refuse_those_of_one_report("a sweep")?;
        return sweep::run(&reception, &options).await;
    }
    if inputs.mode == Mode::Cache {
        options.refuse_those_of_one_report("filling the cache")?;
        return filling::run(&reception, &options).await;
    }
    if options.dry_run {
        return dry_run::run(&reception, &options).await;
    }
    let ended = reproduce(&reception, &options).await;
    if let Err(Stop::Hosted(error)) = &ended
        && let Some(finished) = error.bundle(&runner.repository.to_string(), &options, &LogProgress).await
    {
        let results = Results { github: &github, runner, inputs: &inputs, options: &options, finished: &finished };
        results.set_outputs();
        results.record();
        let artifact = interruptible(results.artifact()).await?;
        runner.set_outputs(&[("artifact-url", artifact.as_deref().unwrap_or_default())]);
        // Whatever `fail-on` says: a required check that could not even look must not pass.
        return Ok(1);
    }
    ended
}

async fn reproduce(reception: &Reception<'_>, options: &RunOptions) -> Result<u8, Stop> {
    let Reception { github, runner, inputs, .. } = *reception;
    if let Some(check) = FixCheck::of(reception, options)? {
        return check.run(options).await;
    }
    let (order, thread) = interruptible(reception.order()).await??;
    let repository = order.repository.clone();
    let finished =
        order.run(github, RunOptions { find_fix: inputs.close_fixed, ..options.clone() }, &LogProgress).await?;

    let results = Results { github, runner, inputs, options, finished: &finished };
    results.set_outputs();
    results.record();
    interruptible(results.publish(thread, &repository)).await?;
    Ok(options.exit_code(&finished.report).max(finished.not_placed.is_some().into()))
}

/// Says why there is no report, and gives the exit code.
fn explain(runner: &Runner, stop: &Stop) -> u8 {
    let (level, code) = match stop {
        Stop::Skipped(_) => (Annotation::Notice, 0),
        Stop::Hosted(error) => (Annotation::Error, error.exit_code()),
        Stop::Replay(error) => (Annotation::Error, error.exit_code()),
        Stop::Sweep(error) => (Annotation::Error, error.exit_code()),
        Stop::NoArtifacts | Stop::NotForCache | Stop::OtherServer | Stop::Input(_) | Stop::Runner(_) => {
            (Annotation::Error, 2)
        }
    };
    if matches!(stop, Stop::Hosted(error) | Stop::Sweep(SweepError::Hosted(error)) if error.is_infrastructure()) {
        runner.set_outputs(&[("status", Status::InfrastructureFailure.name())]);
    }
    log::annotate(level, &[], &stop.to_string());
    runner.add_summary(&format!("**ReproForge:** {}", markdown::text(&stop.to_string())));
    code
}

fn start_logging(debug: bool) {
    let filter = EnvFilter::new(if debug { "reproforge=debug" } else { "reproforge=warn" });
    let subscriber = tracing_subscriber::fmt().with_env_filter(filter).with_writer(log::EventWriter::default);
    subscriber.with_ansi(false).with_target(false).without_time().init();
    // A panic's message can quote the text that caused it.
    std::panic::set_hook(Box::new(|panic| log::say(&panic.to_string())));
}
