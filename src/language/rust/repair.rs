//! Takes the imports and features that a snippet lacks from the compiler's errors and the project's exports.

use std::collections::BTreeMap;

use super::exports::{exports, traits_with};
use super::manifest::Crates;
use super::program::{self, FEATURE, NO_DEBUG, NO_DISPLAY};
use crate::language::probe::echoing;
use crate::language::{Execution, Files, REPRODUCER_DIR, Snippet};

pub fn repaired(files: &dyn Files, checkout: &Crates, snippet: &Snippet, execution: &Execution) -> Option<Snippet> {
    let gated = pattern!(r"gated behind the `([\w-]+)` feature");
    let undefined =
        pattern!(r"^[^\n`]*(?:cannot find|use of undeclared|use of unresolved) [^\n`]*`(\w+)`(?: in this scope|\n)");
    // A private method of the same name hides a trait's, and the compiler then suggests nothing.
    let hidden = pattern!(r"^\[E0624\]: [a-z ]+`(\w+)` is private");
    let build = execution.build.last().filter(|build| !build.ending.is_success())?;
    let errors = build.stderr.split("\nerror").flat_map(|error| error.split("\nwarning").next());
    // The project's exports, then the standard library's, then a dependency's. Of those, the shortest path.
    let rank = |path: &&str| {
        let owner = path.split("::").next().unwrap_or_default();
        (!checkout.libraries().any(|(name, _)| name == owner), owner != "std", path.matches("::").count())
    };
    let exported: Vec<_> = checkout.libraries().map(|(name, owner)| exports(files, name, &owner.root_file())).collect();
    let mut imports = BTreeMap::new();
    let mut found = Vec::new();
    for error in errors.filter(|error| error.contains(&format!("{REPRODUCER_DIR}/marked.rs"))) {
        found.extend(unechoed(error, checkout, snippet));
        for feature in gated.captures_iter(error) {
            let owner = checkout.libraries().find(|(_, owner)| owner.has_feature(&feature[1]));
            found.extend(owner.map(|(_, owner)| format!("{FEATURE}{}/{}", owner.name, &feature[1])));
        }
        let suggested = pattern!(r"(?m)^ *[0-9]+ +\+ +use ((?:\w+::)+\w+);$")
            .captures_iter(error)
            .filter_map(|line| line.get(1))
            .map(|path| path.as_str());
        let mut wanted = hidden.captures(error).map(|method| traits_with(files, &method[1])).unwrap_or_default();
        wanted.extend(undefined.captures(error).map(|name| name[1].to_owned()));
        let own = wanted.iter().find_map(|name| exported.iter().find_map(|names| names.get(name))).map(String::as_str);
        let best = suggested.chain(own).filter(|path| !path.starts_with("crate::")).min_by_key(rank);
        if error.contains("`crate::") || error.contains("in the crate root") || error.contains("`super::") {
            // Written for the project's own tree.
            found.extend(checkout.libraries().next().map(|(name, _)| format!("use {name}::*;")));
        } else if let Some(path) = best.filter(|_| !error.starts_with("[E0432]")) {
            imports.entry(path.rsplit("::").next()).or_insert(path);
        }
    }
    found.extend(imports.values().map(|path| format!("use {path};")));
    let mut repaired = snippet.clone();
    for repair in found {
        if !repaired.repairs.contains(&repair) {
            repaired.repairs.push(repair);
        }
    }
    (repaired.repairs != snippet.repairs).then_some(repaired)
}

/// An echo chooses its form before a type is inferred, and may choose one that the type turns out to lack.
fn unechoed(error: &str, checkout: &Crates, snippet: &Snippet) -> Option<String> {
    let start = match error.lines().next()? {
        first if first.starts_with("[E0277]") && first.contains("Display`") => NO_DISPLAY,
        first if first.starts_with("[E0277]") && first.contains("Debug`") => NO_DEBUG,
        first if first.contains("type annotations needed") => NO_DEBUG,
        _ => return None,
    };
    let line: usize = pattern!(r"marked\.rs:(\d+)").captures(error)?[1].parse().ok()?;
    let echoed = program::completed(checkout, &echoing(snippet), true).echoed;
    let (_, expression) = echoed.into_iter().find(|(lines, _)| lines.contains(&line))?;
    Some(format!("{start}{expression}"))
}
