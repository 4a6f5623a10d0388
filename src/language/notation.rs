//! How people write a language in a report: its names on a fence, its prompts and its commands.

mod chunks;
mod names;
mod split;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use regex::Regex;

pub(super) use chunks::Margin;
pub(super) use names::{Scoping, kind_of_expression};
pub(super) use split::{Describe, Layout, is_worth_opening, whole};

pub trait Notation: Sync {
    /// Its names on a fence, in lower case. The first is the usual suffix of its files.
    fn tags(&self) -> &'static [&'static str];

    /// Syntax that no other language has.
    fn signs(&self) -> &'static Regex;

    /// Matches the prompt at the start of a typed line, for a language that has one.
    fn prompt(&self) -> Option<&'static Regex>;

    /// Whether a text is a session at that prompt.
    fn is_session(&self, text: &str) -> bool;

    /// Whether its probe is a live interpreter, which goes on after any error, so that all of a report's code can run as one.
    fn is_one_session(&self) -> bool;

    /// Splits code into its top-level statements. No line that is not blank is lost or changed, but for the first and
    /// last line of a plain `main` that is opened to tie results to its statements.
    fn pieces(&self, code: &str) -> Vec<Piece>;

    /// Whether the code only works as a whole file: it holds tests, or functions that nothing in it calls.
    fn runs_alone(&self, code: &str) -> bool;

    /// The reporter's own lines of code in a pasted trace, outermost first. `is_foreign` tells the path of a library.
    fn lines_in_trace(&self, text: &str, is_foreign: &dyn Fn(&str) -> bool) -> Vec<String>;

    /// The code that a test runner lists in its account of a failure.
    fn code_in_listing(&self, _text: &str) -> Option<String> {
        None
    }

    /// The variable that lists the folders from which modules are loaded, if there is one.
    fn search_path(&self) -> Option<&'static str> {
        None
    }

    /// A literal for a text.
    fn literal(&self, text: &str) -> String;

    /// What a command does, if it is one of this language's tools. `words` start at the program.
    fn command(&self, words: &[String]) -> Option<Tool>;

    /// Rewrites the commands of a transcript for a project that set-up has built. One that is emptied is left out.
    fn adapt(&self, _files: &dyn super::Files, _transcript: &mut [TypedCommand]) {}

    /// What a line of a report asks of the project's build, in the form of [`super::Installs::extras`].
    fn extras_in(&self, _line: &str) -> Vec<String> {
        Vec::new()
    }

    /// The command that runs the project's example of this name on a file, if it has one.
    fn example(&self, files: &dyn super::Files, name: &str, input: &str) -> Option<String>;
}

/// A command of a shell's transcript, and what it printed.
pub struct TypedCommand<'a> {
    pub input: &'a mut String,
    pub output: &'a mut String,
}

/// A top-level statement with the comments that speak of it.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Piece {
    /// Of its first line of code, from 0.
    pub line: usize,
    /// Whole lines, comments included, with no final newline.
    pub code: String,
    pub kind: PieceKind,
    /// Without their marks, the lines of each joined: first those above it, if they do not follow the piece before.
    pub above: String,
    /// Those beside or inside it, and then those that follow it directly, or that end the code.
    pub comments: Vec<String>,
    /// The names that it binds. A `*` stands for an import of everything.
    pub binds: BTreeSet<String>,
    /// The names that it reads, without members, keywords of calls, and its own parameters and locals. For an import,
    /// the names or paths of what it loads.
    pub uses: BTreeSet<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum PieceKind {
    Import,
    /// Of a function, a class or a type.
    Definition,
    Assignment,
    /// A name or a literal, with no call in it.
    Value,
    /// Any other expression.
    Expression,
    Assertion,
    /// A loop, a condition and the like.
    #[default]
    Other,
    /// It does not parse.
    Broken,
}

/// What a command of a language's own tools does.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Tool {
    /// It installs, makes an environment or prints a version. The sandbox has its own set-up.
    Prepares,
    /// It runs this file, as `python bug.py` does. The path is empty for `cargo run` and `go run .`.
    Script(String),
    /// It runs this code, as `python -c` does.
    Inline(String),
    /// It starts the program or module that is the word at this index, as `python -m`, `npx` and `uv run` do.
    Launches(usize),
    /// It runs the project's tests, scripts or examples.
    RunsProject,
    /// It compiles, steers a build or starts what that made. This counts only in a project of the tool's language.
    Builds,
    Other,
}

impl Tool {
    /// For a launcher, whose own options start at the word `from`.
    pub(super) fn launching(words: &[String], from: usize) -> Self {
        let takes_value = |word: &str| ["-p", "--package", "--python", "--with", "--from"].contains(&word);
        let is_program = |&at: &usize| !words[at].starts_with('-') && !takes_value(&words[at - 1]);
        (from..words.len()).find(is_program).map_or(Self::Other, Self::Launches)
    }
}

/// The first word, without its folder or the suffix that it has on Windows.
pub(super) fn program_name(words: &[String]) -> Option<&str> {
    words.first()?.rsplit(['/', '\\']).next().map(|name| name.trim_end_matches(".exe"))
}

/// Whether code prints by itself, in any of the languages.
pub(super) fn prints(code: &str) -> bool {
    pattern!(r"(?i)\b[efp]?print(?:f|ln)?!?\(|\bconsole\.|\bdbg!|stdout|\blog\.|\bputs\(|\bcout\b").is_match(code)
}
