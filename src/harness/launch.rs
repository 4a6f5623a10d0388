//! The shell lines that start an agent.

use super::Adapter;
use crate::config::{Provider, quote};

/// What some agent runs or obeys at start-up, before any model has a say. A `*` stands for any ending.
const START_UP_FILES: [&str; 22] = [
    ".agents",
    ".aider*",
    ".claude",
    ".cline",
    ".clinerules",
    ".codex",
    ".continue",
    ".env",
    ".env.*",
    ".gemini",
    ".goose",
    ".goosehints",
    ".mcp.json",
    ".opencode",
    ".pi",
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    "bunfig.toml",
    "opencode.json*",
];

/// One turn at the keyboard. The prompt comes on stdin.
pub struct Task<'a> {
    pub provider: Provider,
    /// Without a version, such as `/v1`.
    pub url: &'a str,
    /// A placeholder, which is also in the provider's usual variable.
    pub key: &'a str,
    pub model: &'a str,
    pub max_turns: u64,
    pub max_cost_usd: f64,
    pub seconds: u64,
    pub extra_args: &'a [String],
    /// For an agent that cannot look around: the files to show it, and the one that it is to write.
    pub shown: &'a [String],
    pub answer_file: Option<&'a str>,
}

#[derive(Default)]
pub struct Launch {
    /// Shell code in which `agent` is the binary. Its last command reads the prompt.
    pub(super) line: String,
    pub(super) environment: Vec<(&'static str, String)>,
    /// By their paths from `HOME`.
    pub(super) files: Vec<(&'static str, String)>,
}

impl Task<'_> {
    /// The configured arguments, as shell words.
    pub(super) fn extra(&self) -> String {
        self.extra_args.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn url_v1(&self) -> String {
        format!("{}/v1", self.url)
    }
}

impl Adapter {
    /// Shell code that finds the binary. It must run before the project's own commands are put on the `PATH`.
    pub fn locate(&self) -> String {
        format!("export REPROFORGE_AGENT=\"$(command -v {})\"", self.binary)
    }

    /// Shell code that starts the agent, after [`Self::locate`].
    pub fn script(&self, task: &Task, prompt_file: &str) -> String {
        let Launch { line, environment, files } = (self.launch)(task);
        let variables = [(task.provider.key_variable(), task.key.to_owned())].into_iter().chain(environment);
        let mut lines = vec![format!("agent() {{ \"${{REPROFORGE_AGENT:-{}}}\" \"$@\"; }}", self.binary)];
        lines.extend(variables.map(|(name, value)| format!("export {name}={}", quote(&value))));
        for (path, text) in files {
            lines.extend(path.rsplit_once('/').map(|(folder, _)| format!("mkdir -p \"$HOME/{folder}\"")));
            lines.push(format!("printf %s {} >\"$HOME/{path}\"", quote(&text)));
        }
        lines.push(format!("{} <{}", line.trim_end(), quote(prompt_file)));
        lines.join("\n")
    }
}

pub fn removal_of_start_up_files() -> String {
    let names = START_UP_FILES.map(|name| format!("-name '{name}'")).join(" -o ");
    format!(r"find . -name node_modules -prune -o \( {names} \) -prune -exec rm -rf {{}} +")
}

pub fn is_start_up_file(path: &str) -> bool {
    let is_named =
        |part: &str, name: &str| name.strip_suffix('*').map_or(part == name, |start| part.starts_with(start));
    path.split('/').any(|part| START_UP_FILES.iter().any(|name| is_named(part, name)))
}
