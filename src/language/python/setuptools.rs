//! Reads `setup.cfg`, and as much of `setup.py` as is written out in literals.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use tree_sitter::Node;

use super::manifest::{Manifest, entries, strings};
use super::requirement::{self, joined};
use super::syntax::{self, children, field, text};
use crate::language::Files;

/// The arguments of `setup()` that are worth running `setup.py` for.
const NEEDED: [&str; 6] =
    ["name", "install_requires", "extras_require", "tests_require", "entry_points", "use_scm_version"];
const NATIVE: [&str; 3] = ["ext_modules", "cffi_modules", "rust_extensions"];
const DEEPEST_LITERAL: u8 = 8;

pub fn read(manifest: &mut Manifest, files: &dyn Files, folder: &str) {
    if let Some(config) = files.read(&joined(folder, "setup.cfg")) {
        apply(manifest, &config_arguments(&config, |path| requirement::in_file(files, &joined(folder, path))));
    }
    let Some(source) = files.read(&joined(folder, "setup.py")) else { return };
    let without_empty_lists = pattern!(r"\w+\s*=\s*(?:\[\s*\]|None)").replace_all(&source, "");
    manifest.native |= NATIVE.iter().any(|word| without_empty_lists.contains(word));
    manifest.version_from_git |= source.contains("use_scm_version");
    let arguments = script_arguments(&source);
    let is_computed = |key: &&str| arguments.as_ref().is_none_or(|known| known.get(*key).is_some_and(Value::is_null));
    manifest.computed = NEEDED.into_iter().filter(is_computed).collect();
    apply(manifest, &arguments.map(Value::Object).unwrap_or_default());
}

fn apply(manifest: &mut Manifest, arguments: &Value) {
    let given = |key: &str| arguments[key].as_str().map(String::from);
    let listed = |value: &Value| requirement::in_text(&strings(value).join("\n"));
    manifest.name = manifest.name.take().or(given("name"));
    manifest.version = manifest.version.take().or(given("version").filter(|version| !version.contains(':')));
    manifest.python = manifest.python.take().or(given("python_requires"));
    manifest.requirements.extend(listed(&arguments["install_requires"]));
    manifest.build_requirements.extend(listed(&arguments["setup_requires"]));
    manifest.add_group("test", listed(&arguments["tests_require"]));
    for (extra, list) in entries(&arguments["extras_require"]) {
        match extra.strip_prefix(':') {
            Some(marker) => manifest.requirements.extend(listed(list).iter().map(|one| format!("{one} ; {marker}"))),
            None => manifest.add_group(extra, listed(list)),
        }
    }
    let points = &arguments["entry_points"];
    let points = points.as_str().map_or_else(|| points.clone(), sections);
    for (group, list) in entries(&points) {
        let lines = strings(list).join("\n");
        let written = lines.lines().filter_map(|line| line.split_once('='));
        let keyed = entries(list).filter_map(|(name, target)| Some((name.as_str(), target.as_str()?)));
        written.chain(keyed).for_each(|(name, target)| manifest.add_entry_point(group, name, target));
    }
    manifest.scripts.extend(strings(&arguments["scripts"]).join("\n").split_whitespace().map(String::from));
    manifest.version_files.extend(super::pyproject::version_file(&arguments["use_scm_version"]));
    read_package_dir(manifest, &arguments["package_dir"]);
}

pub fn read_package_dir(manifest: &mut Manifest, table: &Value) {
    for (package, folder) in entries(table) {
        let Some(folder) = folder.as_str().map(|folder| joined("", folder)) else { continue };
        let root = format!("/{folder}/");
        match root.strip_suffix(&format!("/{}/", package.replace('.', "/"))) {
            _ if package.is_empty() => manifest.roots.push(folder),
            Some(root) => manifest.roots.push(joined("", root)),
            None if package.contains(['.', '/']) => {}
            None => drop(manifest.renamed.insert(package.clone(), folder)),
        }
    }
}

