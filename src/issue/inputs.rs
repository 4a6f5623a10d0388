//! Files that a reproducer reads, and the blocks that hold their text.

use super::blocks::{Classified, Content, language_of_tag};
use super::codebase::Codebase;
use super::cues::Cue;
use super::shell;
use super::transcript::Exchange;
use crate::language::{REPRODUCER_DIR, TextFile};

/// Any suffix will do, as long as it is not the end of a version or of a sentence's "e.g".
const FILE_NAME: &str = r"(?:[\w.-]+/)*(?:[\w.-]*\w\w\.[A-Za-z]\w{0,9}|\w\.[A-Za-z]\w{1,9}|\.[A-Za-z][\w.-]+|\w{3,}rc)";
/// A word with one of these suffixes is a file even where the report does not give it.
const USUAL_SUFFIX: &str = r"\.(?:pyi?|[cm]?[jt]sx?|rs|go|json5?|ya?ml|toml|ini|cfg|conf|txt|md|rst|csv|tsv|xml|html?|s?css|sql|env|j2|in|sh)$";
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
fn is_allowed(path: &str, codebase: &Codebase) -> bool {
    let stem = path.split(['/', '.']).next().unwrap_or_default();
    let is_settings = matches!(path, "pyproject.toml" | "setup.cfg" | "tox.ini") || path.starts_with('.');
    pattern!("^", FILE_NAME, "$").is_match(path)
        && path.len() <= 200
        && !path.split('/').any(|part| matches!(part, "." | ".." | ".git" | "node_modules") || part.starts_with('-'))
        && stem != REPRODUCER_DIR
        && !codebase.is_named(stem)
        && !matches!(path, "Cargo.toml" | "package.json")
        && (is_settings || !codebase.has(path))
}

/// The file that a block is said to be, in the words above it or in its first line.
pub fn name_of<'a>(classified: &Classified<'a>) -> Option<&'a str> {
    let block = classified.block;
    let in_comment =
        pattern!(r"^(?:#|//|<!--|;|\.\.) *(?:[Ff]ile: *|in )?(", FILE_NAME, r")(?:\s|:|$)").captures(&block.text);
    // In the middle of a sentence, `cart.total` is more likely a member than a file.
    let is_file = |found: &regex::Captures| {
        let is_label =
            block.lead.trim_matches(['`', ':', ' ']) == &found[1] || block.lead.to_lowercase().contains("file");
        is_label || found[1].starts_with('.') || found[1].ends_with("rc") || pattern!(USUAL_SUFFIX).is_match(&found[1])
    };
    let named = pattern!(r"(?:^|[ `'\x22(])(", FILE_NAME, r")(?:[ `'\x22):,]|\.?$)");
    let in_lead = || named.captures_iter(&block.lead).filter(is_file).last();
    Some(in_comment.or_else(in_lead)?.get(1)?.as_str().trim_start_matches("./"))
}

impl Inputs {
    pub fn add(&mut self, path: &str, text: &str, codebase: &Codebase) {
        if is_allowed(path, codebase) && !self.has(path) && self.files.len() < MAX_FILES {
            self.files.push(TextFile {
                path: path.into(),
                text: if text.is_empty() { String::new() } else { format!("{text}\n") },
            });
        }
    }

    fn has(&self, path: &str) -> bool {
        self.files.iter().any(|file| file.path == path)
    }

    /// Whether the file that the script in block `user` reads is in the project, or could be added from the report.
    pub fn give(&mut self, path: &str, user: usize, blocks: &[Classified], codebase: &Codebase) -> bool {
        let path = path.trim_start_matches("./");
        let mut found = Self { blocks: vec![user], ..Self::default() };
        found.add_shown(blocks, codebase);
        if !found.has(path) && !codebase.has(path) {
            found.find(path, user, blocks, codebase);
        }
        self.blocks.extend(&found.blocks[1..]);
        if !self.has(path) {
            self.files.extend(found.files.into_iter().find(|file| file.path == path));
        }
        self.has(path) || codebase.has(path)
    }

    /// Finds a file's text: in the block that bears its name, or else in the nearest that could be it.
    fn find(&mut self, path: &str, user: usize, blocks: &[Classified], codebase: &Codebase) {
        let extension = path.rsplit('.').next().unwrap_or_default();
        let is_free = |at: &usize| {
            !self.blocks.contains(at) && !matches!(blocks[*at].content, Content::Shell(_) | Content::Session { .. })
        };
        let fits = |at: &usize| {
            let Classified { block, cue, .. } = &blocks[*at];
            let same_language = language_of_tag(&block.tag)
                .is_some_and(|language| language_of_tag(extension).is_some_and(|own| own.id() == language.id()));
            let is_typed = same_language
                || block.tag.get(..1).is_some_and(|first| extension.starts_with(first))
                    && language_of_tag(extension).is_none();
            let is_result =
                matches!(cue, Cue::Wanted | Cue::Environment | Cue::Fine) || (is_output(*cue) && *at >= user);
            name_of(&blocks[*at]).is_none()
                && !is_result
                && (is_typed || (block.tag.is_empty() && (*cue == Cue::Input || *at < user)))
                && super::errors::trace_start(&block.text).is_none()
        };
        let named = (0..blocks.len()).filter(is_free).find(|&at| name_of(&blocks[at]) == Some(path));
        let nearest_first = || (0..user).rev().chain(user..blocks.len()).filter(is_free).filter(fits);
        let labelled = || nearest_first().find(|&at| blocks[at].cue == Cue::Input);
        let unlabelled = || nearest_first().find(|&at| !is_output(blocks[at].cue));
        match named.or_else(labelled).or_else(unlabelled).or_else(|| nearest_first().next()) {
            Some(at) if is_allowed(path, codebase) => {
                self.add(path, &blocks[at].block.raw, codebase);
                self.blocks.push(at);
            }
            _ => self.missing.push(path.into()),
        }
    }

