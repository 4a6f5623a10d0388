//! What an earlier version wrote still opens, replays and resumes. The files in `tests/bundles/` are never written again.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Project, assert_status, in_repository, output_of};

#[test]
fn a_bundle_from_before_kits_is_whole_and_its_report_is_read() {
    let (project, bundle) = (Project::new(&[]), in_repository("tests/bundles/format-1-without-kit.zip"));
    let bundle = bundle.to_str().expect("a plain path");
    let checked = project.run(&["check", bundle]);
    assert!(checked.code == 0 && checked.stdout.contains("21 files as in SHA256SUMS"), "{}", checked.stdout);
    let compared = project.run(&["compare", bundle]).stdout;
    assert!(compared.contains("IndexError: list index out of range") && compared.contains("v1:385d9d2ad6143de8"));
}

const RUN: &str = "20261227-121707-29541c";
const FINGERPRINT: &str = "v1:3f102407491e78d7";
const KIT: &str = "repro/issue-1";

/// What version 0.1.0 left of one run: its repository with the exported kit, its archive, and the bundle as a zip.
fn released() -> (Project, String) {
    let project = Project::new(&[]);
    let mut tar = Command::new("tar");
    tar.args(["--no-same-owner", "-xzf"]).arg(in_repository("tests/bundles/format-1-kit-and-archive.tar.gz"));
    output_of(tar.current_dir(project.outside("")));
    (project, in_repository("tests/bundles/format-1.zip").display().to_string())
}

#[test]
fn a_released_bundle_kit_and_archive_open_whole() {
    let (project, bundle) = released();
    for source in [&bundle, KIT] {
        let checked = project.run(&["check", source]);
        assert_eq!(checked.code, 0, "{}{}", checked.stdout, checked.stderr);
        assert!(project.run(&["compare", source]).stdout.contains(FINGERPRINT), "{source}");
    }

    let stored = fs::read(project.outside(&format!("home/runs/{RUN}/bundle/report.json"))).unwrap();
    assert_holds(&project.run(&["inspect", RUN, "--json"]).json(), &serde_json::from_slice(&stored).unwrap());
    assert_eq!(project.run(&["export", RUN, "-o", "../again.zip"]).code, 0);
    assert_eq!(files_in(&project.outside("again.zip")), files_in(bundle.as_ref()));
}

/// Every field of `written` is in `read`, which may have more.
fn assert_holds(read: &Value, written: &Value) {
    match written {
        Value::Object(fields) => fields.iter().for_each(|(name, field)| assert_holds(&read[name], field)),
        Value::Array(items) if read.as_array().is_some_and(|read| read.len() == items.len()) => {
            items.iter().enumerate().for_each(|(at, item)| assert_holds(&read[at], item));
        }
        _ => assert_eq!(read, written),
    }
}

/// The name and checksum of each.
fn files_in(zip: &Path) -> BTreeMap<String, u32> {
    let mut zip = zip::ZipArchive::new(fs::File::open(zip).unwrap()).unwrap();
    let count = zip.len();
    let describe = |at| zip.by_index(at).map(|file| (file.name().unwrap().into_owned(), file.crc32())).unwrap();
    (0..count).map(describe).collect()
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_released_bundle_and_kit_replay_and_a_released_run_resumes() {
    let (project, bundle) = released();
    let project = project.warm();
    let assert_same_failure = |report: &Value| {
        assert_status(report, "reproduced");
        assert_eq!(report["failure"]["fingerprint"], FINGERPRINT);
    };
    for source in [&bundle, KIT] {
        let report = project.run(&["replay", source, "--json", "--attempts", "1", "--output", "../replayed"]).json();
        assert_same_failure(&report);
        assert_eq!(report["replay"]["same_failure"], true);
    }
    // It runs on the stored files, and not on these.
    project.write("shop.py", "def price(item):\n    return 0\n");
    let resumed = project.run(&["resume", RUN, "--json"]).json();
    assert_same_failure(&resumed);
    assert_eq!(resumed["resumed_from"], RUN);
}
