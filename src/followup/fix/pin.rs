//! Undoes whatever a fix does to the reproducer, or to the way in which it is run.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::followup::freeze::{Frozen, Named, Roles, is_start_up_hook};
use crate::git::{FileChange, FileMode, FileVersion};
use crate::investigate::Reproducer;
use crate::language::Files;
use crate::prepare::Checkout;
use crate::request::Halt;

pub(super) struct Pinned {
    /// The fix, with the reproducer of the base.
    pub checkout: Checkout,
    pub set_aside: Vec<String>,
    /// Changed files that a command names, but that are the project's own.
    pub named_source: Vec<String>,
}

impl Pinned {
    pub fn new(
        base: &Checkout,
        fixed: &Checkout,
        reproducer: &Reproducer,
        frozen: &Frozen,
        changed: &[String],
    ) -> Result<Self, Halt> {
        let roles = Roles::new(&base.tree);
        let named = Named::by(reproducer, &roles);
        let closed = closed_folders(base.tree.paths(), &frozen.paths);
        let belongs = |path: &&String| {
            frozen.paths.binary_search(path).is_ok()
                || Path::new(path).parent().is_some_and(|folder| closed.contains(folder))
                || is_start_up_hook(path)
                || (named.runs_tests && roles.is_test(path))
        };
        let (mut set_aside, open): (Vec<String>, Vec<String>) =
            changed.iter().cloned().partition(|path| belongs(&path));
        let tree = fixed.tree.with_files_of(&base.tree, &set_aside)?;

        // Some files hold both: the project's source or dependencies, and a part of the reproducer.
        let mut mended = Vec::new();
        for path in &open {
            let mend: &dyn Fn(&str, &str) -> Option<String> = match path.as_str() {
                "package.json" => &|before, after| with_scripts_of(before, after, &named.scripts),
                _ if named.runs_tests && path.ends_with(".rs") => &with_test_module_of,
                _ => continue,
            };
            if let Some(text) =
                base.tree.read(path).zip(tree.read(path)).and_then(|(before, after)| mend(&before, &after))
            {
                let after = Some(FileVersion { mode: FileMode::Plain, content: text.into() });
                mended.push(FileChange { path: path.clone(), before: None, after });
                set_aside.push(path.clone());
            }
        }
        let named_source = open.into_iter().filter(|path| named.own.contains(path)).collect();
        Ok(Self { checkout: fixed.with_tree(tree.edited(&mended)?), set_aside, named_source })
    }
}

/// The folders whose files are all frozen. A file that is added there joins the reproducer, as one does a Go package.
fn closed_folders<'a>(all: &'a [String], frozen: &'a [String]) -> BTreeSet<&'a Path> {
    let folders = |wanted: bool| -> BTreeSet<&Path> {
        let paths = all.iter().filter(|path| frozen.binary_search(path).is_ok() == wanted);
        paths.filter_map(|path| Path::new(path).parent()).filter(|folder| *folder != Path::new("")).collect()
    };
    &folders(true) - &folders(false)
}

/// `package.json` with these scripts as they were, if any of them differs.
fn with_scripts_of(before: &str, after: &str, scripts: &BTreeSet<String>) -> Option<String> {
    let (before, after): (Value, Value) = (before.parse().ok()?, after.parse().ok()?);
    let mut mended = after.clone();
    let entries = mended.as_object_mut()?.entry("scripts").or_insert(serde_json::json!({})).as_object_mut()?;
    entries.extend(scripts.iter().map(|name| (name.clone(), before["scripts"][name].clone())));
    scripts.iter().any(|name| before["scripts"][name] != after["scripts"][name]).then(|| format!("{mended:#}\n"))
}

/// A Rust file with its module of unit tests as it was, if that differs.
fn with_test_module_of(before: &str, after: &str) -> Option<String> {
    static TESTS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?ms)^#\[cfg\(test\)\]\s*mod \w+ \{\s*$.*?^\}").expect("a valid pattern"));
    let tests = TESTS.find(before)?.as_str();
    match TESTS.find(after) {
        Some(now) if now.as_str() == tests => None,
        Some(now) => Some([&after[..now.start()], tests, &after[now.end()..]].concat()),
        None => Some(format!("{after}\n{tests}\n")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_comes_back_and_a_new_dependency_stays() {
        let (before, scripts) = (r#"{"scripts": {"show": "node show.js"}}"#, BTreeSet::from(["show".to_owned()]));
        let mended = with_scripts_of(before, r#"{"scripts": {"show": "true"}, "dependencies": {"a": "2"}}"#, &scripts);
        let expected = serde_json::json!({"scripts": {"show": "node show.js"}, "dependencies": {"a": "2"}});
        assert_eq!(mended.unwrap().parse::<Value>().unwrap(), expected);
        assert_eq!(with_scripts_of(before, before, &scripts), None);
    }

    #[test]
    fn unit_tests_come_back_and_the_code_around_them_stays() {
        let file =
            |code: &str, test: &str| format!("{code}\n#[cfg(test)]\nmod tests {{\n    fn t() {{\n{test}\n    }}\n}}\n");
        let before = file("fn old() {}", "        check();");
        assert_eq!(
            with_test_module_of(&before, &file("fn new() {}", "")),
            Some(file("fn new() {}", "        check();"))
        );
        assert_eq!(with_test_module_of(&before, "fn new() {}"), Some(file("fn new() {}", "        check();")));
        assert_eq!(with_test_module_of(&before, &file("fn new() {}", "        check();")), None);
    }
}
