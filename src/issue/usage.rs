//! How a project's command is used, as its own documents, source and settings tell.

use std::collections::BTreeMap;

use super::codebase::{Codebase, short_name};
use crate::config::quote;
use crate::language::Files;

const MAX_DOCUMENTS: usize = 200;
const MAX_LINES: usize = 40;
/// Where a documented command is made to put what it builds.
const BUILT: &str = "built";

pub struct Manual<'a> {
    files: &'a dyn Files,
    codebase: &'a Codebase<'a>,
    /// The words of each line in its documents that runs one of its commands, a beginner's first.
    documented: Vec<Vec<String>>,
    /// The settings files that its source opens, the most often named first.
    pub settings: Vec<String>,
}

/// Settings of the project's own, as a pattern for a reporter's.
pub struct SampleSettings {
    pub path: String,
    pub text: String,
}

impl<'a> Manual<'a> {
    /// `None` for a project with no command.
    pub fn of(codebase: &'a Codebase<'a>) -> Option<Self> {
        let files = codebase.files().filter(|_| codebase.commands().next().is_some())?;
        Some(Self { files, codebase, documented: documented(files, codebase), settings: settings_files(codebase) })
    }

    /// The documented line that starts a new project in the current folder.
    pub fn starter(&self) -> Option<String> {
        let is_here = |words: &&Vec<String>| starts_project(words) && words[2..].iter().all(|word| word == ".");
        self.documented.iter().find(is_here).map(|words| words.join(" "))
    }

    /// Whether that is the first thing that its documents tell a beginner to run.
    pub fn needs_starter(&self) -> bool {
        self.documented.first().is_some_and(|words| starts_project(words))
    }

    /// The documented line that builds a folder of pages, made to build the current one.
    pub fn builder(&self) -> Option<Vec<String>> {
        let is_source = |word: &str| pattern!(r"(?i)^\W*(?:source|src|input)[-_]?(?:dir|folder)\w*\W*$").is_match(word);
        let is_target =
            |word: &str| pattern!(r"(?i)^\W*(?:build|out|dest)\w*[-_]?(?:dir|folder)\w*\W*$").is_match(word);
        let filled = |word: &String| match word {
            _ if is_source(word) => ".".into(),
            _ if is_target(word) => BUILT.into(),
            _ => word.clone(),
        };
        let builds = |words: &&Vec<String>| words.iter().any(|word| is_source(word)) || words[1..] == ["build"];
        let lines = self.documented.iter().filter(builds).map(|words| words.iter().map(filled).collect::<Vec<_>>());
        lines.into_iter().find(|words| words.iter().all(|word| is_plain(word)))
    }

    /// The documented line that gives a file to this command, with `path` in its place.
    pub fn on_file(&self, command: &str, path: &str) -> Option<String> {
        let is_input = |word: &str| pattern!(r"(?i)^\W*(?:file|path|input)\w*\W*$|^[\w/]+\.[a-z]\w*$").is_match(word);
        let line = |words: &Vec<String>| {
            let (last, first) = words.split_last()?;
            (first.first()? == command && is_input(last) && first.iter().all(|word| is_plain(word)))
                .then(|| format!("{} {}", first.join(" "), quote(path)))
        };
        self.documented.iter().filter(|words| !starts_project(words)).find_map(line)
    }

    /// Whether its source holds the word as a string, as it does the name of a setting.
    pub fn knows(&self, word: &str) -> bool {
        let spellings = [word.replace('-', "_"), word.replace('_', "-")];
        let literals: Vec<String> =
            spellings.iter().flat_map(|one| [format!("'{one}'"), format!("\"{one}\"")]).collect();
        self.codebase.sources().iter().any(|text| literals.iter().any(|literal| text.contains(literal)))
    }

    /// The least deep file of this name that is no test's.
    pub fn sample(&self, name: &str) -> Option<SampleSettings> {
        let is_it = |path: &&String| {
            path.rsplit('/').next().unwrap_or_default().trim_start_matches('.') == name.trim_start_matches('.')
                && !path.contains("test")
        };
        let path = self.files.paths().iter().filter(is_it).min_by_key(|path| path.matches('/').count())?;
        Some(SampleSettings { path: path.clone(), text: self.files.read(path)? })
    }

    /// Where the first page lies, seen from the settings, if the project's own pages are any guide.
    pub fn front_page(&self, sample: &SampleSettings) -> Option<String> {
        let folder = sample.path.rfind('/').map_or("", |at| &sample.path[..=at]);
        let is_page = |path: &&str| pattern!(r"\.(?:rst|md|adoc)$").is_match(path);
        let mut pages = self.files.paths().iter().filter_map(|path| path.strip_prefix(folder)).filter(is_page);
        match folder {
            "" => pages.find(|path| pattern!(r"^(?:\w+/)?index\.\w+$").is_match(path)).map(String::from),
            _ => pages
                .find(|path| !path.contains('/'))
                .and_then(|path| Some(format!("index.{}", path.rsplit('.').next()?))),
        }
    }

