//! Files that a reproducer reads, and the blocks that hold their text.

use super::blocks::{Classified, Content};
use super::checkout::Checkout;
use super::labels::Role;
use super::shell;
use super::transcript::Exchange;
use crate::language::{REPRODUCER_DIR, TextFile};

const FILE_NAME: &str = r"(?:[\w.-]+/)*(?:[\w.-]*\w\.(?:pyi?|[cm]?[jt]sx?|rs|go|json5?|ya?ml|toml|ini|cfg|conf|txt|md|rst|csv|tsv|xml|html?|s?css|sql|env|j2|in|sh)|\.\w+rc|\.env|\.flake8)";
const MAX_FILES: usize = 20;

#[derive(Debug, Default)]
pub struct Inputs {
    pub files: Vec<TextFile>,
    /// The indexes of the blocks that were taken for them.
    pub blocks: Vec<usize>,
    /// Files that are read and given nowhere.
    pub missing: Vec<String>,
}

/// A path is a stranger's text. It stays in the workspace, and never replaces the project's code or manifest.
fn is_allowed(path: &str, checkout: &Checkout) -> bool {
    let stem = path.split(['/', '.']).next().unwrap_or_default();
    let is_settings = matches!(path, "pyproject.toml" | "setup.cfg" | "tox.ini") || path.starts_with('.');
    pattern!("^", FILE_NAME, "$").is_match(path)
        && path.len() <= 200
        && !path.split('/').any(|part| matches!(part, "." | ".." | ".git" | "node_modules") || part.starts_with('-'))
        && stem != REPRODUCER_DIR
        && !checkout.is_named(stem)
        && !matches!(path, "Cargo.toml" | "package.json")
        && (is_settings || !checkout.has(path))
}

/// The file that a block is said to be, in the words above it or in its first line.
pub fn name_of<'a>(classified: &Classified<'a>) -> Option<&'a str> {
    let block = classified.block;
    let in_comment = pattern!(r"^(?:#|//|<!--|;) *(?:[Ff]ile: *)?(", FILE_NAME, r")\b").captures(&block.text);
    let in_lead =
        || pattern!(r"(?:^|[ `'\x22(])(", FILE_NAME, r")(?:[ `'\x22):,]|\.?$)").captures_iter(&block.lead).last();
    Some(in_comment.or_else(in_lead)?.get(1)?.as_str().trim_start_matches("./"))
}

impl Inputs {
    fn add(&mut self, path: &str, text: &str, checkout: &Checkout) {
        if is_allowed(path, checkout) && !self.has(path) && self.files.len() < MAX_FILES {
            self.files.push(TextFile { path: path.into(), text: format!("{text}\n") });
        }
    }

    fn has(&self, path: &str) -> bool {
        self.files.iter().any(|file| file.path == path)
    }

    /// Whether the file that the script in block `user` reads is in the project, or could be added from the report.
    pub fn give(&mut self, path: &str, user: usize, blocks: &[Classified], checkout: &Checkout) -> bool {
        let path = path.trim_start_matches("./");
        let mut found = Self { blocks: vec![user], ..Self::default() };
        found.add_shown(blocks, checkout);
        if !found.has(path) && !checkout.has(path) {
            found.find(path, user, blocks, checkout);
        }
        self.blocks.extend(&found.blocks[1..]);
        if !self.has(path) {
            self.files.extend(found.files.into_iter().find(|file| file.path == path));
        }
        self.has(path) || checkout.has(path)
    }

    /// Finds a file's text: in the block that bears its name, or else in the nearest that could be it.
    fn find(&mut self, path: &str, user: usize, blocks: &[Classified], checkout: &Checkout) {
        let extension = path.rsplit('.').next().unwrap_or_default();
        let is_free = |at: &usize| {
            !self.blocks.contains(at) && !matches!(blocks[*at].content, Content::Shell(_) | Content::Session { .. })
        };
        let fits = |at: &usize| {
            let Classified { block, role, .. } = &blocks[*at];
            let same_language = super::code::language_of_tag(&block.tag)
                .is_some_and(|language| Some(language) == super::code::language_of_tag(extension));
            let is_typed = same_language
                || block.tag.get(..1).is_some_and(|first| extension.starts_with(first))
                    && super::code::language_of_tag(extension).is_none();
            let is_result = matches!(role, Role::Expected | Role::Environment | Role::Control)
                || (*role == Role::Actual && *at >= user);
            name_of(&blocks[*at]).is_none()
                && !is_result
                && (is_typed || (block.tag.is_empty() && (*role == Role::Input || *at < user)))
                && super::errors::trace_start(&block.text).is_none()
        };
        let named = (0..blocks.len()).filter(is_free).find(|&at| name_of(&blocks[at]) == Some(path));
        let nearest_first = || (0..user).rev().chain(user..blocks.len()).filter(is_free).filter(fits);
        let labelled = || nearest_first().find(|&at| blocks[at].role == Role::Input);
        let unlabelled = || nearest_first().find(|&at| blocks[at].role != Role::Actual);
        match named.or_else(labelled).or_else(unlabelled).or_else(|| nearest_first().next()) {
            Some(at) if is_allowed(path, checkout) => {
                self.add(path, &blocks[at].block.text, checkout);
                self.blocks.push(at);
            }
            _ => self.missing.push(path.into()),
        }
    }

