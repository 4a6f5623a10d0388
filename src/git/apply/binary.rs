//! Git's binary patches, which libgit2 decodes and checks.

use git2::{Diff, Odb, Repository};

use crate::git::FileMode;

/// `data` is what follows the line `GIT binary patch`.
pub(super) fn apply(data: &[u8], before: &[u8]) -> Result<Vec<u8>, git2::Error> {
    let objects = Odb::new()?;
    objects.add_new_mempack_backend(1)?;
    let repository = Repository::from_odb(objects)?;
    let (blob, mut tree) = (repository.blob(before)?, repository.treebuilder(None)?);
    tree.insert("file", blob, FileMode::Plain as i32)?;
    let header = format!("diff --git a/file b/file\nindex {blob}..{blob} 100644\nGIT binary patch\n");
    let diff = Diff::from_buffer(&[header.as_bytes(), data].concat())?;
    let index = repository.apply_to_tree(&repository.find_tree(tree.write()?)?, &diff, None)?;
    let entry = index.get(0).ok_or_else(|| git2::Error::from_str("the patch leaves no file"))?;
    Ok(repository.find_blob(entry.id)?.content().into())
}
