//! What is read from a report: all that might be run, and every text that might be a result. None of it is decided yet.

use serde::{Deserialize, Serialize};

use super::cues::Cue;
use super::document::Post;
use crate::language::{Piece, PieceKind, REPRODUCER_DIR, Snippet, TextFile};
use crate::verdict::ClaimedFailure;

/// A place in the report, which is also the identity of what stands there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Spot {
    pub post: Post,
    pub line: usize,
    pub column: usize,
}

/// Files and steps that might show the bug.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Hypothesis {
    /// The language, repairs and surroundings of its statements, with no cells. Without one they are shell lines.
    pub snippet: Option<Snippet>,
    pub statements: Vec<Statement>,
    /// Their paths are relative and never lead upwards.
    pub files: Vec<TextFile>,
    /// The blocks that were taken for those files.
    pub file_blocks: Vec<Spot>,
    /// Why a clean run of it would not show that the bug is absent.
    pub lacks: Option<String>,
    /// What its commands read, and the report does not give.
    pub missing_files: Vec<String>,
    /// Without one, its files and lines are in the checkout.
    pub folder: Option<Folder>,
    /// What was added to the reporter's files, in words.
    pub repairs: Vec<String>,
}

/// A folder of the reporter's own. It lies outside the checkout, where the project's settings for itself do not reach.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Folder {
    /// The project's command that starts a project there, before the reporter's files are laid over it.
    pub starter: Option<String>,
    /// The variable that lets the project's command load the reporter's modules.
    pub search_path: Option<&'static str>,
    /// Lines that run in the checkout, and make a linked project use it.
    pub binding: Vec<String>,
}

impl Folder {
    pub const PATH: &str = "/tmp/reproforge-report";