/// `setup.cfg` in the shape of the arguments of `setup()`.
fn config_arguments(config: &str, in_file: impl Fn(&str) -> Vec<String>) -> Value {
    let config = sections(config);
    let mut arguments: Value = entries(&config["metadata"])
        .chain(entries(&config["options"]))
        .map(|(k, v)| (k.replace('-', "_"), v.clone()))
        .collect();
    let folders = arguments["package_dir"].as_str().unwrap_or_default().lines().filter_map(|line| line.split_once('='));
    arguments["package_dir"] = folders.map(|(package, folder)| (package.trim(), folder.trim())).collect();
    if let Some(paths) = arguments["install_requires"].as_str().and_then(|value| value.strip_prefix("file:")) {
        arguments["install_requires"] =
            json!(paths.split(',').flat_map(|path| in_file(path.trim())).collect::<Vec<_>>());
    }
    arguments["extras_require"] = config["options.extras_require"].clone();
    arguments["entry_points"] = config["options.entry_points"].clone();
    arguments
}

/// An INI text by section and key. A line that is indented further than its key continues the value.
fn sections(ini: &str) -> Value {
    let mut all: BTreeMap<&str, BTreeMap<&str, String>> = BTreeMap::new();
    let (mut section, mut open) = ("", None);
    for line in ini.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with(['#', ';'])) {
        let (depth, line) = (line.len() - line.trim_start().len(), line.trim());
        if let Some((key, _)) = open.filter(|&(_, key_depth)| depth > key_depth) {
            let value = all.entry(section).or_default().entry(key).or_default();
            *value += &format!("{}{line}", if value.is_empty() { "" } else { "\n" });
        } else if let Some(name) = line.strip_prefix('[') {
            (section, open) = (name.trim_end_matches(']'), None);
        } else if let Some((key, value)) = line.split_once(['=', ':']) {
            all.entry(section).or_default().insert(key.trim(), value.trim().into());
            open = Some((key.trim(), depth));
        }
    }
    json!(all)
}

/// The keyword arguments of the call to `setup()`, null where computed. `None` when not even their names are known.
fn script_arguments(source: &str) -> Option<Map<String, Value>> {
    let tree = syntax::parse(source)?;
    let nodes = syntax::descendants(tree.root_node());
    // A variable is a constant only if its one assignment and one use are all that the script says of it.
    let mut mentions: BTreeMap<&str, usize> = BTreeMap::new();
    for name in nodes.iter().filter(|node| node.kind() == "identifier") {
        *mentions.entry(text(*name, source)).or_default() += 1;
    }
    for keyword in nodes.iter().filter(|node| node.kind() == "keyword_argument") {
        mentions.entry(field(*keyword, "name", source)).and_modify(|count| *count = count.saturating_sub(1));
    }
    let constants = nodes.iter().filter(|node| node.kind() == "assignment");
    let constants =
        constants.filter_map(|node| Some((field(*node, "left", source), node.child_by_field_name("right")?)));
    let constants = constants.filter(|(name, _)| mentions.get(name) == Some(&2)).collect();

    let is_setup =
        |node: &&Node| node.kind() == "call" && field(**node, "function", source).rsplit('.').next() == Some("setup");
    let given = children(nodes.iter().rfind(is_setup)?.child_by_field_name("arguments")?);
    let argument = |node: Node| {
        let value = literal(node.child_by_field_name("value")?, source, &constants, DEEPEST_LITERAL);
        Some((field(node, "name", source).to_owned(), value.unwrap_or_default()))
    };
    given.into_iter().map(argument).collect()
}

fn literal(node: Node, source: &str, constants: &BTreeMap<&str, Node>, depth: u8) -> Option<Value> {
    let inner = |node: Node| literal(node, source, constants, depth.checked_sub(1)?);
    match node.kind() {
        "true" | "false" => Some(Value::Bool(node.kind() == "true")),
        "string" => {
            let parts = children(node);
            let content = parts.iter().filter(|part| part.kind() == "string_content").map(|part| text(*part, source));
            let content = content.collect::<String>().replace("\\n", "\n").replace("\\\"", "\"").replace("\\'", "'");
            parts.iter().all(|part| part.kind() != "interpolation").then_some(Value::String(content))
        }
        "list" | "tuple" | "set" => children(node).into_iter().map(inner).collect(),
        "dictionary" => {
            let part = |pair: Node, name: &str| inner(pair.child_by_field_name(name)?);
            let entry = |pair: Node| Some((part(pair, "key")?.as_str()?.to_owned(), part(pair, "value")?));
            children(node).into_iter().map(entry).collect()
        }
        "identifier" => inner(*constants.get(text(node, source))?),
        _ => None,
    }
}
