//! A bundle that an earlier version wrote still opens. Those in `tests/bundles/` are never written again.

use crate::support::{Project, in_repository};

#[test]
fn a_bundle_from_before_kits_is_whole_and_its_report_is_read() {
    let (project, bundle) = (Project::new(&[]), in_repository("tests/bundles/format-1-without-kit.zip"));
    let bundle = bundle.to_str().expect("a plain path");
    let checked = project.run(&["check", bundle]);
    assert!(checked.code == 0 && checked.stdout.contains("21 files as in SHA256SUMS"), "{}", checked.stdout);
    let compared = project.run(&["compare", bundle]).stdout;
    assert!(compared.contains("IndexError: list index out of range") && compared.contains("v1:385d9d2ad6143de8"));
}