    /// Files shown with `cat` before anything could have changed them.
    fn add_shown(&mut self, blocks: &[Classified], codebase: &Codebase) {
        for classified in blocks {
            let Content::Shell(commands) = &classified.content else { continue };
            for command in commands.iter().take_while(|command| {
                !shell::runs_project(&command.input, codebase) || shell::is_preparation(&command.input)
            }) {
                if let Some(path) = shown_file(command) {
                    self.add(path, &command.output, codebase);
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

pub fn of_commands(lines: &[String], user: usize, blocks: &[Classified], codebase: &Codebase) -> Inputs {
    let mut inputs = Inputs::default();
    inputs.add_shown(blocks, codebase);
    let mut made: Vec<String> = Vec::new();
    let is_file =
        |path: &str| pattern!(USUAL_SUFFIX).is_match(path) || blocks.iter().any(|block| name_of(block) == Some(path));
    for line in lines {
        let words = shell::words(&line.replace('>', " > "));
        for (at, word) in words.iter().enumerate() {
            let path =
                word.rsplit('=').next().unwrap_or(word).split("::").next().unwrap_or(word).trim_start_matches("./");
            let is_made =
                at > 0 && matches!(words[at - 1].as_str(), ">" | "-o" | "--output" | "--out" | "tee" | "touch");
            if !pattern!("^/?", FILE_NAME, "$").is_match(path) || codebase.has(path) || codebase.is_named(path) {
            } else if is_made || word.starts_with("--out") {
                made.push(path.into());
            } else if !inputs.has(path)
                && !made.iter().any(|known| known == path)
                && inputs.missing.len() < MAX_FILES
                && is_file(path)
            {
                inputs.find(path, user, blocks, codebase);
            }
        }
    }
    let mut empty = Vec::new();
    // A tool finds its settings, and the files of a folder, with no word of them in the command.
    for (at, classified) in blocks.iter().enumerate() {
        let is_settings = name_of(classified).is_some_and(|path| pattern!(r"^\.|\.(?:toml|ini|cfg)$").is_match(path));
        let is_given = (is_settings && classified.cue != Cue::Wanted)
            || classified.cue == Cue::Input
            || (classified.cue == Cue::None && at < user);
        let is_file = matches!(classified.content, Content::Text | Content::Script { .. });
        if let Content::Text = classified.content {
            listed_files(&classified.block.text)
                .iter()
                .take_while(|_| at <= user)
                .for_each(|path| empty.push(path.clone()));
        }
        if let Some(path) = name_of(classified).filter(|path| is_given && is_file && !inputs.has(path)) {
            inputs.add(path, &classified.block.raw, codebase);
            inputs.blocks.push(at);
        }
    }
    for path in empty {
        inputs.add(&path, "", codebase);
        inputs.missing.retain(|missing| *missing != path);
    }
    inputs
}

fn is_output(cue: Cue) -> bool {
    matches!(cue, Cue::Told | Cue::Heard | Cue::Wrong)
}

/// The files in a drawing of a folder, as `tree` makes it.
fn listed_files(text: &str) -> Vec<String> {
    let entry = pattern!(r"^([ |│\u{a0}]*)(?:[|`+]--|[├└]──) (\S+?)/?$");
    let root = text
        .lines()
        .next()
        .map(|line| line.trim_end_matches('/'))
        .filter(|line| pattern!(r"^\w[\w-]*$").is_match(line));
    let entries: Vec<(usize, &str)> = text
        .lines()
        .filter_map(|line| entry.captures(line))
        .filter_map(|found| Some((found[1].chars().count(), found.get(2)?.as_str())))
        .collect();
    let (mut above, mut files) = (Vec::<(usize, &str)>::new(), Vec::new());
    for (at, &(depth, name)) in entries.iter().enumerate().take(MAX_FILES) {
        above.retain(|(outer, _)| *outer < depth);
        above.push((depth, name));
        if entries.get(at + 1).is_none_or(|(next, _)| *next <= depth) {
            files.push(root.into_iter().chain(above.iter().map(|(_, name)| *name)).collect::<Vec<_>>().join("/"));
        }
    }
    files
}

/// A snippet may as well write the file that it names, so one that is not given is not missed.
pub fn of_snippet(code: &str, user: usize, blocks: &[Classified], codebase: &Codebase) -> Inputs {
    let mut inputs = Inputs { blocks: vec![user], ..Inputs::default() };
    inputs.add_shown(blocks, codebase);
    inputs.files.retain(|file| code.contains(&file.path));
    let quoted = pattern!(r#"["'](?:\./)?("#, FILE_NAME, r#")["']"#).captures_iter(code).take(MAX_FILES);
    for path in quoted.filter_map(|found| found.get(1)).map(|path| path.as_str()) {
        let is_named = || blocks.iter().any(|block| name_of(block) == Some(path));
        let is_source = language_of_tag(path.rsplit('.').next().unwrap_or_default()).is_some();
        let is_data = !is_source && pattern!(USUAL_SUFFIX).is_match(path);
        if !inputs.has(path) && !codebase.has(path) && (is_data || is_named()) {
            inputs.find(path, user, blocks, codebase);
        }
    }
    inputs.missing.clear();
    inputs.blocks.retain(|&at| at != user);
    inputs
}
