//! The command line.

mod archive;
mod check;
mod clean;
mod doctor;
mod error;
mod harnesses;
mod init;
mod issue;
mod kits;
mod ledger;
mod mcp;
mod progress;
mod running;
mod shell;
mod sweep;
mod terminal;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use error::CliError;

/// Runs a bug report against a repository in a Docker sandbox, and says whether the reported failure happens.
#[derive(Parser)]
#[command(name = "reproforge", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log more to stderr; twice for much more. REPROFORGE_LOG takes a tracing filter instead
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
}

const AFTER_HELP: &str = "\
Start with: reproforge local . --issue bug.md

Exit codes: 0 a verdict was reached, 1 its status is in --fail-on or a check failed, 2 bad usage or input.";

#[derive(Subcommand)]
enum Command {
    /// Run a report, a command or the configured reproducer against a folder
    Local(running::Local),
    /// Run a GitHub issue against its repository
    Issue(issue::IssueCommand),
    /// Start a new run from a stored run's workspace and request
    Resume(running::Resume),
    /// Run a bundle, its zip or a kit again, and say whether the same failure comes back
    Replay(kits::ReplayCommand),
    /// Run every open issue that has a label, or a folder of reports, and print one table
    Sweep(sweep::SweepCommand),
    /// Open a shell in a stored run's sandbox, with its reproducer in place
    Shell(shell::ShellCommand),
    /// Serve coding agents over MCP, on stdio, for the projects in this folder
    Mcp(mcp::McpCommand),
    /// Show the facts that a report gives; runs nothing
    Ledger(ledger::LedgerCommand),
    /// Verify the hashes of a bundle, and lint it, a kit or a pull request's text
    Check(check::Check),
    /// Compare runs from a dirty tree, a fresh clone and a remote machine
    Compare(kits::Compare),
    /// Show one stored run, or list them all
    Inspect(archive::Inspect),
    /// Write a stored run's bundle as a zip, or its kit into a repository
    Export(archive::Export),
    /// Detect the project and write a short .reproforge.yml
    Init(init::Init),
    /// Try the engine, the image, the limits and the archive
    Doctor(doctor::Doctor),
    /// Remove the set-up cache, and whatever killed runs left on the engine
    Clean(clean::Clean),
    /// List the coding agents that can look for a reproducer
    Harnesses(harnesses::Harnesses),
    /// Show what one coding agent can do
    Capabilities(harnesses::Capabilities),
    /// Print a completion script for a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

pub fn command() -> clap::Command {
    Cli::command()
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    start_logging(cli.verbose);
    // As much as the main thread has, since the MCP server runs whole jobs on others.
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(8 << 20).build();
    let outcome = runtime.map_err(CliError::Start).and_then(|runtime| {
        let outcome = runtime.block_on(dispatch(cli.command));
        // An interrupted run may have left a blocking task behind, which is not worth waiting for.
        runtime.shutdown_background();
        outcome
    });
    let code = outcome.unwrap_or_else(|error| {
        terminal::complain(&error);
        ExitCode::from(error.exit_code())
    });
    let unwritten = terminal::unwritten().inspect(terminal::complain);
    if unwritten.is_some() && code == ExitCode::SUCCESS { ExitCode::FAILURE } else { code }
}

async fn dispatch(command: Command) -> Result<ExitCode, CliError> {
    match command {
        Command::Local(command) => command.run().await,
        Command::Issue(command) => command.run().await,
        Command::Resume(command) => command.run().await,
        Command::Sweep(command) => command.run().await,
        Command::Shell(command) => command.run().await,
        Command::Mcp(command) => command.run().await,
        Command::Ledger(command) => command.run().await,
        Command::Check(command) => command.run().await,
        Command::Replay(command) => command.run().await,
        Command::Compare(command) => command.run(),
        Command::Inspect(command) => command.run(),
        Command::Export(command) => command.run(),
        Command::Init(command) => command.run(),
        Command::Doctor(command) => command.run().await,
        Command::Clean(command) => command.run().await,
        Command::Harnesses(command) => command.run(),
        Command::Capabilities(command) => command.run().await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut self::command(), "reproforge", &mut script);
            terminal::print(&String::from_utf8_lossy(&script));
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn start_logging(verbosity: u8) {
    let level = ["warn", "info", "debug"][usize::from(verbosity.min(2))];
    let filter = EnvFilter::try_from_env("REPROFORGE_LOG").unwrap_or_else(|_| format!("reproforge={level}").into());
    let colour = std::io::stderr().is_terminal() && console::colors_enabled_stderr();
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(colour)
        .with_target(false)
        .init();
}
