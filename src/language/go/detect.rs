//! Finds a Go project's modules and packages, and its image.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::syntax;
use crate::config::quote;
use crate::language::version::{Images, Pin, numbers};
use crate::language::{Files, ImageChoice, LanguageId, Project};

const IMAGES: Images = Images { runtime: "Go", template: "golang:{}", parts: 2, default: &[1, 25] };
/// The driver needs `go test -overlay`, which came with 1.16.
const MINORS: std::ops::RangeInclusive<u32> = 16..=27;

pub struct Module {
    /// Empty for the root of the checkout.
    pub folder: String,
    pub path: String,
}

pub struct GoPackage<'a> {
    pub folder: &'a str,
    pub name: String,
    pub import: String,
    /// Without its tests.
    pub files: Vec<&'a str>,
}

pub fn project(files: &dyn Files) -> Option<Project> {
    let modules = modules(files);
    let name = modules.first()?.path.clone();
    let commands = packages(files).into_iter().filter(|package| package.name == "main");
    let has_tests = files.paths().iter().any(|path| path.ends_with("_test.go"));
    Some(Project {
        language: LanguageId::Go,
        name: Some(name),
        tools: vec!["go".into()],
        commands: commands.map(|package| last_name(&package.import).into()).collect(),
        // Without -v nothing says how many tests ran, and without -count a result may come from the cache.
        tests: has_tests.then(|| format!("go test -v -count=1 {}", patterns(&modules))),
        packages: modules.into_iter().map(|module| module.path).collect(),
        serve: None,
        runner: None,
    })
}

/// The words for `go` that name every package of the modules.
pub fn patterns(modules: &[Module]) -> String {
    let pattern = |module: &Module| {
        if module.folder.is_empty() { "./...".into() } else { quote(&format!("./{}/...", module.folder)) }
    };
    modules.iter().map(pattern).collect::<Vec<_>>().join(" ")
}

/// The values of a directive of `go.mod` or `go.work`, on one line or in a block.
fn directive(text: &str, name: &str) -> Vec<String> {
    let (mut values, mut in_block) = (Vec::new(), false);
    for line in text.lines() {
        let line = line.split("//").next().unwrap_or_default().replace('(', " ( ");
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [first, "("] => in_block = first == name,
            [")"] => in_block = false,
            [value] if in_block => values.push(value.trim_matches('"').to_owned()),
            [first, value] if first == name => values.push(value.trim_matches('"').to_owned()),
            _ => {}
        }
    }
    values
}

/// The root's module first. A project from before modules gets the path by which it is imported.
pub fn modules(files: &dyn Files) -> Vec<Module> {
    let used = directive(&files.read("go.work").unwrap_or_default(), "use");
    let mut folders: Vec<&str> = used.iter().map(|folder| folder.trim_start_matches('.').trim_matches('/')).collect();
    folders.sort_unstable();
    if folders.is_empty() {
        folders.push("");
    }
    let module = |folder: &str| {
        let text = files.read(format!("{folder}/go.mod").trim_start_matches('/'))?;
        Some(Module { folder: folder.into(), path: directive(&text, "module").pop()? })
    };
    let declared: Vec<Module> = folders.into_iter().filter_map(module).collect();
    if !declared.is_empty() {
        return declared;
    }
    implied_path(files).map(|path| Module { folder: String::new(), path }).into_iter().collect()
}

fn implied_path(files: &dyn Files) -> Option<String> {
    let hosted = pattern!(
        r#"(?:"|go get (?:-u )?|godoc\.org/|pkg\.go\.dev/)(gopkg\.in/[\w/-]+\.v\d+|[a-z]+\.[a-z.]+/[\w.-]+/[\w.-]*\w)"#
    );
    let is_source = |path: &&String| path.ends_with(".go") && !path.contains('/');
    let sources: Vec<String> =
        files.paths().iter().filter(is_source).take(50).filter_map(|path| files.read(path)).collect();
    let name =
        sources.iter().filter_map(|source| syntax::package(source)).min_by_key(|name| (*name == "main", name.len()))?;
    let readmes = files
        .paths()
        .iter()
        .filter(|path| path.to_lowercase().starts_with("readme"))
        .filter_map(|path| files.read(path));
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for text in readmes.chain(sources.iter().cloned()) {
        for found in hosted.captures_iter(&text).filter(|found| last_name(&found[1]).contains(name)) {
            *counts.entry(found[1].to_owned()).or_default() += 1;
        }
    }
    let commonest = counts.into_iter().min_by_key(|(_, count)| Reverse(*count));
    Some(commonest.map_or_else(|| format!("local/{name}"), |(path, _)| path))
}

/// An import path without its major version.
pub fn unversioned(path: &str) -> &str {
    let cut =
        ["/v", ".v"].iter().find_map(|mark| path.rsplit_once(mark).filter(|(_, major)| major.parse::<u32>().is_ok()));
    cut.map_or(path, |(rest, _)| rest)
}

pub fn last_name(path: &str) -> &str {
    unversioned(path).rsplit('/').next().unwrap_or_default()
}

/// The shallowest first.
pub fn packages(files: &dyn Files) -> Vec<GoPackage<'_>> {
    let modules = modules(files);
    let mut folders: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for path in files.paths().iter().filter(|path| path.ends_with(".go") && !path.ends_with("_test.go")) {
        if !path.split('/').any(|part| part.starts_with(['_', '.']) || ["vendor", "testdata"].contains(&part)) {
            folders.entry(folder_of(path)).or_default().push(path);
        }
    }
    let package = |(folder, sources): (_, Vec<_>)| {
        let inside = |module: &Module| match module.folder.as_str() {
            "" => Some(format!("{}/{folder}", module.path)),
            own => Some(format!("{}/{}", module.path, format!("{folder}/").strip_prefix(&format!("{own}/"))?)),
        };
        let import = modules.iter().rev().find_map(inside)?.trim_end_matches('/').to_owned();
        let texts = sources.iter().filter_map(|path: &&str| files.read(path));
        let name = texts
            .filter(|text| !text.contains("build ignore"))
            .find_map(|text| syntax::package(&text).map(String::from))?;
        Some(GoPackage { folder, name, import, files: sources })
    };
    let mut packages: Vec<GoPackage> = folders.into_iter().filter_map(package).collect();
    packages.sort_by_key(|package| (package.import.contains("/internal"), package.import.matches('/').count()));
    packages
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn image(files: &dyn Files, reported: Option<&str>) -> ImageChoice {
    let file = if files.has("go.work") { "go.work" } else { "go.mod" };
    let manifest = files.read(file).unwrap_or_default();
    let stated = |name: &str| directive(&manifest, name).first().and_then(|version| numbers(version));
    let lowest = stated("go").unwrap_or_default();
    let supported = |version: &[u32]| matches!(version, [1, minor, ..] if MINORS.contains(minor) && lowest.get(1).is_none_or(|lowest| minor >= lowest));
    let asked =
        files.read(".go-version").and_then(|text| numbers(&text)).map(|version| Pin { version, file: ".go-version" });
    let pin = asked.or(stated("toolchain").map(|version| Pin { version, file })).filter(|pin| supported(&pin.version));
    // The `go` line is only the lowest version, so it decides where the default is too old.
    let needed = (!supported(IMAGES.default)).then(|| Pin { version: lowest.clone(), file });
    IMAGES.choose(reported, pin.or(needed), supported)
}
