use std::os::unix::fs::symlink;

use super::*;
use crate::git::testing::Scratch;
use crate::language::Files;

fn work_tree(scratch: &Scratch) -> Tree {
    Tree::of_folder(&scratch.path(), Some(&scratch.repo())).unwrap()
}

#[test]
fn the_work_tree_has_tracked_and_new_files_but_no_ignored_ones() {
    let scratch = Scratch::new();
    scratch.commit(&[("tracked.log", "1"), ("deleted.py", "")]);
    scratch.commit(&[(".gitignore", "*.log\n")]);
    ["new.py", "ignored.log", ".reproforge/report.json"].iter().for_each(|path| scratch.write(path, ""));
    std::fs::remove_file(scratch.path().join("deleted.py")).unwrap();
    assert_eq!(work_tree(&scratch).paths(), [".gitignore", "new.py", "tracked.log"]);
}

#[test]
fn a_link_never_brings_an_outside_file_in() {
    let (scratch, outside) = (Scratch::new(), Scratch::new());
    outside.write("key", "private");
    scratch.commit(&[("folder/key", "public"), ("real.yml", "text")]);
    std::fs::remove_dir_all(scratch.path().join("folder")).unwrap();
    symlink(outside.path(), scratch.path().join("folder")).unwrap();
    symlink("../key", scratch.path().join("out.yml")).unwrap();
    symlink("./real.yml", scratch.path().join("in.yml")).unwrap();
    let tree = work_tree(&scratch);
    assert_eq!(tree.paths(), ["folder", "in.yml", "out.yml", "real.yml"]);
    assert_eq!(tree.text("in.yml").unwrap().as_deref(), Some("text"));
    assert!(matches!(tree.text("out.yml"), Err(WorkspaceError::LinkOut(_))));
    assert!(matches!(tree.text("folder/key"), Err(WorkspaceError::LinkOut(_))));
}

#[test]
fn a_packed_tree_comes_back_the_same() {
    let scratch = Scratch::new();
    scratch.write(&format!("{}/deep.txt", "long-name/".repeat(20)), "deep");
    symlink("/etc/passwd", scratch.path().join("link")).unwrap();
    let (tree, store) = (work_tree(&scratch), tempfile::tempdir().unwrap());
    tree.pack(&store.path().join("tree.tar.gz"), store.path()).unwrap();
    let unpacked = Tree::unpack(&store.path().join("tree.tar.gz"), &store.path().join("files")).unwrap();
    assert_eq!(unpacked.key(), tree.key());
}

#[test]
fn an_edit_changes_the_key_and_is_never_packed_under_the_old_one() {
    let scratch = Scratch::new();
    scratch.commit(&[("a.py", "1"), ("setup.py", "")]);
    let before = work_tree(&scratch);
    scratch.write("a.py", "2");
    let (after, manifests) = (work_tree(&scratch), ["setup.py".to_owned()]);
    assert_ne!(before.key(), after.key());
    assert_eq!(before.key_of(&manifests), after.key_of(&manifests));
    let store = scratch.path().join(".git");
    assert!(matches!(before.pack(&store.join("tree.tar.gz"), &store), Err(WorkspaceError::Changed(_))));
}

#[test]
fn a_workspace_that_overlaps_a_forbidden_path_is_refused() {
    let scratch = Scratch::new();
    ["vault/inner/a", "project/a"].iter().for_each(|path| scratch.write(path, ""));
    symlink(scratch.path().join("vault"), scratch.path().join("alias")).unwrap();
    let forbidden = [scratch.path().join("alias").display().to_string()];
    let refusal = |folder: &str| check_allowed(&scratch.path().join(folder), &forbidden).err().map(|r| r.to_string());
    assert!(refusal("vault/inner").unwrap().contains("lies in"));
    assert!(refusal("").unwrap().contains("contains"));
    assert_eq!(refusal("project"), None);
}
