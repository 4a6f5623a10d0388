//! What the reader needs to know of the project, to tell its reproducer from other code.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::code;
use super::text::{identifiers, is_same_name};
use crate::language::{self, Files, Project, TableTest};
use crate::verdict::Frame;

/// Of a large project, only this much source is indexed.
const MAX_INDEXED_BYTES: usize = 8 << 20;

pub struct Checkout<'a> {
    files: Option<&'a dyn Files>,
    projects: &'a [Project],
    names: Vec<String>,
    index: OnceCell<Index>,
}

#[derive(Default)]
struct Index {
    /// Modules, and the names that they define at their top level.
    defined: HashSet<String>,
    lines: HashSet<String>,
}

impl<'a> Checkout<'a> {
    pub fn new(files: &'a dyn Files, projects: &'a [Project]) -> Self {
        let names = projects.iter().flat_map(|one| one.name.iter().chain(&one.packages).chain(&one.commands));
        Self { files: Some(files), projects, names: names.cloned().collect(), index: OnceCell::new() }
    }

    pub fn unknown() -> Self {
        Self { files: None, projects: &[], names: Vec::new(), index: OnceCell::new() }
    }

    pub fn is_known(&self) -> bool {
        !self.projects.is_empty()
    }

    /// A project with commands may take code as its input, as a formatter does.
    pub fn may_read(&self, code: &str) -> bool {
        self.projects.iter().any(|project| !project.commands.is_empty()) && !self.is_named_in(code)
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn languages(&self) -> impl Iterator<Item = &str> {
        self.projects.iter().map(|project| project.language.name())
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

    /// Code that never touches the project can show neither the bug nor its absence.
    pub fn is_used_by(&self, code: &str) -> bool {
        if !self.is_known() || self.is_named_in(code) {
            return true;
        }
        let own = code::defined_names(code);
        identifiers(code).any(|name| !own.contains(name) && self.index().defined.contains(name))
    }

    /// Whether code is a quotation from the project's source.
    pub fn holds(&self, code: &str) -> bool {
        let lines: Vec<&str> = code.lines().map(str::trim).filter(|line| is_telling(line)).collect();
        let quoted = lines.iter().filter(|line| self.index().lines.contains(**line)).count();
        quoted > 0 && quoted * 3 >= lines.len() * 2
    }

    /// The project's table tests that these rows fit, and their language.
    pub fn table_tests(&self, rows: &str) -> Option<(&str, Vec<TableTest>)> {
        let fitting = |id| Some((id, language::fitting_tables(self.files?, language::LanguageId::named(id)?, rows)));
        self.languages().filter_map(fitting).find(|(_, tests)| !tests.is_empty())
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| self.files.map(index_of).unwrap_or_default())
    }
}

/// The last part of a module's path or a scoped package's name, without a major version.
pub fn short_name(name: &str) -> &str {
    let is_major_version = |part: &str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    name.rsplit('/').find(|part| !is_major_version(part)).unwrap_or(name)
}

fn is_telling(line: &str) -> bool {
    line.len() >= 16 && !code::is_import(line) && !line.starts_with(['#', '/'])
}

fn index_of(files: &dyn Files) -> Index {
    let aside = pattern!(
        r"(?:^|/)(?:tests?|docs?|examples?|bench\w*|vendor|node_modules)/|[._]test\.|\.spec\.|test_",
        r"|(?:^|/)tests?\.\w+$"
    );
    let is_source = |path: &&String| pattern!(r"\.(?:py|[cm]?[jt]sx?|rs|go)$").is_match(path) && !aside.is_match(path);
    let definition = pattern!(
        r"^(?:(?:export|default|pub|async|const|abstract) )*(?:def|class|function|fn|func|struct|enum|trait|type|const|var",
        r"|macro_rules!) ([A-Za-z]\w{2,})|^(?:module\.)?exports\.(\w+)"
    );
    let (mut index, mut budget) = (Index::default(), MAX_INDEXED_BYTES);
    for path in files.paths().iter().filter(is_source) {
        let Some(text) = files.read(path) else { continue };
        let Some(left) = budget.checked_sub(text.len()) else { break };
        budget = left;
        let module =
            path.split(['/', '.']).next().filter(|top| !["src", "lib", "setup", "index", "main"].contains(top));
        index.defined.extend(module.map(String::from));
        let mut in_docstring = false;
        for line in text.lines() {
            let name = definition.captures(line).and_then(|found| found.iter().skip(1).flatten().next());
            index.defined.extend(name.map(|name| name.as_str().to_owned()).filter(|name| name != "main"));
            in_docstring ^= line.matches(r#"""""#).count() == 1;
            if !in_docstring && is_telling(line.trim()) {
                index.lines.insert(line.trim().to_owned());
            }
        }
    }
    index
}
