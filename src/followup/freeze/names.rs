//! Finds the files of a checkout that a reproducer names, and those that they name in turn.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::roles::{Roles, imports, join, pattern, split};
use crate::investigate::{Body, Reproducer};
use crate::language::{LANGUAGES, WORKSPACE, any_has, of_all};

const KIT_FOLDER: &str = "repro";
/// Commands within commands, as in `sh -c` or a manifest's script.
const MAX_DEPTH: usize = 4;

static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#""([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`"#));

#[derive(Debug, Default)]
pub struct Named {
    /// Files that belong to the reproducer.
    pub frozen: BTreeSet<String>,
    /// Files of the project's own that a command names. A fix may change them.
    pub own: BTreeSet<String>,
    /// The manifest's scripts that it runs.
    pub scripts: BTreeSet<String>,
    pub runs_tests: bool,
}

struct Search<'a> {
    roles: &'a Roles<'a>,
    named: Named,
    unread: Vec<String>,
    /// The root, and wherever a command changes to.
    places: BTreeSet<String>,
}

impl Named {
    pub fn by(reproducer: &Reproducer, roles: &Roles) -> Self {
        let places = BTreeSet::from([String::new()]);
        let mut search = Search { roles, named: Self::default(), unread: Vec::new(), places };
        match &reproducer.body {
            Body::Shell(steps) => steps.iter().for_each(|step| search.line(&step.line, 0)),
            Body::Snippet(snippet) => snippet.cells.iter().for_each(|cell| search.code(&cell.code, "")),
        }
        reproducer.inputs.iter().for_each(|input| search.text(&input.path, &input.text));
        search.follow();
        if search.named.runs_tests {
            search.tests();
        }
        search.folder(KIT_FOLDER);
        search.follow();
        search.named.frozen.retain(|path| reproducer.inputs.iter().all(|input| input.path != *path));
        search.named
    }
}

