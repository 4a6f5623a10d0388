//! Tells a project's own source, which a fix may change, from the files that only exercise it.
//!
//! In doubt a file is not the project's own: freezing too much rejects a good fix and says why, while freezing too
//! little could accept a bad one.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::language::{self, Files, LANGUAGES, Project, any_has, any_of, of_all};

const SOURCE_FOLDERS: [&str; 10] = ["src", "lib", "bin", "cmd", "internal", "pkg", "app", "source", "include", "dist"];
const TEST_FOLDERS: [&str; 9] =
    ["tests", "test", "__tests__", "__mocks__", "__snapshots__", "spec", "testdata", "fixtures", "e2e"];
const EXAMPLE_FOLDERS: [&str; 3] = ["examples", "example", "benches"];
const REPRODUCER_WORDS: [&str; 6] = ["repro", "repros", "reproduce", "reproducer", "reproduction", "mre"];
const ENTRY_POINTS: [&str; 7] = ["main", "__main__", "cli", "app", "index", "server", "manage"];
/// Besides those of the languages that are built in.
const CODE_ENDINGS: [&str; 1] = ["sh"];
const PROSE_ENDINGS: [&str; 4] = ["md", "rst", "txt", "adoc"];
/// How many files are read to learn what the project imports.
const MAX_IMPORTERS: usize = 2000;

static BUILD_FILE: LazyLock<Regex> = LazyLock::new(|| {
    let others = any_of(|one| one.build_files);
    pattern(&format!(r"^(?:(?:GNU)?[Mm]akefile|CMakeLists\.txt|.*[.-]lock(?:\.\w+)?|{others})$"))
});
static TEST_FILE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^(?:.*_test\.\w+|.*\.(?:test|spec)\.\w+|{})$", any_of(|one| one.test_files))));

pub struct Roles<'a> {
    pub(super) files: &'a dyn Files,
    projects: Vec<Project>,
    imported: OnceCell<BTreeSet<String>>,
}

