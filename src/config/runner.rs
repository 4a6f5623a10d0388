//! How to run a block of a language that is not built in.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const FILE: &str = "{file}";

/// How to run a block of a language that is not built in.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "WrittenRunner")]
#[schemars(with = "WrittenRunner")]
pub struct SnippetRunner {
    pub extension: String,
    pub run: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a mapping of the keys `extension` and `run`")]
#[schemars(rename = "Snippet")]
struct WrittenRunner {
    /// That of the language's files, such as `rb`.
    extension: String,
    /// A shell line, with `{file}` where the block's file goes.
    run: String,
}

impl TryFrom<WrittenRunner> for SnippetRunner {
    type Error = &'static str;

    fn try_from(WrittenRunner { extension, run }: WrittenRunner) -> Result<Self, Self::Error> {
        let extension = extension.trim().trim_start_matches(['*', '.']).to_owned();
        if !pattern!(r"^[A-Za-z0-9]{1,12}$").is_match(&extension) {
            Err("`extension` is no ending of a file; write letters and digits, such as `rb`")
        } else if !run.contains(FILE) {
            Err("`run` has no `{file}`; write it where the block's file goes, as in \"ruby -Ilib {file}\"")
        } else {
            Ok(Self { extension, run: run.trim().into() })
        }
    }
}

impl SnippetRunner {
    /// `path` needs no quotes.
    pub fn line(&self, path: &str) -> String {
        self.run.replace(FILE, path)
    }

    /// Whether a fence's tag names the language: as its files end, as its program is called, or as `ruby` spells out `rb`.
    pub fn is_named_by(&self, tag: &str) -> bool {
        let (extension, mut letters) = (self.extension.to_lowercase(), tag.chars());
        let is_data =
            ["json", "plain", "plaintext", "console", "css", "csv", "text", "sql", "shell", "markdown", "rst"]
                .contains(&tag);
        let spells_it =
            tag.get(..1) == extension.get(..1) && extension.chars().all(|own| letters.any(|letter| letter == own));
        tag == extension || self.is_started_by(tag) || (spells_it && !is_data)
    }

    pub fn is_started_by(&self, program: &str) -> bool {
        let before = self.run.split(FILE).next().unwrap_or_default();
        before.split_whitespace().any(|word| word.eq_ignore_ascii_case(program) && !word.starts_with('-'))
    }
}
