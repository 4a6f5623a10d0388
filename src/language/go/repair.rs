//! Learns from the compiler's errors what a snippet lacks.

use serde::{Deserialize, Serialize};

use super::{complete, output, record};
use crate::language::{Execution, Files, Snippet};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Repair {
    /// An undefined name.
    Import(String),
    /// The path of an unused import.
    Blank(String),
    /// An unused variable.
    Use(String),
    /// An unused expression, without its spaces.
    Print(String),
    /// The echoed call has no value.
    NoEcho,
    /// The snippet uses more of the language than the module's `go` line allows.
    NewestLanguage,
    /// What the reporter's command passes to it.
    Arguments(Vec<String>),
}

impl Repair {
    pub fn all(snippet: &Snippet) -> Vec<Self> {
        snippet.repairs.iter().filter_map(|repair| serde_json::from_str(repair).ok()).collect()
    }

    /// The wording differs between versions of Go.
    fn for_error(message: &str) -> Option<Self> {
        let unused =
            || ["declared but not used", "declared and not used"].iter().find_map(|words| message.split_once(words));
        if let Some(name) = message.strip_prefix("undefined: ") {
            Some(Self::Import(name.into()))
        } else if let Some((before, after)) = unused() {
            Some(Self::Use(format!("{before}{after}").trim_matches([':', ' ']).into()))
        } else if message.contains("imported") && message.contains("not used") {
            message.split('"').nth(1).map(|path| Self::Blank(path.into()))
        } else if message.ends_with("is not used") {
            message.rsplit_once(" (").map(|(expression, _)| Self::Print(expression.replace(' ', "")))
        } else if let Some(expression) = message.strip_suffix(" evaluated but not used") {
            Some(Self::Print(expression.replace(' ', "")))
        } else if message.ends_with("used as value") {
            Some(Self::NoEcho)
        } else {
            message.contains("requires go1.").then_some(Self::NewestLanguage)
        }
    }
}

pub fn mended(files: &dyn Files, snippet: &Snippet, execution: &Execution) -> Option<Snippet> {
    let build = execution.build.last()?;
    let mut errors = output::read(&format!("{}\n{}", build.stdout, build.stderr)).failures;
    errors.retain(|error| error.frames.first().is_some_and(|frame| record::is_ours(&frame.file)));
    let mut mended = snippet.clone();
    for repair in errors.iter().filter_map(|error| Repair::for_error(&error.message)) {
        let repair = serde_json::to_string(&repair).ok()?;
        if !mended.repairs.contains(&repair) {
            mended.repairs.push(repair);
        }
    }
    let outcome =
        |snippet| (complete::snippet(files, snippet).source, Repair::all(snippet).contains(&Repair::NewestLanguage));
    (outcome(snippet) != outcome(&mended)).then(|| mended.clone())
}
