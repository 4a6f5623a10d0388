use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use super::archive::StoredRun;
use super::*;
use crate::report::samples;
use crate::verdict::{Outcome, Status};

fn stored(root: &Path, odd_file: &str) -> StoredRun {
    let archive = Archive::open(root).unwrap();
    let draft = archive.draft().unwrap();
    draft.put(odd_file, "content").unwrap();
    archive.keep(draft, &samples::report(Status::Reproduced, &[Outcome::Matched]), None::<&()>).unwrap()
}

#[test]
fn hostile_names_stay_inside_and_the_sums_hold_after_zipping() {
    let root = tempfile::tempdir().unwrap();
    let run = stored(root.path(), "artifacts/../../a\nb\\c:d");
    let mut zipped = io::Cursor::new(Vec::new());
    zip(&run.bundle(), &mut zipped).unwrap();
    let unpacked = root.path().join("unpacked");
    ::zip::ZipArchive::new(zipped).unwrap().extract(&unpacked).unwrap();
    assert!(unpacked.join("artifacts/_../_../a_b_c_d").is_file());
    assert!(
        Command::new("sha256sum").args(["--quiet", "-c", SUMS_FILE]).current_dir(&unpacked).status().unwrap().success()
    );
    assert_eq!(read_report(&unpacked).unwrap(), samples::report(Status::Reproduced, &[Outcome::Matched]));
}

#[test]
fn only_an_earlier_bundle_is_replaced() {
    let (root, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let out = root.path().join("deep/out");
    let destination = Destination::new(&out, root.path()).unwrap();
    destination.place(&stored(root.path(), "first.txt").bundle()).unwrap();
    destination.place(&stored(other.path(), "second.txt").bundle()).unwrap();
    assert!(out.join("second.txt").exists() && !out.join("first.txt").exists());
    assert_eq!(fs::read_dir(root.path().join("deep")).unwrap().count(), 1);

    fs::write(out.join("my-notes.txt"), "").unwrap();
    for taken in [&out, &out.join("my-notes.txt"), &root.path().join("deep")] {
        assert!(matches!(Destination::new(taken, root.path()), Err(BundleError::Occupied { .. })));
    }
}

#[test]
fn nothing_is_written_through_a_link() {
    let (project, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let project = project.path().canonicalize().unwrap();
    symlink(elsewhere.path(), project.join("link")).unwrap();
    for path in ["link", "link/", "link/out"] {
        assert!(matches!(Destination::new(&project.join(path), &project), Err(BundleError::Link(_))), "{path}");
    }
}

#[test]
fn a_newer_format_names_the_version_that_reads_it() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(REPORT_FILE), r#"{"schema_version": 2, "reproforge_version": "3.1.0"}"#).unwrap();
    assert!(read_report(folder.path()).unwrap_err().to_string().ends_with("upgrade to 3.1.0 or later"));
}