    /// Where a file waits in the workspace.
    fn waiting(path: &str) -> String {
        format!("{REPRODUCER_DIR}/files/{path}")
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Statement {
    pub piece: Piece,
    pub spot: Spot,
    /// The block, the run of a script or the line of prose that it belongs to.
    pub block: Spot,
    /// Such as "the code at lines 5 to 12".
    pub place: String,
    pub setting: Setting,
    /// What the words around it say of it.
    pub cue: Cue,
    /// Directly, or through the names that it reads.
    pub uses_project: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// At a prompt.
    Typed,
    Script,
    /// In a sentence, where it may be no code at all.
    Prose,
    /// Ours: it shows the value that the statement before it assigned.
    Peek,
    /// Ours: the report's input, given to one of the project's entry points.
    Guess,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Quote {
    pub text: String,
    pub spot: Spot,
    pub shape: Shape,
    pub cue: Cue,
    pub tie: Tie,
    /// The report offers it as a result, so it must be accounted for.
    pub is_result: bool,
    /// Its sentence calls it a complaint of the project's command.
    pub is_message: bool,
    /// The error that it shows or names.
    pub error: Option<ClaimedFailure>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A block, or the lines under a prompt: pasted, not typed.
    Pasted,
    /// A span of code, a comment, a table's cell or a phrase.
    Phrase,
    /// Words that name an error and quote nothing.
    Named,
    /// `--actual` or `--expected`.
    Maintainers,
}

/// Which code the layout gives a quote to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    Loose,
    /// It follows this block, but may speak of another.
    Below(Spot),
    /// It is the output of this run of a script.
    Run(Spot),
    Statement(Spot),
}

impl Spot {
    pub fn at(post: Post, line: usize) -> Self {
        Self { post, line, column: 0 }
    }
}

impl Statement {
    /// A line that is taken to run the project, and is not looked into.
    pub fn line(code: &str, spot: Spot, place: &str, setting: Setting, cue: Cue) -> Self {
        let piece = Piece { code: code.into(), kind: PieceKind::Expression, ..Piece::default() };
        Self { piece, spot, block: spot, place: place.into(), setting, cue, uses_project: true }
    }

    pub fn code(&self) -> &str {
        &self.piece.code
    }

    /// Whether the report offers it as the code that goes wrong, and not as a contrast or a cure.
    pub fn is_suspect(&self) -> bool {
        !matches!(self.cue, Cue::Fine | Cue::Wanted | Cue::Aside)
    }

    pub fn is_in_block(&self) -> bool {
        matches!(self.setting, Setting::Typed | Setting::Script)
    }
}

impl Quote {
    pub fn new(text: &str, spot: Spot, shape: Shape, cue: Cue, tie: Tie) -> Self {
        let is_result = matches!(cue, Cue::Heard | Cue::Told | Cue::Wrong);
        Self { text: text.into(), spot, shape, cue, tie, is_result, is_message: false, error: None }
    }

    /// Whether it may be what the reporter complains of.
    pub fn is_suspect(&self) -> bool {
        !matches!(self.cue, Cue::Fine | Cue::Wanted | Cue::Aside | Cue::Environment)
    }
}

impl Hypothesis {
    /// Whether it is known by its exit code and text alone.
    pub fn has_no_driver(&self) -> bool {
        self.snippet.as_ref().is_none_or(|snippet| snippet.runner.is_some())
    }

    /// Its files, by their paths in the workspace.
    pub fn placed_files(&self) -> Vec<TextFile> {
        let place = |file: &TextFile| match self.folder {
            Some(_) => TextFile { path: Folder::waiting(&file.path), text: file.text.clone() },
            None => file.clone(),
        };
        self.files.iter().map(place).collect()
    }

    /// The line that makes its folder.
    pub fn opening(&self) -> Option<String> {
        let path = Folder::PATH;
        let folder = self.folder.as_ref()?;
        let start = folder.starter.iter().map(|line| format!("(cd {path} && {line})"));
        let copy = (!self.files.is_empty()).then(|| format!("cp -R {} {path}", Folder::waiting(".")));
        Some(
            [format!("rm -rf {path} && mkdir {path}")]
                .into_iter()
                .chain(start)
                .chain(copy)
                .chain(folder.binding.iter().cloned())
                .collect::<Vec<_>>()
                .join(" && "),
        )
    }

    /// One of its shell lines, as it is run.
    pub fn placed_line(&self, line: &str) -> String {
        let Some(folder) = &self.folder else { return line.into() };
        let export = folder.search_path.map(|name| format!(r#"export {name}="${name}:$PWD" && "#)).unwrap_or_default();
        format!("cd {} && {export}{line}", Folder::PATH)
    }

    /// A whole script, or else shell lines, that somebody other than the reporter wrote.
    pub fn proposed(place: &str, snippet: Option<Snippet>, lines: &[String], files: Vec<TextFile>) -> Self {
        let codes: Vec<&String> =
            snippet.as_ref().map_or(lines.iter().collect(), |one| one.cells.iter().map(|cell| &cell.code).collect());
        let statement = |(column, code): (usize, &String)| {
            let spot = Spot { column, ..Spot::at(Post::Body, 0) };
            Statement::line(code, spot, place, Setting::Guess, Cue::None)
        };
        let statements = codes.into_iter().enumerate().map(statement).collect();
        Self { snippet, statements, files, ..Self::default() }
    }

    /// The statements that `targets` need, with them, in order: those that bind a name which is read, and those for
    /// which `is_kept` holds. Only `usable` ones are taken.
    pub fn needed(
        statements: &[Statement],
        targets: &[usize],
        usable: impl Fn(usize) -> bool,
        is_kept: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut lacking = std::collections::BTreeSet::new();
        let mut kept = Vec::new();
        for at in (0..=targets.iter().copied().max().unwrap_or(0)).rev().filter(|_| !targets.is_empty()) {
            let Piece { binds, uses, .. } = &statements[at].piece;
            let is_read = binds.iter().any(|name| name == "*" || lacking.contains(name));
            if targets.contains(&at) || (usable(at) && (is_read || is_kept(at))) {
                lacking.retain(|name: &&String| !binds.contains(*name));
                lacking.extend(uses);
                kept.push(at);
            }
        }
        kept.reverse();
        kept
    }
}