    /// The modules that lie beside one of this name, as the formats of a builder or the plug-ins of a tool do.
    pub fn modules_beside(&self, module: &str) -> Vec<String> {
        let modules: Vec<(&str, &str)> = self.files.paths().iter().flat_map(|path| places_of(path)).collect();
        let wanted = module.replace('.', "/");
        let is_it = |(folder, name): &&(&str, &str)| format!("/{folder}/{name}").ends_with(&format!("/{wanted}"));
        let folders: Vec<&str> = modules.iter().filter(is_it).map(|(folder, _)| *folder).collect();
        let mut beside: Vec<String> =
            modules.iter().filter(|(folder, _)| folders.contains(folder)).map(|(_, name)| (*name).into()).collect();
        beside.sort();
        beside.dedup();
        beside
    }

    /// Whether the checkout has settings for the project's own command, which would apply to any file within it.
    pub fn is_set_up_for_itself(&self) -> bool {
        let has_section = |text: String| {
            pattern!(r"(?m)^\[(?:tool[.:])?([\w-]+)")
                .captures_iter(&text)
                .any(|found| self.codebase.is_named(&found[1]))
        };
        let at_top = self.files.paths().iter().filter(|path| pattern!(r"^[\w.-]+\.(?:toml|cfg|ini)$").is_match(path));
        self.settings.iter().any(|name| self.files.has(name))
            || at_top.filter_map(|path| self.files.read(path)).any(has_section)
    }
}

fn is_plain(word: &str) -> bool {
    pattern!(r"^[\w./=-]+$").is_match(word)
}

fn starts_project(words: &[String]) -> bool {
    words.get(1).is_some_and(|verb| ["init", "new", "quickstart"].contains(&verb.as_str()))
}

/// A source file is a module of its folder, and its folder one of the folder above.
fn places_of(path: &str) -> impl Iterator<Item = (&str, &str)> {
    let file =
        path.rsplit_once('.').filter(|_| super::codebase::is_source(path)).and_then(|(stem, _)| stem.rsplit_once('/'));
    file.into_iter()
        .chain(file.and_then(|(folder, _)| folder.rsplit_once('/')))
        .filter(|(_, name)| !name.starts_with('_'))
}

fn documented(files: &dyn Files, codebase: &Codebase) -> Vec<Vec<String>> {
    let is_document = |path: &&String| pattern!(r"(?i)^readme|^docs?/.*\.(?:md|rst)$").is_match(path);
    let mut paths: Vec<&String> = files.paths().iter().filter(is_document).collect();
    paths.sort_by_key(|path| !pattern!(r"(?i)^readme|start|tutorial").is_match(path));
    let texts = paths.into_iter().take(MAX_DOCUMENTS).filter_map(|path| files.read(path));
    let lines = |text: String| {
        let found =
            pattern!(r"(?m)^[ \t]*(?:\$ )?([a-z][\w.-]* [^\n`|&;#]*[^\s.,:`|&;#]|[a-z][\w.-]* [\w -]* \.)[ \t\r]*$");
        let words = found.captures_iter(&text).map(|found| found[1].split_whitespace().map(String::from).collect());
        words.filter(|words: &Vec<String>| codebase.commands().any(|own| own == words[0])).collect::<Vec<_>>()
    };
    texts.flat_map(lines).take(MAX_LINES).collect()
}

fn settings_files(codebase: &Codebase) -> Vec<String> {
    let literal = pattern!(r#"["'](\.?[\w-]+rc|[\w.-]+\.(?:toml|ini|cfg|conf|ya?ml|json)|conf(?:ig)?\.\w{2,3})["']"#);
    let is_own = |name: &str| {
        let name = name.to_lowercase();
        pattern!(r"^_?(?:conf|config|settings)\.").is_match(&name)
            || codebase.names().iter().any(|own| name.contains(&short_name(own).to_lowercase()))
    };
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    let found = codebase.sources().iter().flat_map(|text| literal.captures_iter(text));
    for name in found.filter_map(|found| found.get(1)).map(|name| name.as_str()).filter(|name| is_own(name)) {
        *counts.entry(name).or_default() += 1;
    }
    let mut names: Vec<&str> = counts.keys().copied().collect();
    names.sort_by_key(|name| std::cmp::Reverse(counts[name]));
    names.into_iter().map(String::from).collect()
}
