//! Learns from the compiler's errors what a snippet lacks.

use serde::{Deserialize, Serialize};
use tree_sitter::Node;

use super::complete::{self, ECHO};
use super::syntax::{self, text};
use super::{output, record};
use crate::language::probe::echoing;
use crate::language::{Execution, Files, Snippet};
use crate::verdict::Failure;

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
    /// An echoed call that has no value, by its first line.
    Silent(String),
    /// No call is echoed. Only stored snippets have it.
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

    pub fn silent(call: &str) -> Self {
        Self::Silent(call.lines().next().unwrap_or_default().trim().into())
    }

    /// The compiler shortens the calls that it quotes, so the call is found by its line.
    fn for_echo(error: &Failure, source: &str) -> Option<Self> {
        let line = error.frames.first()?.line.filter(|_| error.message.ends_with("used as value"))?;
        let tree = syntax::parse(source)?;
        let is_echo = |node: &Node| {
            let lines = node.start_position().row + 1..=node.end_position().row + 1;
            node.kind() == "call_expression"
                && lines.contains(&(line as usize))
                && text(*node, source).starts_with(ECHO)
        };
        let echo = syntax::descendants(tree.root_node(), |_| true).into_iter().find(is_echo)?;
        Some(Self::silent(text(echo, source).strip_prefix(ECHO)?.strip_suffix(')')?))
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
    // The snippet of a probe is run with every cell echoing.
    let sources = |snippet: &Snippet| [snippet, &echoing(snippet)].map(|one| complete::snippet(files, one).source);
    let before = sources(snippet);
    let silenced = errors.iter().flat_map(|error| before.iter().find_map(|source| Repair::for_echo(error, source)));
    for repair in errors.iter().filter_map(|error| Repair::for_error(&error.message)).chain(silenced) {
        let repair = serde_json::to_string(&repair).ok()?;
        if !mended.repairs.contains(&repair) {
            mended.repairs.push(repair);
        }
    }
    let is_newest = |snippet| Repair::all(snippet).contains(&Repair::NewestLanguage);
    (before != sources(&mended) || is_newest(snippet) != is_newest(&mended)).then(|| mended.clone())
}
