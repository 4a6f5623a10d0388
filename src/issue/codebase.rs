//! What the reader needs to know of the project, to tell its reproducer from other code.

use std::cell::OnceCell;
use std::collections::HashSet;

use aho_corasick::AhoCorasick;

use super::Linked;
use super::text::{identifiers, is_same_name};
use crate::config::{Serve, SnippetRunner};
use crate::language::{self, Files, Language, LanguageId, Project, TableTest, TextFile};
use crate::verdict::Frame;

/// Of a large project, only this much source is indexed.
const MAX_INDEXED_BYTES: usize = 32 << 20;

const MAX_QUOTED_LINES: usize = 30;

pub struct Codebase<'a> {
    files: Option<&'a dyn Files>,
    projects: &'a [Project],
    names: Vec<String>,
    linked: &'a [Linked],
    index: OnceCell<Index>,
}

#[derive(Default)]
struct Index {
    /// Modules, and the names that they define at their top level.
    defined: HashSet<String>,
    sources: Vec<String>,
}

impl<'a> Codebase<'a> {
    pub fn new(files: &'a dyn Files, projects: &'a [Project]) -> Self {
        let names = projects.iter().flat_map(|one| one.name.iter().chain(&one.packages).chain(&one.commands));
        Self { files: Some(files), projects, names: names.cloned().collect(), linked: &[], index: OnceCell::new() }
    }

    pub fn unknown() -> Self {
        Self { files: None, projects: &[], names: Vec::new(), linked: &[], index: OnceCell::new() }
    }

    pub fn with_linked(self, linked: &'a [Linked]) -> Self {
        Self { linked, ..self }
    }

    pub fn has_linked_files(&self) -> bool {
        self.linked.iter().any(|one| !one.files.is_empty())
    }

    /// The reporter's own file for this path, byte for byte, if they attached one of its name.
    pub fn attached(&self, path: &str) -> Option<TextFile> {
        let files = || self.linked.iter().flat_map(|one| &one.files);
        let is_namesake = |file: &&TextFile| file.name().rsplit('/').next() == path.rsplit('/').next();
        let file = files().find(|file| file.name() == path).or_else(|| files().find(is_namesake))?;
        Some(TextFile { path: format!("{path}{}", &file.path[file.name().len()..]), text: file.text.clone() })
    }

    pub fn is_known(&self) -> bool {
        !self.projects.is_empty()
    }

    pub fn commands(&self) -> impl Iterator<Item = &str> {
        self.projects.iter().flat_map(|project| &project.commands).map(String::as_str)
    }

    /// A test runner is tested with itself, and the tests in a report on it are its input.
    pub fn test_command(&self) -> Option<&str> {
        let runs = |project: &Project, command: &str| {
            project.tests.iter().any(|line| identifiers(line).any(|word| word == command))
        };
        self.commands().find(|command| self.projects.iter().any(|project| runs(project, command)))
    }

    pub fn serve(&self) -> Option<&Serve> {
        self.projects.iter().find_map(|project| project.serve.as_ref())
    }

    /// How the configuration runs a language that is not built in.
    pub fn runner(&self) -> Option<(&'static dyn Language, &SnippetRunner)> {
        self.projects.iter().find_map(|project| Some((project.language.get(), project.runner.as_ref()?)))
    }

    pub fn files(&self) -> Option<&dyn Files> {
        self.files
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The project's languages, or all when there is no project.
    pub fn languages(&self) -> impl Iterator<Item = &'static dyn Language> {
        let all = language::LANGUAGES.iter().copied().filter(|_| !self.is_known());
        self.own_languages().chain(all)
    }

