//! What one run saw and where, from a bundle's report or from the log of a kit's script.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::language::{CommandOutput, Execution, Files, observe_shell};
use crate::report::{ObservedFailure, Report};
use crate::verdict::{Ending, Failure, Outcome, Status, Witness};

/// The lines of a log that describe its machine, by the names that `environment.json` has for them.
const MACHINE_KEYS: [&str; 7] = ["os", "kernel", "architecture", "cpu", "filesystem", "TZ", "LANG"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    DirtyTree,
    FreshClone,
    Remote,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Presence {
    /// The failure that was looked for.
    Present,
    /// Another one.
    Different,
    Absent,
    /// The bug was never tried.
    Unknown,
}

/// An exported kit holds one as `result.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunSighting {
    /// The file that it came from, or its run's id.
    pub name: String,
    pub place: Place,
    /// A hash of the host's name.
    pub machine: Option<String>,
    /// A container has a host name of its own, so `machine` says less.
    pub in_container: bool,
    pub revision: Option<String>,
    pub result: Presence,
    pub failure: Option<Sign>,
    pub exit_code: Option<i32>,
    /// Why it could not tell, or how often a flaky bug showed.
    pub remark: Option<String>,
    /// The names of the secrets that it was given.
    pub secrets: Vec<String>,
    /// Whether the bug was also tried at the version that the report names.
    pub tried_reported_version: bool,
    /// Nested names are joined by dots.
    pub environment: BTreeMap<String, String>,
}

/// What a failure is known by.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sign {
    pub headline: String,
    pub fingerprint: Option<String>,
    /// A fingerprint without the frames, since a log does not tell which are the project's.
    pub wording: Option<String>,
}

impl Sign {
    fn of(failure: &ObservedFailure) -> Self {
        let bare = Failure { frames: Vec::new(), test: None, ..failure.failure.clone() };
        Self {
            headline: failure.headline(),
            fingerprint: Some(failure.fingerprint.clone()),
            wording: Some(bare.fingerprint()),
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        match (&self.fingerprint, &other.fingerprint) {
            (Some(own), Some(others)) => own == others,
            _ => self.wording.is_some() && self.wording == other.wording,
        }
    }
}

impl RunSighting {
    pub fn of_report(name: &str, report: &Report, environment: &Value) -> Self {
        let (matched, total) = (report.count(Outcome::Matched), report.attempts.len());
        let result = match report.status {
            Status::Reproduced | Status::Flaky | Status::ProbablyReproduced => Presence::Present,
            Status::NotReproduced | Status::AlreadyFixed => Presence::Absent,
            Status::Inconclusive if report.failure.is_some() => Presence::Different,
            _ => Presence::Unknown,
        };
        let is_remote = report.host.as_ref().is_some_and(|host| host.ci);
        let telling =
            report.attempts.iter().find(|attempt| attempt.outcome == Outcome::Matched).or(report.attempts.first());
        let mut flat = BTreeMap::new();
        flatten("", environment, &mut flat);
        Self {
            name: name.into(),
            place: place(report.dirty || report.revision.is_none(), is_remote),
            machine: report.host.as_ref().map(|host| host.machine.clone()),
            in_container: false,
            revision: report.revision.clone(),
            result,
            failure: report
                .failure
                .as_ref()
                .filter(|_| matches!(result, Presence::Present | Presence::Different))
                .map(Sign::of),
            exit_code: telling.map(|attempt| attempt.exit_code),
            remark: match report.status {
                Status::Flaky => Some(format!("in {matched} of {total} attempts")),
                _ => (result == Presence::Unknown).then(|| report.summary()),
            },
            secrets: report.secrets_used().to_vec(),
            tried_reported_version: report.reported_version.as_ref().is_some_and(|version| {
                version.tried.as_ref().is_some_and(|tried| tried.outcome != Outcome::Different)
                    || (version.commit.is_some() && version.commit == report.revision)
            }),
            environment: flat,
        }
    }

