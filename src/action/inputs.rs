//! The Action's inputs. Its own are read by envy, and each run option from the input of the same name.

use std::collections::BTreeMap;

use clap::{ArgAction, Args, FromArgMatches, ValueEnum};
use secrecy::SecretString;
use serde::Deserialize;

use crate::report::sweep::Shard;
use crate::request::RunOptions;

const SWITCHES: [&str; 5] = ["post-comment", "close-fixed", "status-labels", "rerun-on-reply", "rerun"];
const OF_SWEEPS: [&str; 4] = ["reports", "shard", "merge", "rerun"];

#[derive(Debug, thiserror::Error)]
#[error("An input is wrong: {0}. Mend the step's `with:`; docs/action.md lists the inputs.")]
pub struct InputError(String);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    #[default]
    Reproduce,
    ControlGroup,
    Sweep,
    Cache,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", default, deny_unknown_fields)]
pub struct ActionInputs {
    pub issue_url: Option<String>,
    github_token: Option<String>,
    pub post_comment: bool,
    pub close_fixed: bool,
    pub label: String,
    pub status_labels: bool,
    pub rerun_on_reply: bool,
    #[serde(skip)]
    pub mode: Mode,
    pub reports: Option<String>,
    #[serde(skip)]
    pub shard: Option<Shard>,
    /// `true`, or a folder.
    pub merge: Option<String>,
    pub rerun: bool,
    /// The run option of that name.
    #[serde(skip)]
    pub dry_run: bool,
}

impl Default for ActionInputs {
    fn default() -> Self {
        Self {
            issue_url: None,
            github_token: None,
            post_comment: false,
            close_fixed: false,
            label: "repro".into(),
            status_labels: false,
            rerun_on_reply: false,
            mode: Mode::default(),
            reports: None,
            shard: None,
            merge: None,
            rerun: false,
            dry_run: false,
        }
    }
}

impl ActionInputs {
    pub fn take_token(&mut self) -> Option<SecretString> {
        self.github_token.take().map(Into::into)
    }
}

/// Reads the `INPUT_*` variables of `environment`.
pub fn read(environment: &BTreeMap<String, String>) -> Result<(ActionInputs, RunOptions), InputError> {
    // The runner passes an input that is not set as an empty one.
    let mut given: BTreeMap<String, String> = environment
        .iter()
        .filter_map(|(name, value)| Some((name.strip_prefix("INPUT_")?.to_lowercase(), value.trim().to_owned())))
        .filter(|(_, value)| !value.is_empty())
        .collect();

    let options = take_run_options(&mut given)?;
    for name in SWITCHES {
        if let Some(value) = given.get_mut(name) {
            *value = switch(name, value)?.to_string();
        }
    }
    given.retain(|name, value| !OF_SWEEPS.contains(&name.as_str()) || !value.eq_ignore_ascii_case("false"));
    let mode = given.remove("mode").map(|name| mode(&name)).transpose()?.unwrap_or_default();
    if let Some(name) = OF_SWEEPS.iter().find(|name| mode != Mode::Sweep && given.contains_key(**name)) {
        return Err(InputError(format!("{name} needs mode: sweep")));
    }
    if given.contains_key("shard") && given.contains_key("merge") {
        return Err(InputError("a step has shard or merge, not both".into()));
    }
    let shard = given.remove("shard").map(|text| text.parse().map_err(|how| format!("shard is {text:?}; {how}")));
    let shard = shard.transpose().map_err(InputError)?;
    let inputs: ActionInputs = envy::from_iter(given).map_err(|error| {
        let message = error.to_string();
        InputError(message.split(", expected").next().unwrap_or_default().replace("unknown field", "there is no input"))
    })?;
    Ok((ActionInputs { mode, shard, dry_run: options.dry_run, ..inputs }, options))
}

fn mode(name: &str) -> Result<Mode, InputError> {
    Mode::from_str(name, true).map_err(|_| {
        let modes = Mode::value_variants().iter().filter_map(|mode| Some(mode.to_possible_value()?.get_name().into()));
        InputError(format!("mode is {name:?}, and must be one of {}", modes.collect::<Vec<String>>().join(", ")))
    })
}

fn take_run_options(given: &mut BTreeMap<String, String>) -> Result<RunOptions, InputError> {
    let command = RunOptions::augment_args(clap::Command::new("with").no_binary_name(true));
    let mut flags = Vec::new();
    for argument in command.get_arguments() {
        let Some((name, value)) = argument.get_long().and_then(|name| given.remove_entry(name)) else { continue };
        match argument.get_action() {
            ArgAction::SetTrue => flags.extend(switch(&name, &value)?.then(|| format!("--{name}"))),
            ArgAction::Append => {
                let values = items(&value, argument.get_value_delimiter());
                flags.extend(values.iter().map(|value| format!("--{name}={value}")));
            }
            _ => flags.push(format!("--{name}={value}")),
        }
    }
    let options = command.try_get_matches_from(flags).and_then(|matches| RunOptions::from_arg_matches(&matches));
    options.map_err(|error| {
        let message = error.to_string();
        let reason = message.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        InputError(reason.replace("'--", "'").split_whitespace().collect::<Vec<_>>().join(" "))
    })
}

fn switch(name: &str, value: &str) -> Result<bool, InputError> {
    value.to_lowercase().parse().map_err(|_| InputError(format!("{name} is {value:?}, and must be true or false")))
}

/// One to a line, or between `delimiter`s. A backslash continues a line, as in a shell.
fn items(value: &str, delimiter: Option<char>) -> Vec<String> {
    let value = value.replace("\r\n", "\n").replace("\\\n", "");
    let items = value.split(|c| c == '\n' || Some(c) == delimiter).map(str::trim);
    items.filter(|item| !item.is_empty() && !item.starts_with('#')).map(Into::into).collect()
}