impl<'a> Roles<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Self { files, projects: language::detect(files), imported: OnceCell::new() }
    }

    pub fn is_own(&self, path: &str) -> bool {
        let (folder, name) = split(path);
        if self.is_scaffolding(path) {
            return false;
        }
        let is_entry_point = |name: &str| self.is_entry_point(name);
        let by_its_language =
            || LANGUAGES.iter().find_map(|language| language.is_own_source(self.files, path, &is_entry_point));
        any_has(|one| one.manifests, name)
            || BUILD_FILE.is_match(name)
            || self.is_in_package(folder)
            || by_its_language().unwrap_or_else(|| self.is_code(path) && self.is_own_script(path))
    }

    /// Whether it is a test, serves tests, or tells a runner what to do with them.
    pub fn is_test(&self, path: &str) -> bool {
        let (folder, name) = split(path);
        // A package may ship a `test` or `fixtures` module for its users.
        let holds_tests = |at: &str| {
            let (parent, name) = split(at);
            let is_shipped = !name.contains("tests") && self.is_marked_package(parent);
            TEST_FOLDERS.contains(&name) && !is_shipped
        };
        TEST_FILE.is_match(name) || ancestors(folder).any(holds_tests)
    }

    /// Whether it lies where tools look for their settings, and none of the project's code names it.
    pub fn is_setting(&self, path: &str) -> bool {
        let (folder, name) = split(path);
        let is_prose = PROSE_ENDINGS.contains(&ending(name)) || !name.contains(char::is_lowercase);
        let is_at_top = folder.is_empty() || of_all(|one| one.manifests).any(|one| self.files.has(&join(folder, one)));
        let is_hidden = path.split('/').any(|part| part.starts_with('.')) && !path.starts_with(".git");
        let code = self.files.paths().iter().filter(|other| is_code_ending(ending(split(other).1)));
        let mut texts = code.filter(|other| *other != path && !self.is_scaffolding(other)).take(MAX_IMPORTERS);
        !is_prose
            && !name.starts_with(".git")
            && (is_at_top || is_hidden || name.contains("config"))
            && !self.is_own(path)
            && !texts.any(|other| self.files.read(other).is_some_and(|text| text.contains(name)))
    }

    /// Tests, examples and reproducers.
    pub fn is_scaffolding(&self, path: &str) -> bool {
        let says_so = |part: &str| {
            let mut words = part.split(|letter: char| !letter.is_ascii_alphabetic());
            (EXAMPLE_FOLDERS.contains(&part) && language::is_product(path) != Some(true))
                || words.any(|word| REPRODUCER_WORDS.contains(&&*word.to_lowercase()))
        };
        let is_project = |part: &str| self.projects.iter().any(|project| is_named(project, stem(part)));
        self.is_test(path) || path.split('/').any(|part| says_so(part) && !is_project(part))
    }

    fn is_marked_package(&self, folder: &str) -> bool {
        of_all(|one| one.package_markers).any(|marker| self.files.has(&join(folder, marker)))
    }

    fn is_in_package(&self, folder: &str) -> bool {
        let is_package = |name: &str| self.projects.iter().flat_map(|project| &project.packages).any(|own| own == name);
        is_package(folder.split('/').next().unwrap_or_default())
            || ancestors(folder).any(|at| SOURCE_FOLDERS.contains(&split(at).1) || self.is_marked_package(at))
    }

    pub fn is_code(&self, path: &str) -> bool {
        match ending(split(path).1) {
            "" => self.files.read(path).is_some_and(|text| text.starts_with("#!")),
            ending => is_code_ending(ending),
        }
    }

    /// For code outside the source folders.
    fn is_own_script(&self, path: &str) -> bool {
        let name = stem(split(path).1);
        let is_other_source = |other: &String| {
            let name = split(other).1;
            other != path
                && is_code_ending(ending(name))
                && !any_has(|one| one.manifests, name)
                && !self.is_scaffolding(other)
        };
        self.is_entry_point(name)
            || self.is_declared(path)
            || !self.files.paths().iter().any(is_other_source)
            || self.imported().contains(name)
    }

    fn is_entry_point(&self, name: &str) -> bool {
        ENTRY_POINTS.contains(&name) || self.projects.iter().any(|project| is_named(project, name))
    }

    /// Whether a manifest ships it.
    fn is_declared(&self, path: &str) -> bool {
        let module = LANGUAGES.iter().find_map(|language| language.module_name(path));
        let mut marks = vec![format!("\"{path}\""), format!("'{path}'"), format!("\"./{path}\"")];
        marks.extend(module.iter().flat_map(|name| [format!("\"{name}\""), format!("'{name}'"), format!("{name}:")]));
        let mut manifests = of_all(|one| one.manifests).filter_map(|name| self.files.read(name));
        manifests.any(|text| marks.iter().any(|mark| text.contains(mark)))
    }

    /// The names of the modules that the project's files import.
    fn imported(&self) -> &BTreeSet<String> {
        self.imported.get_or_init(|| {
            let importers = self.files.paths().iter().filter(|path| is_code_ending(ending(split(path).1)));
            let texts = importers.take(MAX_IMPORTERS).filter_map(|path| self.files.read(path));
            texts.flat_map(|text| imports(&text)).map(|module| stem(split(&module).1).to_owned()).collect()
        })
    }
}

/// The modules that code in any language imports, as paths that may lack their ending.
pub(super) fn imports(code: &str) -> Vec<String> {
    LANGUAGES.iter().flat_map(|language| language.imports(code)).collect()
}

fn is_code_ending(ending: &str) -> bool {
    CODE_ENDINGS.contains(&ending) || any_has(|one| one.endings, ending)
}

fn is_named(project: &Project, name: &str) -> bool {
    let same = |own: &String| split(own).1.replace('-', "_").eq_ignore_ascii_case(&name.replace('-', "_"));
    project.name.iter().any(same)
}

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// A path's folder and name.
pub(super) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub(super) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

/// The folder and those above it, without the root.
fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |at| Some(split(at).0)).take_while(|at| !at.is_empty())
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

fn ending(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, ending)| ending)
}