    pub fn own_languages(&self) -> impl Iterator<Item = &'static dyn Language> {
        self.projects.iter().map(|project| project.language.get())
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.is_some_and(|files| files.has(path.trim_start_matches("./")))
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.names.iter().any(|own| is_same_name(own, name) || is_same_name(short_name(own), name))
    }

    pub fn locate(&self, frames: &mut [Frame]) {
        if let Some(files) = self.files {
            language::locate_reported(frames, files, &self.names);
        }
    }

    pub fn is_named_in(&self, code: &str) -> bool {
        self.names.iter().any(|name| name.contains(['-', '.', '/']) && code.contains(name.as_str()))
            || identifiers(code).any(|word| self.is_named(word))
    }

    /// Whether code calls into the project through its name, as `shop.total(1)` does.
    pub fn is_called_in(&self, code: &str) -> bool {
        pattern!(r"(?:^|[^\w.])(\w+)(?:\.|::)[\w.:]+\(").captures_iter(code).any(|call| self.is_named(&call[1]))
    }

    /// Whether a name that code reads, or a path that it loads, is the project's.
    pub fn owns(&self, name: &str) -> bool {
        !self.is_known() || name.starts_with('.') || self.is_named_in(name) || self.defines(name)
    }

    pub fn defines(&self, name: &str) -> bool {
        self.index().defined.contains(name)
    }

    /// Whether code is a quotation from the project's source.
    pub fn holds(&self, code: &str) -> bool {
        let lines: Vec<&str> = code.lines().map(str::trim).filter(|line| is_telling(line)).collect();
        let Some(finder) = AhoCorasick::new(lines.iter().take(MAX_QUOTED_LINES)).ok().filter(|_| !lines.is_empty())
        else {
            return false;
        };
        let mut quoted = HashSet::new();
        for text in &self.index().sources {
            let is_code = |found: &aho_corasick::Match| {
                let before = &text[..found.start()];
                let is_whole = before.trim_end_matches([' ', '\t']).ends_with('\n')
                    && text[found.end()..].starts_with(['\n', '\r']);
                is_whole && before.matches(r#"""""#).count().is_multiple_of(2)
            };
            quoted.extend(finder.find_iter(text).take(MAX_QUOTED_LINES).filter(is_code).map(|found| found.pattern()));
        }
        quoted.len() * 3 >= lines.len().min(MAX_QUOTED_LINES) * 2
    }

    /// The project's table tests that these rows fit, and their language.
    pub fn table_tests(&self, rows: &str) -> Option<(&'static dyn Language, Vec<TableTest>)> {
        let fitting = |one: &'static dyn Language| Some((one, language::fitting_tables(self.files?, one.id(), rows)));
        self.languages().filter_map(fitting).find(|(_, tests)| !tests.is_empty())
    }

    /// The text of each of its source files, but for tests, examples and documents.
    pub fn sources(&self) -> &[String] {
        &self.index().sources
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| self.files.map(|files| index_of(files, self.projects)).unwrap_or_default())
    }
}

/// The last part of a module's path or a scoped package's name, without a major version.
pub fn short_name(name: &str) -> &str {
    let is_major_version = |part: &str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    name.rsplit('/').find(|part| !is_major_version(part)).unwrap_or(name)
}

fn is_telling(line: &str) -> bool {
    line.len() >= 16 && !["#", "/", "import ", "from ", "use "].iter().any(|start| line.starts_with(start))
}

/// Whether a file is code, and no test, example or document.
pub fn is_source(path: &str) -> bool {
    language::is_product(path).unwrap_or_else(|| LanguageId::of_path(path).is_some() && !is_aside(path))
}

fn is_aside(path: &str) -> bool {
    let aside = pattern!(
        r"(?:^|/)(?:tests?|docs?|examples?|bench\w*|vendor|node_modules)/|[._]test\.|\.spec\.|test_",
        r"|(?:^|/)tests?\.\w+$"
    );
    aside.is_match(path)
}

fn index_of(files: &dyn Files, projects: &[Project]) -> Index {
    let definition = pattern!(
        r"(?m)^(?:(?:export|default|pub|async|const|abstract) )*(?:def|class|function|fn|func|struct|enum|trait|type|const|var",
        r"|macro_rules!) ([A-Za-z]\w*)|^(?:module\.)?exports\.(\w+)|^([A-Z]\w*|\w\w+) = [A-Z]"
    );
    let (mut index, mut budget) = (Index::default(), MAX_INDEXED_BYTES);
    let configured = |path: &str| {
        let is_its = |runner: &SnippetRunner| path.rsplit('.').next() == Some(&runner.extension);
        projects.iter().find(|project| project.runner.as_ref().is_some_and(is_its)).map(|project| project.language)
    };
    for path in files.paths().iter().filter(|path| is_source(path) || configured(path).is_some() && !is_aside(path)) {
        let Some(text) = files.read(path) else { continue };
        let Some(left) = budget.checked_sub(text.len()) else { break };
        budget = left;
        let module =
            path.split(['/', '.']).next().filter(|top| !["src", "lib", "setup", "index", "main"].contains(top));
        index.defined.extend(module.map(String::from));
        let names = definition.captures_iter(&text).filter_map(|found| found.iter().skip(1).flatten().next());
        index.defined.extend(names.map(|name| name.as_str().to_owned()).filter(|name| name != "main"));
        let own = configured(path)
            .or(LanguageId::of_path(path))
            .filter(|id| projects.iter().any(|project| project.language == *id));
        index.defined.extend(own.iter().flat_map(|id| id.get().definitions(&text)).map(String::from));
        let stem = path.rsplit('/').next().and_then(|name| name.split('.').next());
        index.defined.extend(stem.filter(|_| configured(path).is_some()).map(String::from));
        // A package's face may export a name that is bound in a way that no pattern finds.
        let face = if path.contains("__init__") { text.as_str() } else { "" };
        let exports = pattern!(r"(?m)^from \.\S* import (\([^)]*\)|.*)").captures_iter(face);
        index.defined.extend(
            exports.flat_map(|found| identifiers(found.get(1).map_or("", |names| names.as_str()))).map(String::from),
        );
        index.sources.push(text);
    }
    index
}
