//! A regression test in the form in which it can be merged.

use super::reproducer::{Reproducer, TEST_FOLDER};
use crate::git::{FileChange, FileMode, FileVersion, patch};
use crate::language::TextFile;
use crate::prepare::Bench;
use crate::request::Halt;

/// Writes the test's files into the bundle as one patch from the root of the repository, and gives its path.
pub fn file_test_as_patch(bench: &Bench, test: &Reproducer) -> Result<String, Halt> {
    let folder = bench.lab.subject.repo.as_ref().and_then(|repo| repo.folder());
    let change = |file: &TextFile| {
        let path = file.name();
        let before = bench.checkout.tree.version(path)?;
        let after = Some(FileVersion { mode: FileMode::Plain, content: file.bytes() });
        Ok(FileChange { path: folder.as_ref().map_or(path.into(), |folder| format!("{folder}/{path}")), before, after })
    };
    let changes = test.inputs.iter().map(change).collect::<Result<Vec<_>, Halt>>()?;
    Ok(bench.lab.recorder.draft.put(&format!("{TEST_FOLDER}.patch"), patch(&changes)?)?)
}
