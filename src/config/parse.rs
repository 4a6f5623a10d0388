//! Reads the configuration, and words what is wrong with it.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use super::{Config, MAX_SERVICES, Network};

pub const MAX_CONFIG_BYTES: usize = 64 << 10;

/// Keys that people put at the wrong depth, and the section that each belongs in.
const SECTIONS: [(&str, &[&str]); 4] = [
    ("sandbox", &["image", "dockerfile", "network", "setup_network", "read_only_root", "limits"]),
    ("sandbox.limits", &["timeout_seconds", "memory_mb", "cpus", "pids", "disk_mb"]),
    ("security", &["allowed_environment", "allowed_secrets", "allowed_network_domains", "forbidden_filesystem_paths"]),
    ("expect", &["exit", "stdout_contains", "stderr_contains", "forbidden_stderr"]),
];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ConfigError {
    file: String,
    /// Its number and its text.
    line: Option<(usize, String)>,
    message: String,
}

impl fmt::Display for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { file, line, message } = self;
        match line {
            Some((number, text)) => write!(formatter, "{file}, line {number}: {message}\n  {number} | {text}"),
            None => write!(formatter, "{file}: {message}"),
        }
    }
}

impl Config {
    /// `file` is the name to show in errors.
    pub fn parse(text: &str, file: &str) -> Result<Self, ConfigError> {
        let error = |number: Option<usize>, message: String| {
            let shown = |number: usize| text.lines().nth(number.saturating_sub(1)).unwrap_or_default();
            let line = number.map(|number| (number, shown(number).chars().take(120).collect()));
            ConfigError { file: file.into(), line, message }
        };
        if text.len() > MAX_CONFIG_BYTES {
            return Err(error(None, format!("it is larger than {} KiB; shorten it", MAX_CONFIG_BYTES >> 10)));
        }
        if let Some((number, message)) = super::bounds::exceeded(text) {
            return Err(error(Some(number), message));
        }
        let parsed: Option<Self> =
            serde_yaml::from_str(text).map_err(|cause| error(line_of(&cause, text), reworded(&cause.to_string())))?;
        let mut config = parsed.unwrap_or_default();
        config.expect = config.expect.filter(|expect| *expect != Default::default());
        if config.sandbox.image.is_some() && config.sandbox.dockerfile.is_some() {
            let number = text.lines().position(|line| line.contains("dockerfile")).map(|index| index + 1);
            return Err(error(number, "`sandbox` has both `image` and `dockerfile`; keep one".into()));
        }
        let number = text.lines().position(|line| line.starts_with("services")).map(|index| index + 1);
        config.check_services().map_err(|message| error(number, message))?;
        Ok(config)
    }

    pub fn check_services(&self) -> Result<(), String> {
        let mut ports: Vec<_> = self.services.values().map(|service| service.port).collect();
        ports.sort();
        if self.services.len() > MAX_SERVICES {
            Err(format!("there are more than {MAX_SERVICES} services; keep those that the bug needs"))
        } else if let Some(pair) = ports.windows(2).find(|pair| pair[0] == pair[1]) {
            Err(format!("two services have port {}; they share localhost, so move one", pair[0]))
        } else if !ports.is_empty() && self.sandbox.network.unwrap_or_default() != Network::None {
            Err("services share the network of attempts, and get no way out; set `sandbox.network` to `none`".into())
        } else {
            Ok(())
        }
    }
}

fn line_of(cause: &serde_yaml::Error, text: &str) -> Option<usize> {
    let (line, message) = (cause.location().map(|at| at.line()), cause.to_string());
    let Some((_, rest)) = message.split_once("duplicate field `") else { return line };
    // The parser points at the start of the mapping, but it is the second key that has to go.
    let key = format!("{}:", rest.split('`').next()?);
    let lines = (1..).zip(text.lines()).skip(line.unwrap_or(1).saturating_sub(1));
    lines.filter(|(_, text)| text.trim_start().starts_with(&key)).nth(1).map(|(number, _)| number).or(line)
}

fn reworded(message: &str) -> String {
    static POSITION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r" at line \d+ column \d+").expect("a valid pattern"));
    let message = POSITION.replace_all(message, "");
    if let Some((_, rest)) = message.split_once("unknown field `") {
        let mut names = rest.split('`').step_by(2).filter(|name| !name.is_empty());
        let key = names.next().unwrap_or_default();
        return unknown_key(key, &names.collect::<Vec<_>>());
    }
    let message = message.replace("expected u8", "expected an exit code from 0 to 255");
    let message = message.replace("expected a boolean", "expected `true` or `false`");
    if message.contains("alias") || message.contains("unknown anchor") {
        return format!("this is not valid YAML ({message}); quote text that begins with `*`, as in \"*.example.com\"");
    }
    if message.contains("while ") || message.contains("not allowed in this context") {
        return format!("this is not valid YAML ({message}); indent with spaces, and quote text that holds `: `");
    }
    if message.contains("duplicate field") {
        return format!("{}; keep one", message.replace("duplicate field", "there is a second"));
    }
    message.replace("a sequence", "a list").replace("type: sequence", "type: list")
}

fn unknown_key(key: &str, known: &[&str]) -> String {
    let plain = key.trim().to_lowercase().replace(['-', ' '], "_");
    let section = SECTIONS.iter().find(|(_, keys)| keys.contains(&plain.as_str()));
    if let Some((section, _)) = section.filter(|_| !known.contains(&plain.as_str())) {
        return format!("unknown key `{key}` here; it belongs under `{section}`");
    }
    let likeness = |name: &str| strsim::jaro_winkler(name, &plain).max(if name.ends_with(&plain) { 0.9 } else { 0.0 });
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|name| likeness(name) > 0.8) {
        Some(name) => format!("unknown key `{key}`; did you mean `{name}`?"),
        None if known.contains(&"argv") => {
            format!("unknown key `{key}`; use `{}`, or quote a shell line that holds `: `", known.join("`, `"))
        }
        None => format!("unknown key `{key}`; the keys here are `{}`", known.join("`, `")),
    }
}
