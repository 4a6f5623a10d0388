//! Words a set-up that failed, with the step that would mend it.

use std::sync::LazyLock;

use regex::Regex;

use crate::config::Network;
use crate::report::{Problem, one_line};
use crate::sandbox::Ran;
use crate::verdict::{Ending, Obstacle};

const OUTPUT_LINES: usize = 20;
const OPEN_THE_NETWORK: &str = "Set-up had no network. Run again with `--setup-network allowlist` to let it download, or use an image that has the dependencies.";

/// What pip, uv, npm, Cargo, Go, apt, curl and git say when they reach no registry.
static WANTS_NETWORK: LazyLock<Regex> = LazyLock::new(|| {
    let signs = [
        "name resolution|not resolve|n't resolve|failure resolving|resolve host|name or service not known|dns error",
        "getaddrinfo|gaierror|EAI_AGAIN|ENOTFOUND|ENETUNREACH|ENOTCACHED|network is unreachable|NewConnectionError|dial tcp",
        "no matching distribution|no matching package|failed to download|GOPROXY=off|unable to locate package",
    ];
    Regex::new(&format!("(?i){}", signs.join("|"))).expect("a valid pattern")
});

pub fn failed_setup(ran: &Ran, network: Network) -> Problem {
    let Some(failed) = ran.failed_step() else { return Problem::new("Set-up failed.", "Run `reproforge doctor`.") };
    let how = match failed.ending {
        Ending::Exited(code) => format!("exited {code}"),
        Ending::TimedOut => "ran out of time".into(),
        Ending::OutOfMemory => "ran out of memory".into(),
        Ending::OutOfDisk => "wrote more to disk than it may".into(),
    };
    let message = format!("Set-up failed: `{}` {how}.", one_line(failed.step.title(), 100));
    let mend = match failed.ending {
        Ending::Exited(126 | 127) => {
            "Use an image that has the command, or install it with `setup` in .reproforge.yml."
        }
        Ending::Exited(_) => {
            "Mend what its output names, or say how to set the project up with `setup` in .reproforge.yml."
        }
        _ => {
            "Raise the limit under `sandbox.limits` in .reproforge.yml, or give the command a longer `timeout_seconds`."
        }
    };
    with_output(message, &format!("{}{}", failed.stdout, failed.stderr), network, mend)
}

pub fn failed_dockerfile(cause: &str, log: &str, network: Network) -> Problem {
    let message = format!("The Dockerfile did not build: {}", one_line(cause, 300));
    with_output(message, log, network, "Mend the step; build.log in the bundle has all the output.")
}

fn with_output(message: String, output: &str, network: Network, mend: &str) -> Problem {
    let next_step = if network == Network::None && WANTS_NETWORK.is_match(output) { OPEN_THE_NETWORK } else { mend };
    let output = console::strip_ansi_codes(output);
    let lines: Vec<&str> = output.trim_end().lines().collect();
    let last = lines[lines.len().saturating_sub(OUTPUT_LINES)..].iter().map(|line| line.chars().take(300).collect());
    let output = Some(last.collect::<Vec<String>>().join("\n")).filter(|output| !output.is_empty());
    Problem { output, ..Problem::new(message, next_step) }
}

/// For attempts that could not start.
pub fn obstructed(obstacle: &Obstacle, setup_network: Network) -> Option<Problem> {
    let install = "Install it with `setup` in .reproforge.yml, or use an image that has it.";
    let offline = setup_network == Network::None;
    Some(match obstacle {
        Obstacle::MissingCommand(name) => {
            let or_network = if offline {
                " If it is one of the project's dependencies, pass `--setup-network allowlist`."
            } else {
                ""
            };
            Problem::new(
                format!("The reproducer needs `{name}`, which is not in the sandbox."),
                format!("{install}{or_network}"),
            )
        }
        Obstacle::MissingDependency(name) => {
            let message = format!("The reproducer needs the dependency `{name}`, which is not installed.");
            Problem::new(message, if offline { OPEN_THE_NETWORK } else { install })
        }
        Obstacle::IncompleteSnippet(_) => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_network_is_suggested_only_when_its_lack_is_the_cause() {
        let suggests = |log: &str, network| {
            failed_dockerfile("exit 1", log, network).next_step.contains("--setup-network allowlist")
        };
        for log in [
            "Failed to establish a new connection: [Errno -3] Temporary failure in name resolution",
            "npm ERR! code EAI_AGAIN",
            "[6] Couldn't resolve host name (Could not resolve host: index.crates.io)",
            "dial tcp: lookup proxy.golang.org on [::1]:53: connection refused",
        ] {
            assert!(suggests(log, Network::None) && !suggests(log, Network::Bridge), "{log}");
        }
        assert!(!suggests("SyntaxError: invalid syntax", Network::None));
    }
}
