//! `harnesses` and `capabilities`: which coding agents can be used, and what each can do.

use std::process::ExitCode;

use clap::Args;
use serde::Serialize;

use super::{CliError, terminal};
use crate::config::ImageName;
use crate::harness::{self, Abilities, HARNESSES, Harness};
use crate::job::agents::{self, Detected};
use crate::report::Problem;
use crate::request::RunError;

#[derive(Args)]
pub struct Harnesses {
    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Capabilities {
    /// An id that `harnesses` lists
    harness: String,
    /// Ask the binary in the image for its version
    #[arg(long)]
    detect: bool,
    /// The image to look in [default: this folder's `harness.image`, else its `sandbox.image`]
    #[arg(long, visible_alias = "image", value_name = "IMAGE", requires = "detect")]
    harness_image: Option<ImageName>,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Facts {
    id: &'static str,
    name: &'static str,
    short_name: Option<&'static str>,
    supported: bool,
    /// Why it is not supported.
    reason: Option<&'static str>,
    binary: Option<&'static str>,
    install: Option<&'static str>,
    recorded_version: Option<&'static str>,
    keys: Vec<&'static str>,
    capabilities: Abilities,
    #[serde(skip_serializing_if = "Option::is_none")]
    detected: Option<Detected>,
}

impl Facts {
    fn of(harness: &Harness) -> Self {
        let adapter = harness.adapter.as_ref().ok();
        Self {
            id: harness.id,
            name: harness.name,
            short_name: harness.short_name,
            supported: adapter.is_some(),
            reason: harness.adapter.as_ref().err().copied(),
            binary: adapter.map(|adapter| adapter.binary),
            install: adapter.map(|adapter| adapter.install),
            recorded_version: adapter.map(|adapter| adapter.recorded_version),
            keys: adapter
                .iter()
                .flat_map(|adapter| adapter.providers)
                .map(|provider| provider.key_variable())
                .collect(),
            capabilities: adapter.map(|adapter| adapter.can).unwrap_or_default(),
            detected: None,
        }
    }

    /// A column's heading, the same in full, and the answer.
    fn abilities(&self) -> [(&'static str, &'static str, &'static str); 6] {
        let can = self.capabilities;
        let abilities = [
            ("COMMANDS", "Runs commands", can.runs_commands),
            ("EDITS", "Edits files", can.edits_files),
            ("EVENTS", "Streams events", can.streams_events),
            ("TOKENS", "Reports tokens", can.reports_tokens),
            ("COST", "Reports cost", can.reports_cost),
            ("BUDGET", "Stops at a cost", can.stops_at_cost),
        ];
        abilities.map(|(heading, title, able)| (heading, title, if able { "yes" } else { "no" }))
    }

    fn in_words(&self) -> String {
        let mut rows: Vec<(&str, String)> = Vec::new();
        rows.extend(self.short_name.map(|name| ("Short name", name.into())));
        rows.extend(self.reason.map(|reason| ("Refused", reason.into())));
        if self.supported {
            rows.extend(self.binary.map(|binary| ("Binary", binary.into())));
            rows.extend(self.install.map(|line| ("Install", line.into())));
            rows.extend(self.recorded_version.map(|version| ("Written for", version.into())));
            rows.push(("Key", self.keys.join(" or ")));
            rows.extend(self.abilities().map(|(_, title, answer)| (title, answer.into())));
        }
        rows.extend(self.detected.iter().map(|found| ("Detected", format!("{}, in {}", found.version, found.image))));
        let rows: String = rows.iter().map(|(title, text)| format!("\n  {title:16} {text}")).collect();
        format!("{} ({}){rows}", self.name, self.id)
    }
}

fn table(all: &[Facts]) -> String {
    let headings: String = all[0].abilities().map(|(heading, ..)| format!("{heading:9}")).concat();
    let rows = all.iter().map(|facts| {
        let answers: String = facts.abilities().map(|(.., answer)| format!("{answer:9}")).concat();
        let rest =
            facts.reason.map_or_else(|| answers + &facts.keys.join(" or "), |reason| format!("refused: {reason}"));
        format!("\n{:13}{:8}{rest}", facts.id, facts.short_name.unwrap_or_default())
    });
    format!("{:13}{:8}{headings}KEY{}", "HARNESS", "SHORT", rows.collect::<String>())
}

impl Harnesses {
    pub fn run(self) -> Result<ExitCode, CliError> {
        let all = HARNESSES.map(Facts::of);
        if self.json {
            terminal::print_json(&all)
        } else {
            terminal::print(&table(&all))
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Capabilities {
    pub async fn run(self) -> Result<ExitCode, CliError> {
        let harness = harness::find(&self.harness).map_err(RunError::from)?;
        let detected = if self.detect { Some(agents::detect(harness, self.harness_image).await?) } else { None };
        let (detected, problem) =
            detected.transpose().map_or_else(|problem| (None, Some(problem)), |found| (found, None));
        let facts = Facts { detected, ..Facts::of(harness) };
        if self.json {
            terminal::print_json(&facts)
        } else {
            terminal::print(&facts.in_words())
        }
        if let Some(Problem { message, next_step, .. }) = &problem {
            terminal::complain(&format!("{message} {next_step}"));
        }
        Ok(ExitCode::from(u8::from(problem.is_some())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_and_the_details_say_what_each_can_do() {
        let all = HARNESSES.map(Facts::of);
        insta::assert_snapshot!([table(&all), all[1].in_words(), all[9].in_words()].join("\n\n"));
    }
}
