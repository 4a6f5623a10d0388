//! What a project's packaging files say, in one form for every tool.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;
use serde_json::Value;

use super::requirement::{self, joined};
use super::{pyproject, setuptools};
use crate::language::Files;
use crate::language::nested::folders_with;

/// Folders and modules that lie beside a project's code and are no part of what it ships.
const BESIDE: &str = "test tests testing doc docs example examples benchmark benchmarks bench scripts tools build dist \
                      setup conftest noxfile tasks fabfile versioneer ez_setup repro venv";
const MOST_MEMBERS: usize = 30;

#[derive(Debug, Default)]
pub struct Manifest {
    pub name: Option<String>,
    pub version: Option<String>,
    /// The versions of Python that it supports, as a constraint.
    pub python: Option<String>,
    pub requirements: Vec<String>,
    /// Extras and dependency groups.
    pub groups: BTreeMap<String, Vec<String>>,
    pub build_requirements: Vec<String>,
    /// By group and name.
    pub entry_points: BTreeMap<String, BTreeMap<String, String>>,
    /// Files that are installed as commands.
    pub scripts: Vec<String>,
    /// The folders for the import path. The root of the checkout is the empty one.
    pub roots: Vec<String>,
    /// Packages whose folder bears another name, with that folder.
    pub renamed: BTreeMap<String, String>,
    /// Folders of the checkout that hold projects on which this one depends.
    pub members: Vec<String>,
    pub version_from_git: bool,
    pub version_files: Vec<VersionFile>,
    /// Whether it has extensions to compile.
    pub native: bool,
    /// The arguments of `setup()` that only running `setup.py` can tell.
    pub computed: Vec<&'static str>,
}

/// A module that the build generates from the version.
#[derive(Debug, Serialize)]
pub struct VersionFile {
    pub path: String,
    pub template: Option<String>,
}

impl Manifest {
    pub fn read(files: &dyn Files) -> Self {
        let mut manifest = Self::declared(files, "");
        let mut own = vec![manifest.distribution()];
        // A root that is no package itself holds those below it, where there are few enough to install them all.
        let is_package = |root: &String| modules_in(files, root).any(|(module, _)| is_top_package(&module));
        if manifest.name.is_none()
            && manifest.members.is_empty()
            && !files.has("setup.py")
            && !manifest.roots.iter().any(is_package)
        {
            let below = folders_with(files, &["pyproject.toml", "setup.py"]);
            manifest
                .members
                .extend(below.iter().filter(|_| below.len() <= MOST_MEMBERS).map(|folder| folder.to_string()));
        }
        for folder in manifest.members.clone() {
            let member = Self::declared(files, &folder);
            own.push(member.distribution());
            manifest.requirements.extend(member.requirements);
            manifest.roots.extend(member.roots);
        }
        if manifest.requirements.is_empty() && !manifest.computed.contains(&"install_requires") {
            manifest.requirements = requirement::in_file(files, "requirements.txt");
            manifest.requirements.extend(poetry_table(&toml(files, "Pipfile")["packages"]));
        }
        manifest.requirements.retain(|wanted| !own.contains(&requirement::name(wanted)));
        let mut seen = BTreeSet::new();
        manifest.roots.retain(|root| !root.contains(':') && seen.insert(root.clone()));
        manifest
    }

    fn declared(files: &dyn Files, folder: &str) -> Self {
        let mut manifest = Self::default();
        pyproject::read(&mut manifest, files, folder);
        setuptools::read(&mut manifest, files, folder);
        let holds_code = |root: &&str| {
            let root = joined(folder, root);
            !files.has(&format!("{root}/__init__.py")) && modules_in(files, &root).next().is_some()
        };
        let conventional = ["src", "lib", "python"].into_iter().filter(holds_code).chain([""]).map(String::from);
        let roots = std::mem::take(&mut manifest.roots).into_iter().chain(conventional);
        manifest.roots = roots.map(|root| joined(folder, &root)).collect();
        manifest
    }

    /// Its name, in the spelling by which names are compared.
    pub fn distribution(&self) -> String {
        requirement::name(self.name.as_deref().unwrap_or_default())
    }

