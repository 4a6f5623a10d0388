//! The public names of a library, read from its source. The compiler suggests none from another crate.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use tree_sitter::Node;

use super::complete::{name, parse, parts};
use crate::language::Files;

/// A module whose public items can be imported from `path`.
struct Module {
    path: String,
    /// Where the files of its own modules are, with a `/` at its end.
    folder: String,
    text: String,
}

/// Each name with the shortest path that imports it.
pub fn exports(files: &dyn Files, library: &str, root_file: &str) -> BTreeMap<String, String> {
    let folder = root_file[..root_file.rfind('/').map_or(0, |at| at + 1)].to_owned();
    let text = files.read(root_file).unwrap_or_default();
    let mut pending = VecDeque::from([Module { path: library.into(), folder: folder.clone(), text }]);
    let mut found = BTreeMap::new();
    let mut visited = BTreeSet::new();
    while let Some(Module { path, folder, text }) = pending.pop_front() {
        let Some(tree) = parse(&text).filter(|_| visited.insert(folder.clone())) else { continue };
        let items = parts(tree.root_node());
        let is_public = |item: &&Node| item.child(0).is_some_and(|first| &text[first.byte_range()] == "pub");
        let inner = |module: &str, path: String| {
            let declared = items.iter().find(|item| item.kind() == "mod_item" && name(**item, &text) == module)?;
            let inline = declared
                .child_by_field_name("body")
                .and_then(|body| text.get(body.start_byte() + 1..body.end_byte() - 1));
            let in_file =
                || [".rs", "/mod.rs"].iter().find_map(|ending| files.read(&format!("{folder}{module}{ending}")));
            Some(Module { path, folder: format!("{folder}{module}/"), text: inline.map(Into::into).or_else(in_file)? })
        };
        for item in items.iter().filter(is_public) {
            let declared = name(*item, &text);
            if item.kind() == "mod_item" {
                pending.extend(inner(declared, format!("{path}::{declared}")));
            }
            let used = item.child_by_field_name("argument").map(|list| &text[list.byte_range()]);
            for leaf in used.unwrap_or(declared).split([',', '}']).map(str::trim) {
                let mut words = leaf.rsplit([':', '{', ' ', '\n']).filter(|word| !word.is_empty());
                match words.next() {
                    Some("*") => words
                        .next()
                        .and_then(|module| inner(module, path.clone()))
                        .into_iter()
                        .for_each(|module| pending.push_front(module)),
                    Some(word) => drop(found.entry(word.to_owned()).or_insert_with(|| format!("{path}::{word}"))),
                    None => {}
                }
            }
        }
    }
    // An exported macro is at the root, wherever it is written.
    let sources = files.paths().iter().filter(|path| path.starts_with(&folder) && path.ends_with(".rs"));
    for text in sources.filter_map(|path| files.read(path)) {
        let definitions = text.split("#[macro_export").skip(1).filter_map(|rest| rest.split_once("macro_rules!"));
        for word in definitions
            .filter_map(|(_, rest)| rest.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next())
        {
            found.insert(word.into(), format!("{library}::{word}"));
        }
    }
    found
}

/// The traits that declare a method.
pub fn traits_with(files: &dyn Files, method: &str) -> Vec<String> {
    let mut names = Vec::new();
    for text in files.paths().iter().filter(|path| path.ends_with(".rs")).filter_map(|path| files.read(path)) {
        let Some(tree) = text.contains(&format!("fn {method}")).then(|| parse(&text)).flatten() else { continue };
        let declares = |item: &Node| {
            let body = item.child_by_field_name("body").filter(|_| item.kind() == "trait_item");
            body.is_some_and(|body| parts(body).iter().any(|member| name(*member, &text) == method))
        };
        names.extend(parts(tree.root_node()).into_iter().filter(declares).map(|item| name(item, &text).to_owned()));
    }
    names
}