    /// `None` for a text that no kit printed. A hand-written kit need print only `HEAD=` and `repro_exit=`.
    pub fn of_log(name: &str, log: &str) -> Option<Self> {
        // A workflow's log has a time before each line, and act's has its job.
        let prefix: &regex::Regex = pattern!(r"(?m)^(?:\d{4}-\d\d-\d\dT[0-9:.]+Z |\[[^\]\n]+\] +\| )");
        let log = console::strip_ansi_codes(log).replace('\r', "");
        let is_workflows =
            prefix.find_iter(&log).count() * 2 > log.lines().count() || log.contains("/home/runner/work/");
        let log = if is_workflows { prefix.replace_all(&log, "").into_owned() } else { log };

        // The command's own output lies between the head and the tail, and may hold anything.
        let (head, rest) = log.split_once("--- output\n").unwrap_or((&log, &log));
        let (output, tail) = rest.rsplit_once("\ncommand_exit=").unwrap_or((rest, rest));
        let early = |key: &str| values(head, key).next();
        let late = |key: &str| values(tail, key).last();
        let exit = late("repro_exit").and_then(|code| code.parse::<i32>().ok());
        if exit.is_none() && early("HEAD").is_none() {
            return None;
        }

        let exit_code = tail.lines().next().and_then(|code| code.trim().parse().ok()).or(exit);
        let printed = printed_failure(output.rsplit("--- output\n").next().unwrap_or(output), exit_code.unwrap_or(1));
        let result = match exit {
            Some(0) => Presence::Absent,
            Some(125) if late("result") == Some("different") && printed.is_some() => Presence::Different,
            Some(1..125) if late("fingerprint").is_some() => Presence::Present,
            Some(code) if !(125..=127).contains(&code) && printed.is_some() => Presence::Present,
            _ => Presence::Unknown,
        };
        let recorded = late("fingerprint").map(|fingerprint| Sign {
            headline: late("failure").unwrap_or_default().into(),
            fingerprint: Some(fingerprint.into()),
            wording: printed.as_ref().and_then(|sign| sign.wording.clone()),
        });
        let is_dirty =
            early("place") == Some("dirty-tree") || early("describe").is_some_and(|name| name.ends_with("-dirty"));
        let in_ci = ["CI", "GITHUB_ACTIONS"].iter().any(|key| early(key) == Some("true"));
        let machine = MACHINE_KEYS.iter().filter_map(|key| Some(((*key).to_owned(), early(key)?.to_owned())));
        let version: &regex::Regex = pattern!(r"(?m)^(tools\.\w+)=.*?(\d+(?:\.\d+)+[\w.+-]*)");
        let tools = version.captures_iter(head).map(|found| (found[1].to_owned(), found[2].to_owned()));
        let cause = if exit.is_some() { "The bug was never tried." } else { "The log ends before repro_exit=." };
        Some(Self {
            name: name.into(),
            place: place(is_dirty, is_workflows || in_ci || early("place") == Some("remote")),
            machine: early("machine").map(Into::into),
            in_container: early("container").is_some(),
            revision: early("HEAD").map(Into::into),
            result,
            failure: recorded.or(printed).filter(|_| matches!(result, Presence::Present | Presence::Different)),
            exit_code,
            remark: (result == Presence::Unknown).then(|| late("reason").unwrap_or(cause).into()),
            secrets: values(head, "secret").map(Into::into).collect(),
            tried_reported_version: false,
            environment: machine.chain(tools).collect(),
        })
    }
}

fn place(is_dirty: bool, is_remote: bool) -> Place {
    match (is_dirty, is_remote) {
        (true, _) => Place::DirtyTree,
        (false, true) => Place::Remote,
        (false, false) => Place::FreshClone,
    }
}

fn values<'a>(text: &'a str, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let start = format!("{key}=");
    text.lines().filter_map(move |line| line.trim().strip_prefix(&start)).filter(|value| !value.is_empty())
}

struct NoFiles;

impl Files for NoFiles {
    fn paths(&self) -> &[String] {
        &[]
    }

    fn read(&self, _: &str) -> Option<String> {
        None
    }
}

/// `None` where something was missing, so that the bug was never tried.
fn printed_failure(output: &str, exit_code: i32) -> Option<Sign> {
    let is_key: &regex::Regex = pattern!(r"^[\w.]+=");
    let text: Vec<&str> = output.lines().filter(|line| !is_key.is_match(line)).collect();
    let command =
        CommandOutput { ending: Ending::Exited(exit_code.max(1)), stdout: String::new(), stderr: text.join("\n") };
    let seen = observe_shell(&NoFiles, Witness::Shell, &Execution { run: vec![command], ..Execution::default() });
    let failure = seen.failures.into_iter().next().filter(|_| seen.obstacle.is_none())?;
    Some(Sign { fingerprint: None, ..Sign::of(&failure.into()) })
}

fn flatten(name: &str, value: &Value, flat: &mut BTreeMap<String, String>) {
    match value {
        Value::Null => {}
        Value::Object(fields) => {
            let dot = if name.is_empty() { "" } else { "." };
            fields.iter().for_each(|(key, value)| flatten(&format!("{name}{dot}{key}"), value, flat));
        }
        Value::String(text) => drop(flat.insert(name.into(), text.clone())),
        other => drop(flat.insert(name.into(), other.to_string())),
    }
}