    pub fn add_group(&mut self, name: &str, requirements: Vec<String>) {
        self.groups.entry(requirement::name(name)).or_default().extend(requirements);
    }

    pub fn add_entry_point(&mut self, group: &str, name: &str, target: &str) {
        self.entry_points.entry(group.trim().into()).or_default().insert(name.trim().into(), target.trim().into());
    }

    /// Each module that the project ships, by its dotted name, with its file.
    pub fn modules<'a>(&self, files: &'a dyn Files) -> BTreeMap<String, &'a str> {
        let (mut modules, mut taken) = (Vec::new(), HashSet::new());
        let others: HashSet<&str> = BESIDE.split_whitespace().collect();
        let own = self.distribution().replace('-', "_");
        let renamed = self.renamed.iter().map(|(name, folder)| (format!("{name}."), folder));
        // The top of the checkout also holds the members' files, which are imported from their own roots.
        let (top, inner): (Vec<&String>, Vec<&String>) = self.roots.iter().partition(|root| root.is_empty());
        for (prefix, root) in renamed.chain(inner.into_iter().chain(top).map(|root| (String::new(), root))) {
            for (module, path) in modules_in(files, root) {
                let module = prefix.clone() + &module;
                let module = module.trim_end_matches(".__init__");
                let top = module.split('.').next().unwrap_or_default();
                let beside = top.starts_with("test_") || others.contains(top);
                if (!beside || top == own) && top != "__init__" && taken.insert(path) {
                    modules.push((module.to_owned(), path));
                }
            }
        }
        // Built at once, which is far quicker in a large project. The first file of a name is the one that is imported.
        modules.sort_by(|one, other| one.0.cmp(&other.0));
        modules.dedup_by(|later, first| later.0 == first.0);
        modules.into_iter().collect()
    }

    /// The top-level names by which code imports the project, its namesake first.
    pub fn packages(&self, files: &dyn Files) -> Vec<String> {
        self.packages_among(&self.modules(files))
    }

    pub fn packages_among(&self, modules: &BTreeMap<String, &str>) -> Vec<String> {
        let tops: BTreeSet<&str> = modules.keys().filter_map(|module| module.split('.').next()).collect();
        let own = self.distribution().replace('-', "_");
        let mut packages: Vec<String> = tops.into_iter().map(Into::into).collect();
        // A folder with no `__init__.py` counts only where it has the project's name, or there is nothing else.
        if packages.iter().any(|top| modules.contains_key(top)) {
            packages.retain(|top| modules.contains_key(top) || own.starts_with(top.as_str()));
        }
        packages.sort_by_key(|top| top.to_lowercase() != own);
        packages
    }
}

fn is_top_package(module: &str) -> bool {
    module
        .strip_suffix(".__init__")
        .is_some_and(|top| !top.contains('.') && BESIDE.split_whitespace().all(|one| one != top))
}

fn modules_in<'a>(files: &'a dyn Files, root: &str) -> impl Iterator<Item = (String, &'a str)> + use<'a> {
    let prefix = if root.is_empty() { String::new() } else { format!("{root}/") };
    files.paths().iter().filter_map(move |path| {
        let inside = path.strip_prefix(&prefix)?.strip_suffix(".py")?;
        let importable = inside.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '/');
        importable.then(|| (inside.replace('/', "."), path.as_str()))
    })
}

/// A TOML file as JSON, whose missing keys read as null. So does a missing or broken file.
pub fn toml(files: &dyn Files, path: &str) -> Value {
    files.read(path).and_then(|text| toml::from_str(&text).ok()).unwrap_or_default()
}

/// The texts of a list, or a lone text as a list of one.
pub fn strings(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(Into::into).collect()
}

pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The requirements of a table in the style of Poetry or Pipenv, without the optional ones.
pub fn poetry_table(table: &Value) -> Vec<String> {
    let needed = entries(table).filter(|(name, entry)| *name != "python" && entry["optional"] != true);
    needed.flat_map(|(name, entry)| requirement::from_poetry(name, entry)).collect()
}
