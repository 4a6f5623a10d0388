use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::git::testing::Scratch;
use crate::workspace::Tree;

const PATCH: &str = "--- a/src/a.py\n+++ b/src/a.py\n@@ -1,3 +1,3 @@\n one\n \n-two\n+2\n";

/// What a patch makes of the one file `src/a.py`.
fn on_text(patch: impl AsRef<[u8]>, text: &str) -> Result<String, PatchError> {
    let read = |path: &str| (path == "src/a.py").then(|| FileVersion { mode: FileMode::Plain, content: text.into() });
    let after = apply(patch.as_ref(), None, &read)?.changes.pop().and_then(|change| change.after);
    Ok(after.map_or(text.into(), |after| String::from_utf8(after.content).unwrap()))
}

#[track_caller]
fn assert_turns(patch: &str, repo: Option<&Repo>, before: &Tree, after: &Tree) -> Applied {
    let applied = apply(patch.as_bytes(), repo, &|path| before.version(path).unwrap()).unwrap();
    assert_eq!(before.edited(&applied.changes).unwrap().differing_paths(after).unwrap(), [""; 0], "{patch}");
    applied
}

#[test]
fn whatever_git_writes_is_applied() {
    let scratch = Scratch::new();
    let long = "line\n".repeat(30);
    let files = [("moved", &*long), ("gone", "x\n"), ("run", "x"), ("a b", "1\n"), ("é\"", "1\n"), ("data", "\0a")];
    let first = scratch.commit(&files);
    scratch.git(&["mv", "moved", "moved here"]);
    scratch.git(&["rm", "-q", "gone"]);
    symlink("run", scratch.path().join("link")).unwrap();
    fs::set_permissions(scratch.path().join("run"), fs::Permissions::from_mode(0o755)).unwrap();
    scratch.commit(&[("moved here", &format!("{long}more")), ("a b", "2\n"), ("empty", ""), ("new/bin", "\0")]);
    let last = scratch.commit(&[("a b", "-- 3\r\n"), ("é\"", "2"), ("data", "\0b")]);
    let [before, after] = [&first, &last].map(|commit| Tree::of_commit(&scratch.repo(), commit).unwrap());
    for command in [&["diff", "--binary"][..], &["diff", "--binary", "--no-prefix"], &["format-patch", "--stdout"]] {
        assert_turns(&scratch.git(&[command, &[&first]].concat()), None, &before, &after);
    }
    let without_content = apply(scratch.git(&["diff", &first]).as_bytes(), None, &|_| None);
    assert!(matches!(without_content, Err(PatchError::NoBinaryContent(_))));
}

#[test]
fn a_plain_diff_of_two_folders_is_applied() {
    let scratch = Scratch::new();
    for (path, text) in [("v1/src/a", "1\n"), ("v1/gone", "1\n"), ("v2/src/a", "2\n"), ("v2/src/new", "3\n")] {
        scratch.write(path, text);
    }
    let diff = Command::new("diff").args(["-ruN", "v1", "v2"]).current_dir(scratch.path()).output().unwrap();
    let [before, after] = ["v1", "v2"].map(|name| Tree::of_folder(&scratch.path().join(name), None).unwrap());
    assert_turns(&String::from_utf8(diff.stdout).unwrap(), None, &before, &after);
}

#[test]
fn a_project_in_a_subfolder_takes_paths_from_either_root() {
    let scratch = Scratch::new();
    let first = scratch.commit(&[("app/a", "1\n"), ("a", "1\n")]);
    let last = scratch.commit(&[("app/a", "2\n"), ("app/new", "1\n"), ("a", "3\n")]);
    let repo = Repo::of_folder(&scratch.path().join("app")).unwrap().unwrap();
    let [before, after] = [&first, &last].map(|commit| Tree::of_commit(&repo, commit).unwrap());
    assert_eq!(assert_turns(&scratch.git(&["diff", &first]), Some(&repo), &before, &after).elsewhere, ["a"]);
    assert_turns(&scratch.git(&["diff", "--relative=app", &first]), Some(&repo), &before, &after);
}

