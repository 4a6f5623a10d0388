//! ReproForge runs a bug report against a repository in a Docker sandbox and says whether the reported failure happens.
//!
//! The stable interface is the `reproforge` command and its `report.json`. The library only holds the entry point.

#[macro_use]
mod pattern;

mod action;
#[cfg(test)]
mod architecture;
mod bundle;
mod check;
mod cli;
mod config;
mod followup;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod git;
mod github;
mod ground;
mod harness;
mod investigate;
mod issue;
mod job;
mod kit;
mod language;
mod links;
#[cfg(test)]
mod manual;
mod mcp;
mod prepare;
mod proxy;
mod record;
mod report;
mod request;
mod sandbox;
#[cfg(test)]
mod schemas;
mod search;
mod verdict;
mod workspace;

/// Runs ReproForge with this process's arguments and environment, and returns its exit code.
pub fn main() -> std::process::ExitCode {
    if std::env::args_os().skip(1).eq([proxy::COMMAND]) {
        return proxy::main();
    }
    let is_action = std::env::args_os().len() == 1 && std::env::var_os("GITHUB_ACTIONS").is_some_and(|v| v == "true");
    if is_action { action::main() } else { cli::main() }
}
