//! What an agent hands back. It is a stranger's text, and all of it is checked before anything runs.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use crate::language::{Cell, Files, LanguageId, Snippet, TextFile, any_has};

pub const PROPOSAL_FILE: &str = "reproforge-proposal.json";
/// All of a proposal's files are here, where none takes the place of a module or a configuration of the project.
pub const FOLDER: &str = "agent-repro/";
pub const MAX_PROPOSAL_BYTES: usize = 128 << 10;
const MAX_FILES: usize = 20;
const MAX_COMMANDS: usize = 10;
const MAX_COMMAND_BYTES: usize = 4 << 10;
const MAX_PATH_BYTES: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with keys such as `files` and `script`")]
pub struct Proposal {
    #[serde(deserialize_with = "or_empty")]
    pub summary: String,
    #[serde(deserialize_with = "or_empty")]
    pub files: BTreeMap<String, String>,
    /// The one of `files` that runs under the driver.
    pub script: Option<String>,
    #[serde(deserialize_with = "or_empty")]
    pub commands: Vec<String>,
    /// The failure that the agent expects. It decides nothing where the report has a claim.
    #[serde(deserialize_with = "or_empty")]
    pub expect: String,
    pub regression_test: Option<Test>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with the keys `path`, `text` and `command`")]
pub struct Test {
    pub path: String,
    pub text: String,
    pub command: String,
}

fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

impl Proposal {
    /// `languages` are those that the sandbox is set up for. The error says what to mend.
    pub fn parse(text: &str, checkout: &dyn Files, languages: &[LanguageId]) -> Result<Self, String> {
        if text.len() > MAX_PROPOSAL_BYTES {
            return Err(format!("it is larger than {} KiB", MAX_PROPOSAL_BYTES >> 10));
        }
        let text = text.trim_start_matches('\u{feff}').trim();
        let fenced = text.strip_prefix("```").and_then(|rest| rest.split_once('\n')?.1.strip_suffix("```"));
        let mut proposal: Self =
            serde_json::from_str(fenced.unwrap_or(text)).map_err(|error| format!("its JSON does not fit: {error}"))?;
        proposal.commands.retain(|line| !line.trim().is_empty());
        if let [line] = proposal.commands.as_slice()
            && let Some((program, path)) = line.trim().rsplit_once(' ')
            && any_has(|one| one.interpreters, program)
            && proposal.files.contains_key(path)
            && proposal.script.as_ref().is_none_or(|script| script == path)
        {
            proposal.script = Some(path.into());
            proposal.commands.clear();
        }
        proposal.check(checkout, languages).map(|()| proposal)
    }

    fn check(&self, checkout: &dyn Files, languages: &[LanguageId]) -> Result<(), String> {
        if self.files.len() > MAX_FILES || self.commands.len() > MAX_COMMANDS {
            return Err(format!("it has more than {MAX_FILES} files or {MAX_COMMANDS} commands"));
        }
        let mut commands = self.commands.iter().chain(self.regression_test.iter().map(|test| &test.command));
        if commands.any(|line| line.len() > MAX_COMMAND_BYTES) {
            return Err(format!("a command is longer than {} KiB", MAX_COMMAND_BYTES >> 10));
        }
        if let Some(path) = self.files.keys().find(|path| !path.starts_with(FOLDER)) {
            return Err(format!("the file `{path}` is not under {FOLDER}"));
        }
        let paths: Vec<&String> = self.files.keys().chain(self.regression_test.iter().map(|test| &test.path)).collect();
        for path in &paths {
            let is_plain = |part: &str| {
                let is_odd = ["", ".", "..", ".git"].contains(&part) || part.starts_with('-');
                !is_odd && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
            };
            if path.len() > MAX_PATH_BYTES || !path.split('/').all(is_plain) {
                return Err(format!("`{path}` is no plain relative path of letters, digits, `.`, `_` and `-`"));
            }
            let is_inside =
                |inner: &str, outer: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'));
            let clashes = |other: &String| is_inside(other, path) || is_inside(path, other);
            if checkout.has(path) || checkout.paths().iter().chain(paths.iter().copied()).any(clashes) {
                return Err(format!("`{path}` would take the place of another file"));
            }
        }
        match (&self.script, self.commands.is_empty()) {
            (None, true) => Err("it has neither `script` nor `commands`".into()),
            (Some(_), false) => Err("it has both `script` and `commands`".into()),
            (Some(path), _) if !self.files.contains_key(path) => Err(format!("the script `{path}` is not in `files`")),
            (Some(path), _) if LanguageId::of_path(path).is_none_or(|language| !languages.contains(&language)) => {
                let names: Vec<&str> = languages.iter().map(|language| language.name()).collect();
                Err(format!("the script `{path}` is not in the project's language ({})", names.join(", ")))
            }
            _ => Ok(()),
        }
    }

    pub fn snippet(&self) -> Option<Snippet> {
        let path = self.script.as_ref()?;
        Some(Snippet {
            language: LanguageId::of_path(path)?,
            dialect: path.rsplit('.').next().map(Into::into),
            cells: vec![Cell { code: self.files.get(path)?.clone(), echo: false }],
            ..Snippet::default()
        })
    }

    /// Its files but for the script.
    pub fn inputs(&self) -> Vec<TextFile> {
        let inputs = self.files.iter().filter(|(path, _)| Some(*path) != self.script.as_ref());
        inputs.map(|(path, text)| TextFile { path: path.clone(), text: text.clone() }).collect()
    }
}

pub fn is_source(path: &str) -> bool {
    LanguageId::of_path(path).is_some()
}
