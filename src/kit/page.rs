//! What people read of an exported kit: its README, and the text for the pull request.

use super::table::in_pipes;
use super::{Expect, RunSighting, SCRIPT_FILE};
use crate::config::quote;
use crate::report::Report;
use crate::report::markdown::{code, fence, text};

const MAX_BLOCK_CHARS: usize = 4000;

pub struct Page<'a> {
    /// The kit's folder, from the root of its repository.
    pub path: &'a str,
    pub report: &'a Report,
    pub expect: &'a Expect,
    pub result: &'a RunSighting,
}

impl Page<'_> {
    pub fn readme(&self) -> String {
        let tools = self.result.environment.iter().filter_map(|(name, version)| {
            let is_system = ["os", "architecture", "TZ", "LANG"].contains(&name.as_str());
            Some(vec![name.strip_prefix("tools.").or(is_system.then_some(name))?.to_owned(), version.clone()])
        });
        let tools: Vec<Vec<String>> = [vec!["Tool".into(), "Version".into()]].into_iter().chain(tools).collect();
        let usage = format!(
            "sh {script}                     # at the pinned commit\nREMOTE=. SHA=HEAD sh {script}   # at yours",
            script = quote(&format!("{}/{SCRIPT_FILE}", self.path))
        );
        [
            format!("# Reproduction kit for {}", text(&self.report.project.name)),
            self.verdict(),
            self.facts(),
            "## Expected and actual".into(),
            self.expected_beside_actual(),
            "## Run it".into(),
            "The script runs the report's code. Its header says how to do that in a container.".into(),
            fence("sh", &usage, MAX_BLOCK_CHARS),
            "It exits with 0 when the bug is absent, with 125 when it could not tell, and otherwise the bug is present.".into(),
            "## Tool versions".into(),
            in_pipes(&tools) + "\n",
        ]
        .join("\n\n")
    }

    pub fn pull_request(&self) -> String {
        let heading = format!("### Reproduction\n\nKit: {}. {}", code(self.path), self.verdict());
        [heading, self.facts(), self.expected_beside_actual()].join("\n\n")
    }

    fn verdict(&self) -> String {
        format!("**{}**: {}", self.report.status.name(), text(&self.report.summary()))
    }

    fn facts(&self) -> String {
        // A snippet's own command starts our driver, which says nothing to a reader and runs only inside the script.
        let is_driven = self.report.reproducer.as_ref().is_some_and(|ran| ran.language.is_some());
        let script = format!("sh {}", quote(&format!("{}/{SCRIPT_FILE}", self.path)));
        let facts = [
            ("remote", self.expect.remote.clone()),
            ("HEAD", self.report.revision.clone()),
            ("command", if is_driven { Some(script) } else { self.expect.command.first().cloned() }),
            ("exit_code", self.result.exit_code.map(|code| code.to_string())),
            ("image", self.expect.image.clone()),
            ("fingerprint", self.report.failure.as_ref().map(|failure| failure.fingerprint.clone())),
        ];
        let lines: Vec<String> =
            facts.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?))).collect();
        fence("text", &lines.join("\n"), MAX_BLOCK_CHARS)
    }

    fn expected_beside_actual(&self) -> String {
        let expected = match self.expect.fixed_output.as_slice() {
            [] => "It runs to its end, with no sign of the bug".into(),
            lines => lines.join(" ⏎ "),
        };
        let actual = match &self.report.failure {
            Some(failure) => failure.headline().replace('\n', " ⏎ "),
            None => self.report.rule.clone().unwrap_or_default(),
        };
        let exit_code = self.result.exit_code.map(|code| code.to_string()).unwrap_or_default();
        in_pipes(&[
            vec![String::new(), "Expected".into(), "Actual".into()],
            vec!["Exit code".into(), "0".into(), exit_code],
            vec!["Result".into(), expected, actual],
        ])
    }
}
