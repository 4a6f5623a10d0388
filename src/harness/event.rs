//! What every agent's output is turned into, and the pieces that their parsers share.

use serde::Serialize;
use serde_json::Value;

/// Of each text in an event.
const MAX_TEXT_BYTES: usize = 4 << 10;
const EDITING_TOOLS: [&str; 7] = ["apply_patch", "edit", "editor", "multiedit", "replace", "write", "write_file"];

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    Command {
        line: String,
    },
    Edit {
        path: String,
    },
    /// Any other tool, such as one that reads a file.
    Tool {
        name: String,
    },
    /// What a command or another tool gave back.
    Output {
        exit_code: Option<i64>,
        text: String,
    },
    Message {
        text: String,
        /// Whether it goes on from the message before it.
        continues: bool,
    },
    /// The total so far.
    Cost(Usage),
    /// The agent may recover from it.
    Error {
        message: String,
    },
    /// The agent's own word on how it ended. A later one replaces it.
    End {
        failure: Option<String>,
    },
    Unknown {
        line: String,
    },
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub usd: Option<f64>,
}

impl Usage {
    pub(super) fn of(input: &Value, output: &Value, usd: &Value) -> Self {
        let count = |tokens: &Value| tokens.as_u64().unwrap_or(0);
        let usd = usd.as_f64().filter(|usd| *usd >= 0.0);
        Self { input_tokens: count(input), output_tokens: count(output), usd }
    }

    pub fn plus(self, more: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(more.input_tokens),
            output_tokens: self.output_tokens.saturating_add(more.output_tokens),
            usd: self.usd.into_iter().chain(more.usd).reduce(|sum, usd| (sum + usd).min(f64::MAX)),
        }
    }
}

impl Event {
    pub(super) fn message(said: &Value) -> Self {
        Self::Message { text: text(said), continues: false }
    }

    pub(super) fn error(message: &Value) -> Self {
        Self::Error { message: text(message) }
    }

    pub(super) fn output(exit_code: Option<i64>, output: &Value) -> Self {
        Self::Output { exit_code, text: text(output) }
    }

    /// Agents name their tools differently, but give them much the same input.
    pub(super) fn of_tool(name: &Value, input: &Value) -> Self {
        let name = text(name);
        let path = ["file_path", "filePath", "path"].into_iter().find_map(|key| input.get(key));
        match (path, input.get("command")) {
            (Some(path), _) if EDITING_TOOLS.contains(&name.to_lowercase().as_str()) => Self::Edit { path: text(path) },
            (_, Some(command)) => Self::Command { line: text(command) },
            _ => Self::Tool { name },
        }
    }
}

pub(super) fn clipped(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}

/// A string, or the texts of a list of blocks.
pub(super) fn text(value: &Value) -> String {
    match value {
        Value::String(text) => clipped(text).into(),
        Value::Array(blocks) => {
            let texts = blocks.iter().filter_map(|block| block.as_str().or(block["text"].as_str()));
            clipped(&texts.collect::<Vec<_>>().join("\n")).into()
        }
        _ => String::new(),
    }
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The number in a text such as `Exit code 3`.
pub(super) fn code_after(words: &str, said: &Value) -> Option<i64> {
    said.as_str()?.strip_prefix(words)?.split_whitespace().next()?.parse().ok()
}
