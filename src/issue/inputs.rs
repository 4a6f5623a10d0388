//! Files that a reproducer reads, and the blocks that hold their text.

use super::blocks::{Classified, Content, language_of_tag};
use super::codebase::{Codebase, is_source};
use super::cues::Cue;
use super::files::{self, FILE_NAME, MAX_FILES, has_usual_suffix, name_of};
use super::transcript::Exchange;
use super::{Page, shell};
use crate::language::{REPRODUCER_DIR, TextFile};

#[derive(Debug, Default, Clone)]
pub struct Inputs {
    pub files: Vec<TextFile>,
    /// The indexes of the blocks that were taken for them.
    pub blocks: Vec<usize>,
    /// Files that are read and given nowhere.
    pub missing: Vec<String>,
    /// What was added to the reporter's files, in words.
    pub repairs: Vec<String>,
}

/// A path is a stranger's text. It stays in the workspace, and never replaces the project's code or manifest.
fn is_allowed(path: &str, codebase: &Codebase) -> bool {
    let stem = path.split(['/', '.']).next().unwrap_or_default();
    let is_settings = pattern!(r"^\.|^[\w.-]+(?:\.(?:toml|cfg|ini|ya?ml)|rc)$").is_match(path);
    let is_documentation = matches!(stem, "doc" | "docs");
    pattern!("^", FILE_NAME, "$").is_match(path)
        && path.len() <= 200
        && !path.split('/').any(|part| matches!(part, "." | ".." | ".git" | "node_modules") || part.starts_with('-'))
        && stem != REPRODUCER_DIR
        && !(codebase.is_named(stem) && (path.contains('/') || is_source(path)))
        && !matches!(path, "Cargo.toml" | "package.json")
        && (is_settings || is_documentation || !codebase.has(path))
}

impl Inputs {
    pub fn add(&mut self, path: &str, text: &str, codebase: &Codebase) {
        let text = if text.is_empty() { String::new() } else { format!("{text}\n") };
        self.add_file(TextFile { path: path.into(), text }, codebase);
    }

    fn add_file(&mut self, file: TextFile, codebase: &Codebase) {
        if is_allowed(&file.path, codebase) && !self.has(&file.path) && self.files.len() < MAX_FILES {
            self.files.push(codebase.attached(&file.path).unwrap_or(file));
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.iter().any(|file| file.name() == path)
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
            self.files.extend(found.files.into_iter().find(|file| file.name() == path));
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
                && files::in_drawing(&block.text).is_empty()
                && (is_typed || (block.tag.is_empty() && (*cue == Cue::Input || *at < user)))
                && super::errors::trace_start(&block.text).is_none()
        };
        let named = |at: usize| Some((at, files::in_block(&blocks[at]).into_iter().find(|file| file.path == path)?));
        let is_text = |at: &usize| !matches!(blocks[*at].content, Content::Shell(_) | Content::Session { .. });
        if let Some((at, file)) =
            (0..blocks.len()).filter(is_text).find_map(named).filter(|_| is_allowed(path, codebase))
        {
            self.add_file(file, codebase);
            return self.blocks.push(at);
        }
        if codebase.attached(path).is_some() && is_allowed(path, codebase) {
            return self.add(path, "", codebase);
        }
        let nearest_first = || (0..user).rev().chain(user..blocks.len()).filter(is_free).filter(fits);
        let labelled = || nearest_first().find(|&at| blocks[at].cue == Cue::Input);
        let unlabelled = || nearest_first().find(|&at| !is_output(blocks[at].cue));
        match labelled().or_else(unlabelled).or_else(|| nearest_first().next()) {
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

/// `given` are the files that are settled already. `user` is the index of the block that holds the lines.
pub fn of_commands(page: &Page, lines: &[String], user: usize, given: Inputs) -> Inputs {
    let (Page { blocks, codebase, .. }, mut inputs) = (*page, given);
    inputs.add_shown(blocks, codebase);
    let told = files::in_sentences(page.document);
    let drawings = blocks.iter().take(user + 1).filter(|one| matches!(one.content, Content::Text));
    let drawn: Vec<String> = drawings.flat_map(|one| files::in_drawing(&one.block.text)).collect();
    for (at, one) in blocks.iter().enumerate().filter(|(_, one)| name_of(one).is_none()) {
        if let Some(path) = files::continued(page.document, one.block) {
            inputs.add(path, &one.block.raw, codebase);
            inputs.blocks.extend(inputs.has(path).then_some(at));
        }
    }
    let mut made: Vec<String> = Vec::new();
    let is_file = |path: &str| {
        has_usual_suffix(path)
            || codebase.attached(path).is_some()
            || blocks.iter().any(|block| name_of(block) == Some(path))
    };
    for line in lines {
        let words = shell::words(&line.replace('>', " > "));
        for (at, word) in words.iter().enumerate() {
            let path =
                word.rsplit('=').next().unwrap_or(word).split("::").next().unwrap_or(word).trim_start_matches("./");
            let program = words[..at].rsplit(|word| word == "&&" || word == "|").next().and_then(<[String]>::first);
            let is_made = program.is_some_and(|program| ["mkdir", "touch", "tee"].contains(&program.as_str()))
                || (at > 0 && matches!(words[at - 1].as_str(), ">" | "-o" | "--output" | "--out"))
                || (at > 1 && ["mv", "cp"].contains(&words[at - 2].as_str()))
                || (at > 0 && words[at - 1] == "cd");
            if !pattern!("^/?", FILE_NAME, "$").is_match(path) || codebase.has(path) || codebase.is_named(path) {
            } else if is_made || word.starts_with("--out") {
                made.push(path.into());
            } else if !inputs.has(path)
                && !made.iter().chain(told.iter().map(|file| &file.path)).any(|known| known == path)
                && inputs.missing.len() < MAX_FILES
                && is_file(path)
            {
                inputs.find(path, user, blocks, codebase);
            }
        }
    }
    // A tool finds its settings, and the files of a folder, with no word of them in the command.
    for (at, classified) in blocks.iter().enumerate() {
        let is_settings = name_of(classified).is_some_and(|path| pattern!(r"^\.|\.(?:toml|ini|cfg)$").is_match(path));
        let is_code = matches!(classified.content, Content::Script { .. });
        let is_given = (is_settings && classified.cue != Cue::Wanted)
            || classified.cue == Cue::Input
            || (classified.cue == Cue::None && (at < user || is_code));
        let is_file =
            is_code || matches!(classified.content, Content::Text) || classified.block.raw.contains("/dev/null");
        for file in files::in_block(classified).into_iter().filter(|_| is_given && is_file) {
            let count = inputs.files.len();
            inputs.add_file(file, codebase);
            inputs.blocks.extend((inputs.files.len() > count).then_some(at));
        }
    }
    for file in told {
        match inputs.files.iter_mut().find(|known| known.path == file.path) {
            Some(known) if !known.text.contains(&file.text) => known.text.extend(["\n", &file.text]),
            _ => inputs.add_file(file, codebase),
        }
    }
    for path in drawn {
        inputs.add(&path, "", codebase);
        inputs.missing.retain(|missing| *missing != path);
    }
    inputs
}

pub fn is_output(cue: Cue) -> bool {
    matches!(cue, Cue::Told | Cue::Heard | Cue::Wrong)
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
        let is_data = !is_source && has_usual_suffix(path);
        if !inputs.has(path) && !codebase.has(path) && (is_data || is_named() || codebase.attached(path).is_some()) {
            inputs.find(path, user, blocks, codebase);
        }
    }
    inputs.missing.clear();
    inputs.blocks.retain(|&at| at != user);
    inputs
}
