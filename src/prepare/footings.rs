//! Lets a search through commits do without a set-up for each.
//!
//! Where a build reads no file, a tree that is set up serves those near it that have the same build. Each of their
//! containers first writes the files that differ into its own workspace.

use std::cell::LazyCell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::delta::Delta;
use crate::request::Halt;
use crate::sandbox::Layer;
use crate::workspace::{Marks, Tree};

/// Each attempt pays for these anew, and compiles those that it imports.
const MOST_BYTES: u64 = 128 << 10;
const MOST_FILES: usize = 100;
const MOST_FOOTINGS: usize = 8;

/// A tree that is set up.
struct Footing {
    /// Stands for all that went into its layer but the tree.
    build: String,
    layer: Layer,
    files: Marks,
}

/// Newest first. There are none until one is offered.
#[derive(Default)]
pub struct Footings(Mutex<Vec<Footing>>);

impl Footings {
    pub(super) fn offer(&self, build: &str, layer: &Layer, tree: &Tree) {
        let mut all = self.lock();
        all.retain(|known| known.layer != *layer);
        all.insert(0, Footing { build: build.into(), layer: layer.clone(), files: tree.marks() });
        all.truncate(MOST_FOOTINGS);
    }

    pub fn withdraw(&self) {
        self.lock().clear();
    }

    /// The layer of the newest that is near enough, amended to hold `tree`.
    pub(super) fn for_tree(&self, build: &str, tree: &Tree, precompile: Option<&str>) -> Result<Option<Layer>, Halt> {
        let marks = LazyCell::new(|| tree.marks());
        for Footing { layer, files, .. } in self.lock().iter().filter(|known| known.build == build) {
            let is_near = |delta: &Delta| delta.sent_bytes <= MOST_BYTES && delta.sent.len() <= MOST_FILES;
            let Some(delta) = Delta::between(files, &marks).filter(is_near) else { continue };
            let files = delta.sent.iter().filter_map(|path| tree.version(path).transpose());
            if let Some(script) = delta.script(files.collect::<Result<_, _>>()?, precompile) {
                return Ok(Some(layer.amended(script)));
            }
        }
        Ok(None)
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Footing>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::process::Command;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::git::{FileChange, FileMode, FileVersion};

    const PATHS: [&str; 6] = ["a.py", "-rf *", "it's\n$(here)", "shop/b.py", "shop/in/c.py", "é/\\d"];

    fn tree_of(files: &[(&str, FileMode, &[u8])]) -> Tree {
        let change = |&(path, mode, content): &(&str, FileMode, &[u8])| FileChange {
            path: path.into(),
            before: None,
            after: Some(FileVersion { mode, content: content.into() }),
        };
        let empty = Tree::of_folder(tempfile::tempdir().unwrap().path(), None).unwrap();
        empty.edited(&files.iter().map(change).collect::<Vec<_>>()).unwrap()
    }

    fn any_tree(modes: &'static [FileMode]) -> impl Strategy<Value = Vec<(&'static str, FileMode, String)>> {
        let file =
            (prop::sample::select(&PATHS[..]), prop::sample::select(modes), "[a'\"\\\\%$`!^\r\n\u{1}\u{81}é-]{1,6}");
        prop::collection::vec(file, 0..6)
    }

    fn has_empty_folder(folder: &Path) -> bool {
        let found = Command::new("find").arg(folder).args(["-mindepth", "1", "-type", "d", "-empty"]).output();
        !found.unwrap().stdout.is_empty()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(15), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_shell_turns_the_footings_files_into_the_trees(
            from in any_tree(&[FileMode::Plain, FileMode::Executable, FileMode::Link]),
            to in any_tree(&[FileMode::Plain, FileMode::Executable]),
        ) {
            let [from, to] = [from, to].map(|files| {
                tree_of(&files.iter().map(|(path, mode, text)| (*path, *mode, text.as_bytes())).collect::<Vec<_>>())
            });
            let (store, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
            from.pack(&store.path().join("from"), store.path()).unwrap();
            Tree::unpack(&store.path().join("from"), folder.path()).unwrap();

            let delta = Delta::between(&from.marks(), &to.marks()).unwrap();
            let files = delta.sent.iter().map(|path| to.version(path).unwrap().unwrap()).collect();
            let script = delta.script(files, None).unwrap();
            prop_assert!(Command::new("sh").args(["-ec", &script]).current_dir(&folder).status().unwrap().success());
            prop_assert_eq!(Tree::of_folder(folder.path(), None).unwrap().marks(), to.marks());
            prop_assert!(!has_empty_folder(folder.path()));
        }
    }

    #[test]
    fn a_tree_is_set_up_by_itself_when_its_build_differs_or_a_script_cannot_carry_its_files() {
        let footings = Footings::default();
        footings.offer("build", &Layer::of_image("image"), &tree_of(&[("a", FileMode::Plain, b"1")]));
        let serves = |build: &str, mode, content: &[u8]| {
            footings.for_tree(build, &tree_of(&[("a", mode, content)]), None).is_ok_and(|layer| layer.is_some())
        };
        assert!(serves("build", FileMode::Plain, b"2"));
        assert!(!serves("another", FileMode::Plain, b"2") && !serves("build", FileMode::Link, b"2"));
        for content in [&b"\0"[..], b"\xff", &[b'x'; MOST_BYTES as usize + 1]] {
            assert!(!serves("build", FileMode::Plain, content));
        }
        footings.withdraw();
        assert!(!serves("build", FileMode::Plain, b"2"));
    }
}
