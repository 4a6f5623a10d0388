//! Holds the source to the rules of `docs/architecture.md`. Tests are free of them.

mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use crate::language::LANGUAGES;
use source::{Crate, ModulePath};

/// From the top down.
const LAYERS: [&[&str]; 5] = [ENTRY, JOBS, STEPS, EDGE, PURE];
const ENTRY: &[&str] = &["cli", "action", "mcp"];
const JOBS: &[&str] = &["job"];
/// Each may use only those after it.
const STEPS: &[&str] = &["record", "followup", "investigate", "prepare", "request"];
const EDGE: &[&str] = &["sandbox", "proxy", "git", "github", "links", "workspace", "bundle", "check"];
const PURE: &[&str] =
    &["issue", "ground", "verdict", "search", "language", "harness", "kit", "report", "config", "pattern"];

const MOST_FILES_WITH_METHODS: usize = 4;
const MOST_FILES_THAT_NAME_A_LANGUAGE: usize = 3;

static SOURCE: LazyLock<Crate> = LazyLock::new(Crate::read);

fn is_in(module: &[String], folders: &[&str]) -> bool {
    module.first().is_some_and(|top| folders.contains(&top.as_str()))
}

/// Each module with each other that it takes something from.
fn imports(source: &Crate) -> BTreeSet<(&ModulePath, ModulePath)> {
    source.0.iter().flat_map(|(from, module)| module.paths.iter().map(move |to| (from, source.home_of(to)))).collect()
}

/// The imports that close a circle among the children of one module. A child stands for all that is below it.
fn circles(source: &Crate, is_checked: impl Fn(&[String]) -> bool) -> Vec<String> {
    let mut edges: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (from, to) in imports(source) {
        let parting = from.iter().zip(&to).position(|(one, other)| one != other);
        if let Some(at) = parting.filter(|&at| is_checked(&from[..at])) {
            edges.entry(from[..=at].join("::")).or_default().insert(to[..=at].join("::"));
        }
    }
    let reaches = |start: &String, goal: &String| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(at) = pending.pop() {
            pending.extend(edges.get(at).into_iter().flatten().filter(|next| seen.insert(*next)));
        }
        seen.contains(goal)
    };
    let all = edges.iter().flat_map(|(from, targets)| targets.iter().map(move |to| (from, to)));
    all.filter(|(from, to)| reaches(to, from)).map(|(from, to)| format!("{from} -> {to}")).collect()
}

fn assert_none(what: &str, found: impl IntoIterator<Item = String>) {
    let found: Vec<String> = found.into_iter().collect();
    assert!(found.is_empty(), "{what}:\n{}", found.join("\n"));
}

#[test]
fn imports_point_down_the_layers() {
    let rank = |module: &[String]| {
        let layer = LAYERS.iter().position(|layer| is_in(module, layer));
        let layer = layer.unwrap_or_else(|| panic!("{module:?} is in no layer; add it here and to the docs"));
        (layer, STEPS.iter().position(|step| is_in(module, &[step])))
    };
    let imports = imports(&SOURCE).into_iter().filter(|(from, to)| !from.is_empty() && !to.is_empty());
    let upwards = imports.filter(|(from, to)| rank(to) < rank(from));
    assert_none("these point up", upwards.map(|(from, to)| format!("{} -> {}", from.join("::"), to.join("::"))));
}

#[test]
fn no_folders_import_in_a_circle_and_no_files_of_a_job_or_a_step() {
    let is_checked = |parent: &[String]| parent.is_empty() || is_in(parent, JOBS) || is_in(parent, STEPS);
    assert_none("these are in a circle", circles(&SOURCE, is_checked));
}

#[test]
fn a_circle_is_found_through_a_passed_on_name_and_not_through_a_test() {
    let source = Crate::of(|path| {
        let text = match path.join("::").as_str() {
            "" => "mod a; mod b; mod c; pub use b::B;",
            "a" => "use super::{B, c::{self, C}}; pub struct A;",
            "b" => "pub struct B(crate::a::A);",
            _ => "pub struct C; // crate::a::A\n#[cfg(test)] mod tests { use crate::a::A; }",
        };
        text.into()
    });
    assert_eq!(circles(&source, |_| true), ["a -> b", "b -> a"]);
}

#[test]
fn the_pure_layer_has_no_async_no_io_and_no_clock() {
    let impure =
        pattern!(r"\b(?:async|tokio|Instant|SystemTime|(?:fs|env|process|net|Timestamp) :: [a-z]\w*|File :: )");
    let pure = SOURCE.0.iter().filter(|(path, _)| is_in(path, PURE));
    let found = pure.filter_map(|(path, module)| Some((path, impure.find(&module.bare_code)?.as_str())));
    assert_none("these are not pure", found.map(|(path, what)| format!("{}: {what}", path.join("::"))));
}

#[test]
fn few_files_outside_its_folder_name_a_language() {
    // A short name is a word of English too, so it counts only as a string, a variant, or a program with its verb.
    let spelling = |name: &str| match name.len() {
        ..=2 => format!(r#"(?-i:"{name}")|:: ?{name}\b|\b{name} (?:\(\?:)?(?:run|test|build|get|vet)\b"#),
        _ => format!(r"\b{name}\d?\b"),
    };
    let names = LANGUAGES
        .iter()
        .map(|language| language.id().name())
        .filter(|name| *name != "other")
        .chain(["typescript", "golang"]);
    let named = regex::Regex::new(&format!("(?i){}", names.map(spelling).collect::<Vec<_>>().join("|"))).unwrap();
    let outside = SOURCE.0.iter().filter(|(path, _)| !is_in(path, &["language"]));
    let found: Vec<_> = outside.filter_map(|(path, module)| Some((path, named.find(&module.code)?.as_str()))).collect();
    assert!(found.len() <= MOST_FILES_THAT_NAME_A_LANGUAGE, "ask `Language` in place of these: {found:?}");
}

#[test]
fn a_type_has_methods_in_few_files() {
    let mut files: BTreeMap<(ModulePath, &String), BTreeSet<String>> = BTreeMap::new();
    for (path, module) in &SOURCE.0 {
        for name in &module.extended {
            let owner = if module.private_types.contains(name) { path.clone() } else { Vec::new() };
            files.entry((owner, name)).or_default().insert(path.join("::"));
        }
    }
    let spread = files.iter().filter(|(_, files)| files.len() > MOST_FILES_WITH_METHODS);
    assert_none("these are spread too far", spread.map(|((_, name), files)| format!("{name}: {files:?}")));
}

#[test]
fn one_name_means_one_type() {
    let mut homes: BTreeMap<&String, Vec<String>> = BTreeMap::new();
    for (path, module) in &SOURCE.0 {
        module.shared_types.iter().for_each(|name| homes.entry(name).or_default().push(path.join("::")));
    }
    let shared = homes.iter().filter(|(_, homes)| homes.len() > 1);
    assert_none("these name several types", shared.map(|(name, homes)| format!("{name}: {homes:?}")));
}
