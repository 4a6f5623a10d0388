//! Fills in `repro_kit.sh`.

use crate::language::{Portable, quoted};
use crate::report::one_line;

const TEMPLATE: &str = include_str!("repro_kit.sh");

/// What the script knows beyond `repro_kit.expect`.
#[derive(Debug, Default)]
pub struct Script {
    /// For the header's `docker run`.
    pub image: String,
    /// The fingerprint and the headline of the failure that the markers stand for.
    pub failure: Option<(String, String)>,
    /// Why a clean run would not show that the bug is absent.
    pub doubt: Option<&'static str>,
    /// Whether all that is claimed is that the command fails.
    pub any_failure: bool,
    pub runs_tests: bool,
    /// Whether the markers are of type errors, which only the driver's record holds.
    pub shows_record: bool,
    /// Whether a driver keeps a record.
    pub is_driven: bool,
    pub seconds: u64,
    pub rounds: usize,
    pub seeds: Vec<(String, String)>,
    /// The names of the secrets and variables that the run was granted.
    pub granted: Vec<String>,
    /// The commands that the project installs.
    pub commands: Vec<String>,
    /// Each tool's name, and the line that prints its version.
    pub tools: Vec<(&'static str, &'static str)>,
    pub environment: Vec<(String, String)>,
    /// With each, the line that succeeds where the language is installed.
    pub languages: Vec<(&'static str, Portable)>,
    /// Lines that follow the languages' set-up, each in a shell of its own.
    pub steps: Vec<String>,
    /// The arguments of the script's `start_service`, for each.
    pub services: Vec<Vec<String>>,
}

impl Script {
    pub fn text(&self) -> String {
        let image = self.image.replace(|c: char| c.is_whitespace() || c.is_control(), "");
        let line = |line: &str| match line {
            // The rest of that line is there for shellcheck, which reads the template too.
            _ if line.ends_with("@FACTS@") => body(self.facts()),
            "@TOOLS@" => body(self.tool_lines()),
            "@SERVICES@" => body(self.service_lines()),
            "@SETUP@" => body(self.setup()),
            _ => line.replace("@IMAGE@", &image) + "\n",
        };
        TEMPLATE.lines().map(line).collect()
    }

    fn facts(&self) -> Vec<String> {
        let flag = |on: bool| if on { "yes".to_owned() } else { String::new() };
        let (fingerprint, failure) = self.failure.clone().unwrap_or_default();
        let driver = self.languages.first().filter(|_| self.is_driven).map(|(_, language)| language);
        let is_word = |word: &String| word.chars().all(|c| c.is_ascii_alphanumeric() || "_-=.".contains(c));
        let words = |words: Vec<String>| words.into_iter().filter(is_word).collect::<Vec<_>>().join(" ");
        let facts = [
            ("fingerprint", fingerprint),
            ("failure", one_line(&failure, 200)),
            ("doubt", self.doubt.unwrap_or_default().into()),
            ("any_failure", flag(self.any_failure)),
            ("runs_tests", flag(self.runs_tests)),
            ("shows_record", flag(self.shows_record)),
            ("end_mark", driver.map_or("", |driver| driver.end_mark).into()),
            ("hang_mark", driver.map_or("", |driver| driver.hang_mark).into()),
            ("seconds", self.seconds.to_string()),
            ("rounds", self.rounds.to_string()),
            ("seeds", words(self.seeds.iter().map(|(name, value)| format!("{name}={value}")).collect())),
            ("secrets", words(self.granted.clone())),
            ("commands", words(self.commands.clone())),
        ];
        facts.iter().map(|(name, value)| format!("{name}={}", quoted(value))).collect()
    }

    fn tool_lines(&self) -> Vec<String> {
        let line = |(name, line): &(&str, &str)| {
            let line = line.lines().rfind(|line| !line.is_empty()).unwrap_or_default();
            format!("echo \"tools.{name}=$(sh -c {} 2>/dev/null)\"", quoted(line))
        };
        [("git", "git --version")].iter().chain(&self.tools).map(line).collect()
    }

    fn service_lines(&self) -> Vec<String> {
        let line = |words: &Vec<String>| {
            words.iter().fold("start_service".to_owned(), |line, word| line + " " + &quoted(word))
        };
        self.services.iter().map(line).chain(["return 0".into()]).collect()
    }

    fn setup(&self) -> Vec<String> {
        let mut lines: Vec<String> =
            self.environment.iter().map(|(name, value)| format!("export {name}={}", quoted(value))).collect();
        for (probe, language) in &self.languages {
            if self.languages.len() == 1 {
                lines.push(format!("{probe} >/dev/null || return"));
                lines.extend(language.setup.iter().cloned());
            } else {
                // A machine need not have every language of a mixed project.
                lines.push(format!("if {probe} >/dev/null; then"));
                lines.extend(language.setup.iter().map(|line| format!("    {line}")));
                lines.push("fi".into());
            }
        }
        lines.extend(self.steps.iter().map(|line| format!("sh -c {} || return", quoted(line))));
        lines.push("return 0".into());
        lines
    }
}

fn body(lines: Vec<String>) -> String {
    lines.iter().map(|line| format!("    {line}\n")).collect()
}
