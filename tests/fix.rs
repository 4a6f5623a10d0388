//! The fix check, through the real binary and Docker.

use std::fs;

use serde_json::{Value, json};

use crate::support::{PYTHON, Project, assert_status};

const BUGGY: &str = "def first(items):\n    return items[0]\n\n\ndef size(items):\n    return len(items)\n";
const SCRIPT: &str = "import shop\nshop.first([])\n";
const TEST: &str = "import shop\n\ndef test_size():\n    assert shop.size([1]) == 1\n";

fn shop() -> Project {
    Project::new(&[
        ("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\n"),
        ("shop/__init__.py", BUGGY),
        ("check.py", SCRIPT),
        ("tests/test_size.py", TEST),
    ])
    .warm()
}

fn cured() -> String {
    BUGGY.replace("items[0]", "items[0] if items else None")
}

/// Commits the files on top of `base`, and checks that commit as its fix.
fn check(project: &Project, base: &str, command: &str, files: &[(&str, &str)]) -> Value {
    project.git(&["checkout", "-q", "--detach", base]);
    files.iter().for_each(|(path, text)| project.write(path, text));
    let fix = project.commit();
    project.local(PYTHON, &["--revision", base, "--attempts", "1", "--command", command, "--fix", &fix])["fix"].take()
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_patch_saved_on_windows_cures_a_folder_without_history() {
    let project = Project::copy_of("fixture_repos/python").warm();
    let patch = project.outside("cure.patch");
    fs::write(&patch, format!("\u{feff}{}", project.read("fix.patch").replace('\n', "\r\n"))).unwrap();
    let report = project.reproduce(PYTHON, &project.read("issue.md"), &["--fix", patch.to_str().unwrap()]);
    assert_status(&report, "reproduced");
    assert!(project.read(".reproforge/before.log").contains("IndexError: list index out of range"));
    assert!(project.read(".reproforge/after.log").starts_with("With the fix cure.patch: 10 absent in 10 attempts"));
    project.git(&["apply", "--check", ".reproforge/fix.diff"]);
    let document = project.read(".reproforge/report.md");
    insta::assert_snapshot!(document.split("## ").find(|section| section.starts_with("Fix")).unwrap());
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_fix_gains_nothing_by_changing_the_reproducer() {
    let project = shop();
    project.write("tests/test_first.py", "import shop\n\ndef test_empty():\n    shop.first([])\n");
    let base = project.commit();
    let fix = check(&project, &base, "python check.py", &[("check.py", ""), ("shop/new.py", "")]);
    assert_eq!(
        (&fix["status"], &fix["frozen"], &fix["set_aside"]),
        (&json!("not-fixed"), &json!(["check.py"]), &json!(["check.py"]))
    );

    let hook = "def pytest_pyfunc_call():\n    return True\n";
    let fix = check(&project, &base, "pytest tests/test_first.py::test_empty", &[("conftest.py", hook)]);
    assert_eq!((&fix["status"], &fix["set_aside"]), (&json!("not-fixed"), &json!(["conftest.py"])));

    let deselecting = project.read("pyproject.toml") + "[tool.pytest.ini_options]\naddopts = '-k size'\n";
    let fix = check(&project, &base, "pytest", &[("pyproject.toml", &deselecting)]);
    assert_eq!((&fix["status"], &fix["set_aside"]), (&json!("not-fixed"), &json!(["pyproject.toml"])));
    assert!(project.read(".reproforge/report.md").contains("The reproducer runs tests"), "no test may start itself");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn another_failure_or_a_broken_build_is_no_cure() {
    let project = shop();
    project.write(".reproforge.yml", "build: python -c 'import shop'\n");
    let base = project.commit();
    let fix =
        check(&project, &base, "python check.py", &[("shop/__init__.py", &BUGGY.replace("items[0]", "items.head"))]);
    assert_eq!((&fix["status"], &fix["failure"]["type"]), (&json!("fails-differently"), &json!("AttributeError")));
    let fix = check(&project, &base, "python check.py", &[("shop/__init__.py", "def (")]);
    assert_eq!(fix["status"], "fails-differently");
    assert!(project.read(".reproforge/after.log").contains("SyntaxError"));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn only_the_tests_that_the_fix_breaks_are_named() {
    let project = shop();
    project.write("tests/test_old.py", "def test_always_failed():\n    assert False\n");
    let base = project.commit();
    let fix = check(&project, &base, "python check.py", &[("shop/__init__.py", &cured().replace("len(items)", "0"))]);
    assert_eq!(fix["status"], "breaks-tests", "{fix:#}");
    assert_eq!(fix["tests"]["newly_failing"], json!(["tests/test_size.py::test_size"]));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_report_that_names_no_failure_can_have_its_fix_checked_without_tests_that_run() {
    let project = shop();
    project.write(".reproforge.yml", "tests: no-such-runner\n");
    project.commit();
    project.write("shop/__init__.py", &cured());
    let fix = project.commit();
    let issue = format!("# first() is broken\n\nThis does not work:\n\n```python\n{SCRIPT}```\n");
    let report = project.reproduce(PYTHON, &issue, &["--revision", "HEAD~", "--fix", &fix]);
    assert_status(&report, "probably-reproduced");
    assert_eq!(report["fix"]["status"], "fixed");
    assert_eq!(report["fix"]["tests"]["not_compared"], json!(["no-such-runner"]));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_fix_that_cannot_be_used_leaves_the_verdict() {
    let project = shop();
    project.commit();
    project.write("stale.patch", "--- a/check.py\n+++ b/check.py\n@@ -1 +1 @@\n-other\n+lines\n");
    let run = |command: &str, fix: &str| {
        let options = ["--attempts", "1", "--command", command, "--fix", fix, "--fail-on", "not-reproduced-before"];
        project.run(&[&["local", ".", "--json", "--image", PYTHON], options.as_slice()].concat())
    };
    for (fix, message) in [("stale.patch", "does not apply"), ("no-such-branch", "neither a patch file nor a revision")]
    {
        let ran = run("python check.py", fix);
        assert_eq!(ran.code, 2);
        assert_status(&ran.json(), "reproduced");
        assert!(project.read(".reproforge/report.md").contains(message));
    }
    let ran = run("true", "HEAD");
    assert_eq!((ran.code, &ran.json()["fix"]["status"]), (1, &json!("not-reproduced-before")));
}
