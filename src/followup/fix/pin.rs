//! Undoes whatever a fix does to the reproducer, or to the way in which it is run.

use std::collections::BTreeSet;
use std::path::Path;

use crate::config::Step;
use crate::followup::freeze::{Frozen, Named, Roles};
use crate::git::{FileChange, FileMode, FileVersion};
use crate::investigate::Reproducer;
use crate::language::{Files, FixedFile, LANGUAGES};
use crate::prepare::Checkout;
use crate::report::ReproducerOrigin;
use crate::request::Halt;
use crate::verdict::Claim;

pub(super) struct PinnedReproducer {
    /// The fix, with the reproducer of the base.
    pub checkout: Checkout,
    pub set_aside: Vec<String>,
    /// Changed files that a command names, but that are the project's own.
    pub named_source: Vec<String>,
}

impl PinnedReproducer {
    /// `runs_tests` is for a command that is known to, whatever its words are.
    pub fn new(
        base: &Checkout,
        fixed: &Checkout,
        (reproducer, runs_tests): (&Reproducer, bool),
        frozen: &Frozen,
        changed: &[String],
    ) -> Result<Self, Halt> {
        let (roles, roles_after) = (Roles::new(&base.tree), Roles::new(&fixed.tree));
        let mut named = Named::by(reproducer, &roles);
        named.runs_tests |= runs_tests;
        let closed = closed_folders(base.tree.paths(), &frozen.paths);
        let steers_tests = |path: &str| {
            roles.is_test(path)
                || if base.tree.has(path) { &roles } else { &roles_after }.is_setting(path)
                || (named.own.contains(path) && path.ends_with("Makefile"))
        };
        let belongs = |path: &&String| {
            frozen.paths.binary_search(path).is_ok()
                || Path::new(path).parent().is_some_and(|folder| closed.contains(folder))
                || LANGUAGES.iter().any(|language| language.is_start_up_hook(path))
                || (named.runs_tests && steers_tests(path))
        };
        let (mut set_aside, open): (Vec<String>, Vec<String>) =
            changed.iter().cloned().partition(|path| belongs(&path));
        let tree = fixed.tree.with_files_of(&base.tree, &set_aside)?;

        // Some files hold both: the project's source or dependencies, and a part of the reproducer.
        let mut mended = Vec::new();
        for path in &open {
            let file = FixedFile {
                path,
                before: &base.tree,
                after: &tree,
                scripts: &named.scripts,
                runs_tests: named.runs_tests,
            };
            if let Some(text) = LANGUAGES.iter().find_map(|language| language.with_reproducer_restored(&file)) {
                let after = Some(FileVersion { mode: FileMode::Plain, content: text.into() });
                mended.push(FileChange { path: path.clone(), before: None, after });
                set_aside.push(path.clone());
            }
        }
        let named_source = open.into_iter().filter(|path| named.own.contains(path)).collect();
        Ok(Self { checkout: fixed.with_tree(tree.edited(&mended)?), set_aside, named_source })
    }

    /// The fix's code, with the project's tests and their settings as they were.
    pub fn of_tests(base: &Checkout, fixed: &Checkout, commands: &[Step], changed: &[String]) -> Result<Self, Halt> {
        let tests = Reproducer::shell(ReproducerOrigin::ProjectTests, "", commands.to_vec(), Claim::CommandFails);
        Self::new(base, fixed, (&tests, true), &Frozen::new(&base.tree, &tests)?, changed)
    }
}

/// The folders whose files are all frozen. A file that is added there may join the reproducer unasked.
fn closed_folders<'a>(all: &'a [String], frozen: &'a [String]) -> BTreeSet<&'a Path> {
    let folders = |wanted: bool| -> BTreeSet<&Path> {
        let paths = all.iter().filter(|path| frozen.binary_search(path).is_ok() == wanted);
        paths.filter_map(|path| Path::new(path).parent()).filter(|folder| *folder != Path::new("")).collect()
    };
    &folders(true) - &folders(false)
}