#[test]
fn a_patch_applies_however_it_was_saved() {
    let utf16: Vec<u8> = format!("\u{feff}{PATCH}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(on_text(utf16, "one\n\ntwo\n").unwrap(), "one\n\n2\n");
    for patch in [
        PATCH.replace('\n', "\r\n"),
        format!("\u{feff}{}", PATCH.trim_end()),
        PATCH.replace("\n \n", "\n\n"),
        format!("Try this:\n```diff\n{PATCH}```\n"),
        PATCH.replace("a/src/a.py", "src/a.py.orig\t2026-01-01").replace("b/src", "./src"),
        PATCH.replace("a/src", "src").replace("b/src/a.py", "src/a.py.new"),
        PATCH.replace(" a/", " /home/me/shop/").replace(" b/", " /home/me/shop/"),
    ] {
        assert_eq!(on_text(&patch, "one\n\ntwo\n").unwrap(), "one\n\n2\n", "{patch}");
        assert_eq!(on_text(&patch, "moved\r\none\r\n\r\ntwo\r\n").unwrap(), "moved\r\none\r\n\r\n2\r\n", "{patch}");
    }
}

#[test]
fn a_patch_that_cannot_be_used_says_why() {
    let path = || "src/a.py".to_owned();
    let error = |patch: &str| on_text(patch, "one\n\ntwo\n").unwrap_err();
    assert_eq!(error("Just words.\n"), PatchError::Empty);
    assert_eq!(error(&PATCH.replace("+2\n", "")), PatchError::Damaged(6));
    assert_eq!(error(&format!("{PATCH}+uncounted\n")), PatchError::Damaged(8));
    assert_eq!(error(&PATCH.replace("a.py", "b.py")), PatchError::Missing("src/b.py".into()));
    assert_eq!(error(&PATCH.replace(" one", " uno")), PatchError::Mismatch(path(), 1));
    assert_eq!(error("--- /dev/null\n+++ b/src/a.py\n@@ -0,0 +1 @@\n+x\n"), PatchError::Exists(path()));
    assert_eq!(error("--- /dev/null\n+++ b/../x\n@@ -0,0 +1 @@\n+x\n"), PatchError::Outside("../x".into()));
    assert_eq!(on_text(PATCH, "one\n\n2\n"), Err(PatchError::AlreadyApplied(path())));
    let appending = "--- src/a.py\n+++ src/a.py\n@@ -1 +1,2 @@\n one\n+two\n";
    assert_eq!(on_text(appending, "one\ntwo\n"), Err(PatchError::AlreadyApplied(path())));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_patch_between_two_texts_turns_one_into_the_other(before in "([a-f+-]{0,2}\r?\n){0,30}a?", after in "([a-f+-]{0,2}\r?\n){0,30}b?") {
        prop_assume!(before != after);
        let version = |text: &str| Some(FileVersion { mode: FileMode::Plain, content: text.into() });
        let patch = crate::git::patch(&[FileChange { path: "src/a.py".into(), before: version(&before), after: version(&after) }]);
        prop_assert_eq!(on_text(patch.unwrap(), &before), Ok(after));
    }
}

#[test]
fn a_patch_of_very_many_changes_is_applied() {
    // Searching the whole file for each of them would take hours.
    let each = |line: &dyn Fn(usize) -> String| (0..50_000).map(line).collect::<String>();
    let hunks = each(&|at| format!("@@ -{} +{},2 @@\n name {at}\n+new\n", 2 * at + 1, 3 * at + 1));
    let after = on_text(format!("--- a/src/a.py\n+++ b/src/a.py\n{hunks}"), &each(&|at| format!("name {at}\nold\n")));
    assert!(after.unwrap() == each(&|at| format!("name {at}\nnew\nold\n")));
}