    /// Files shown with `cat` before anything could have changed them.
    fn add_shown(&mut self, blocks: &[Classified], checkout: &Checkout) {
        for classified in blocks {
            let Content::Shell(commands) = &classified.content else { continue };
            for command in commands.iter().take_while(|command| {
                !shell::runs_project(&command.input, checkout) || shell::is_preparation(&command.input)
            }) {
                if let Some(path) = shown_file(command) {
                    self.add(path, &command.output, checkout);
                }
            }
        }
    }
}

/// The file whose text a command such as `cat a.txt` shows.
pub fn shown_file(command: &Exchange) -> Option<&str> {
    let path = pattern!(r"^(?:cat|type|bat) +(?:\./)?([\w./-]+)$").captures(&command.input)?.get(1)?;
    (!command.output.is_empty()).then_some(path.as_str())
}

pub fn of_commands(lines: &[String], user: usize, blocks: &[Classified], checkout: &Checkout) -> Inputs {
    let mut inputs = Inputs::default();
    inputs.add_shown(blocks, checkout);
    let mut made: Vec<String> = Vec::new();
    for line in lines {
        let words = shell::words(&line.replace('>', " > "));
        for (at, word) in words.iter().enumerate() {
            let path =
                word.rsplit('=').next().unwrap_or(word).split("::").next().unwrap_or(word).trim_start_matches("./");
            let is_made =
                at > 0 && matches!(words[at - 1].as_str(), ">" | "-o" | "--output" | "--out" | "tee" | "touch");
            if !pattern!("^/?", FILE_NAME, "$").is_match(path) || checkout.has(path) || checkout.is_named(path) {
            } else if is_made || word.starts_with("--out") {
                made.push(path.into());
            } else if !inputs.has(path) && !made.iter().any(|known| known == path) && inputs.missing.len() < MAX_FILES {
                inputs.find(path, user, blocks, checkout);
            }
        }
    }
    // A tool finds its settings, and the files of a folder, with no word of them in the command.
    for (at, classified) in blocks.iter().enumerate() {
        let is_settings = name_of(classified).is_some_and(|path| pattern!(r"^\.|\.(?:toml|ini|cfg)$").is_match(path));
        let is_given = (is_settings && classified.role != Role::Expected)
            || classified.role == Role::Input
            || (classified.role == Role::Unlabelled && at < user);
        let is_file = matches!(classified.content, Content::Text | Content::Script { .. });
        if let Some(path) = name_of(classified).filter(|path| is_given && is_file && !inputs.has(path)) {
            inputs.add(path, &classified.block.text, checkout);
            inputs.blocks.push(at);
        }
    }
    inputs
}

/// A snippet may as well write the file that it names, so one that is not given is not missed.
pub fn of_snippet(code: &str, user: usize, blocks: &[Classified], checkout: &Checkout) -> Inputs {
    let mut inputs = Inputs { blocks: vec![user], ..Inputs::default() };
    inputs.add_shown(blocks, checkout);
    inputs.files.retain(|file| code.contains(&file.path));
    let quoted = pattern!(r#"["'](?:\./)?("#, FILE_NAME, r#")["']"#).captures_iter(code).take(MAX_FILES);
    for path in quoted.filter_map(|found| found.get(1)).map(|path| path.as_str()) {
        let is_named = || blocks.iter().any(|block| name_of(block) == Some(path));
        let is_source = super::code::language_of_tag(path.rsplit('.').next().unwrap_or_default()).is_some();
        if !inputs.has(path) && !checkout.has(path) && (!is_source || is_named()) {
            inputs.find(path, user, blocks, checkout);
        }
    }
    inputs.missing.clear();
    inputs.blocks.retain(|&at| at != user);
    inputs
}
