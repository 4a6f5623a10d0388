//! Git LFS keeps a pointer in the place of a file. A pointer never stands in for its file in a sandbox.

use std::path::Path;

use super::folder::hash_of;
use super::tree::{Entry, EntryContent};
use super::{Tree, WorkspaceError};
use crate::git::{FileMode, Repo};
use crate::language::Files;

const POINTER_BYTES: std::ops::Range<u64> = 120..1024;

/// Each pointer gives way to its file, from the repository's store or its work tree. One that has none is left out.
pub(super) fn with_large_files(tree: Tree, repo: Option<&Repo>) -> Result<Tree, WorkspaceError> {
    let asks_for_them = |text: String| text.contains("filter=lfs");
    let mut attributes = tree.paths().iter().filter(|path| path.ends_with(".gitattributes"));
    // The attributes of a project in a subfolder may lie above it.
    if !attributes.any(|path| tree.read(path).is_some_and(asks_for_them)) && !repo.is_some_and(Repo::has_large_files) {
        return Ok(tree);
    }
    let (mut entries, mut lacking) = (Vec::new(), Vec::new());
    for (name, entry) in tree.entries {
        let could_point = entry.mode != FileMode::Link && POINTER_BYTES.contains(&entry.size);
        let Some((id, size)) = could_point.then(|| entry.read()).transpose()?.and_then(pointed_at) else {
            entries.push(entry);
            continue;
        };
        let is_it = |path: &Path| {
            path.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() == size)
                && hash_of(path).is_ok_and(|hash| hash == id)
        };
        match repo.and_then(|repo| repo.places_of_large_file(&entry.path, &id).into_iter().find(|path| is_it(path))) {
            Some(path) => entries.push(Entry { size, id, content: EntryContent::Disk(path), ..entry }),
            None => lacking.push(name),
        }
    }
    let mut whole = Tree::new(entries)?;
    (whole.unfetched, whole.lacking_large_files) = (tree.unfetched, lacking);
    Ok(whole)
}

/// The SHA-256 and the size of a pointer's file.
fn pointed_at(content: Vec<u8>) -> Option<(String, u64)> {
    let text = String::from_utf8(content).ok().filter(|text| text.starts_with("version https://git-lfs"))?;
    let found = pattern!(r"\noid sha256:([0-9a-f]{64})\s+size (\d+)").captures(&text)?;
    Some((found[1].into(), found[2].parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::super::tree::content_id;
    use super::*;
    use crate::git::testing::Scratch;

    #[test]
    fn a_pointer_gives_way_to_its_file_or_is_left_out() {
        let id = |text: &str| content_id(text.as_bytes());
        let pointer =
            |text: &str| format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 3\n", id(text));
        let scratch = Scratch::new();
        let [one, two, six] = ["one", "two", "six"].map(pointer);
        let plain = scratch.commit(&[("stored", &one), ("smudged", &two), ("lost", &six)]);
        assert_eq!(Tree::of_commit(&scratch.repo(), &plain).unwrap().read("lost"), Some(six));

        let commit = scratch.commit(&[(".gitattributes", "*d filter=lfs\nlost filter=lfs\n")]);
        scratch.write(&format!(".git/lfs/objects/{}/{}/{}", &id("one")[..2], &id("one")[2..4], id("one")), "one");
        scratch.write("smudged", "two");
        let repo = scratch.repo();
        for tree in [Tree::of_commit(&repo, &commit).unwrap(), Tree::of_folder(&scratch.path(), Some(&repo)).unwrap()] {
            let texts = ["stored", "smudged", "lost"].map(|path| tree.read(path));
            assert_eq!(texts, [Some("one".into()), Some("two".into()), None]);
            assert_eq!(tree.lacking_large_files, ["lost"]);
        }
    }
}