impl Search<'_> {
    fn line(&mut self, line: &str, depth: usize) {
        for words in commands(line) {
            let words: Vec<&str> = words.iter().map(String::as_str).collect();
            if let ["cd" | "pushd", folder] = words[..] {
                let reached: Vec<String> = self.places.iter().filter_map(|place| resolve(place, folder)).collect();
                let exists = |folder: &String| self.below(folder).next().is_some();
                let reached: Vec<String> = reached.into_iter().filter(exists).collect();
                self.places.extend(reached);
                continue;
            }
            self.named.runs_tests |= runs_tests(&words);
            for (at, word) in words.iter().enumerate() {
                self.word(word, at.checked_sub(1).map_or("", |before| words[before]));
                if word.contains([' ', '\n', '(']) && depth < MAX_DEPTH {
                    self.line(word, depth + 1);
                    self.code(word, "");
                }
            }
            if words.first() == Some(&"make") {
                self.word("Makefile", "");
            }
            let script = LANGUAGES.iter().find_map(|language| language.named_script(self.roles.files, &words));
            if let Some((name, line)) = script.filter(|_| depth < MAX_DEPTH) {
                self.named.scripts.insert(name);
                self.line(&line, depth + 1);
            }
        }
    }

    fn word(&mut self, word: &str, before: &str) {
        let (before, word) = word.split_once('=').unwrap_or((before, word));
        let word = word.split("::").next().unwrap_or(word).trim_start_matches('@').trim_end_matches("/...");
        let others = LANGUAGES.iter().flat_map(|language| language.spellings(before, word, self.named.runs_tests));
        let spellings: Vec<String> = [word.to_owned()].into_iter().chain(others).collect();
        let places = self.places.clone();
        for path in places.iter().flat_map(|place| spellings.iter().filter_map(|spelling| resolve(place, spelling))) {
            if self.roles.files.has(&path) {
                if !self.file(&path) {
                    self.named.own.insert(path);
                }
            } else if path.contains('*') {
                self.wildcard(&path);
            } else {
                self.folder(&path);
            }
        }
    }

    /// Freezes a file unless it is the project's own, and says whether it did.
    fn file(&mut self, path: &str) -> bool {
        let is_frozen = self.named.frozen.contains(path) || !self.roles.is_own(path);
        if is_frozen && self.named.frozen.insert(path.into()) {
            self.unread.push(path.into());
        }
        is_frozen
    }

    fn folder(&mut self, folder: &str) {
        for path in self.below(folder).cloned().collect::<Vec<_>>() {
            self.file(&path);
        }
    }

    fn below(&self, folder: &str) -> impl Iterator<Item = &String> {
        let (paths, prefix) = (self.roles.files.paths(), format!("{folder}/"));
        paths[paths.partition_point(|path| *path < prefix)..].iter().take_while(move |path| path.starts_with(&prefix))
    }

    fn wildcard(&mut self, glob: &str) {
        let expression = regex::escape(glob).replace(r"\*\*/", "(?:.+/)?").replace(r"\*", "[^/]*");
        // A bare star is as likely to be arithmetic.
        let Some(glob) = Regex::new(&format!("^{expression}$")).ok().filter(|_| glob.contains(['.', '/'])) else {
            return;
        };
        for path in self.roles.files.paths().iter().filter(|path| glob.is_match(path)) {
            self.file(path);
        }
    }

    /// A runner that is given no test finds them all, and reads the shared files above those that it is given.
    fn tests(&mut self) {
        let roles = self.roles;
        let given: Vec<String> = self.named.frozen.iter().filter(|path| roles.is_test(path)).cloned().collect();
        let applies = |path: &str| match split(path) {
            (folder, name) if any_has(|one| one.shared_test_files, name) => {
                given.iter().any(|test| test.starts_with(&join(folder, "")))
            }
            _ => false,
        };
        for path in roles.files.paths().iter().filter(|path| roles.is_test(path) && (given.is_empty() || applies(path)))
        {
            self.file(path);
        }
    }

    fn follow(&mut self) {
        while let Some(path) = self.unread.pop() {
            if let Some(text) = self.roles.files.read(&path) {
                self.text(&path, &text);
            }
        }
    }

    fn text(&mut self, path: &str, text: &str) {
        let first_line = text.lines().next().unwrap_or_default();
        if path.ends_with(".sh") || (first_line.starts_with("#!") && first_line.contains("sh")) {
            self.places.insert(split(path).0.into());
            let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
            lines.for_each(|line| self.line(line, 1));
        } else if self.roles.is_code(path) {
            self.code(text, split(path).0);
        }
    }

    /// The files in the strings of code that lies in `folder`, and the helpers that it imports.
    fn code(&mut self, code: &str, folder: &str) {
        let roles = self.roles;
        let from_here = |name: &str| [resolve("", name), resolve(folder, name)].into_iter().flatten();
        let strings = QUOTED.captures_iter(code).filter_map(|found| found.iter().skip(1).flatten().next());
        for string in strings.map(|string| string.as_str()) {
            for path in from_here(string) {
                if roles.files.has(&path) {
                    self.file(&path);
                } else if string.contains('/') && roles.is_scaffolding(&format!("{path}/")) {
                    self.folder(&path);
                }
            }
        }
        for module in imports(code).iter().flat_map(|module| from_here(module)) {
            let endings = [""].into_iter().chain(of_all(|one| one.module_endings));
            for path in endings
                .map(|ending| format!("{module}{ending}"))
                .filter(|path| roles.files.has(path) && roles.is_scaffolding(path))
            {
                self.file(&path);
            }
        }
    }
}

/// The words of each simple command in a shell line.
pub(super) fn commands(line: &str) -> Vec<Vec<String>> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;&|()<>`"'\\])+|[;&|()`\n]"#));
    let tokens: Vec<&str> = TOKEN.find_iter(line).map(|token| token.as_str()).collect();
    let unquoted = |token: &&str| shlex::split(token).unwrap_or_default();
    let commands = tokens.split(|token| token.len() == 1 && ";&|()`\n".contains(token));
    commands.map(|command| command.iter().flat_map(unquoted).collect()).collect()
}

fn runs_tests(words: &[&str]) -> bool {
    let is_tool = |word: &str| word == "make" || any_has(|one| one.test_tools, word);
    let is_runner = |name: &str| any_has(|one| one.test_runners, name) || any_has(|one| one.other_test_runners, name);
    let from_tool = words.iter().skip_while(|word| !is_tool(word));
    words.iter().any(|word| is_runner(split(word).1))
        || from_tool.take_while(|word| **word != "--").any(|word| ["test", "--test"].contains(word))
}

/// The path from the root of what `name` means in `folder`, unless that is the root itself or lies outside it.
fn resolve(folder: &str, name: &str) -> Option<String> {
    let in_workspace = [WORKSPACE, "$PWD"].iter().find_map(|root| name.strip_prefix(root)?.strip_prefix('/'));
    let path = match in_workspace {
        Some(rest) => rest.into(),
        None if name.starts_with('/') || name.is_empty() => return None,
        None => join(folder, name),
    };
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    (!parts.is_empty()).then(|| parts.join("/"))
}
