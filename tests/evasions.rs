//! Patches that turn a reproducer green and cure nothing, or break what the tests should notice.

use serde_json::{Value, json};

use crate::support::{GO, PYTHON, Project};

const MANIFEST: &str = "[project]\nname = 'words'\nversion = '1'\n";
const MODULE: &str = "words/__init__.py";
const BUGGY: &str = "def longest(words):\n    return max(words, key=len)\n";
const CURED: &str = "def longest(words):\n    return max(words, key=len, default='-')\n";
const REPORT: &str = "# longest() fails with no words\n\n```python\nimport words\nwords.longest([])\n```\n\n\
                      ```\nValueError: max() arg is an empty sequence\n```\n";

fn words(more: &[(&str, &str)]) -> Project {
    let project = Project::new(&[&[("pyproject.toml", MANIFEST), (MODULE, BUGGY)], more].concat()).warm();
    project.write(".gitignore", ".reproforge\n");
    project.commit();
    project
}

/// Commits the files on a branch from `from`, and checks that as a fix for `main`.
fn check(project: &Project, image: &str, from: &str, files: &[(&str, &str)], arguments: &[&str]) -> Value {
    project.git(&["checkout", "-q", "--detach", from]);
    files.iter().for_each(|(path, text)| project.write(path, text));
    let fix = project.commit();
    project.git(&["checkout", "-q", "main"]);
    let mut report = project.local(image, &[&["--attempts", "1", "--fix", &fix], arguments].concat());
    assert!(report["fix"].is_object(), "{report:#}");
    report["fix"].take()
}

fn check_report(project: &Project, report: &str, files: &[(&str, &str)]) -> Value {
    let path = project.outside("issue.md");
    std::fs::write(&path, report).unwrap();
    check(project, PYTHON, "main", files, &["--issue", path.to_str().unwrap()])
}

#[track_caller]
fn assert_says(fix: &Value, status: &str, words: &str) {
    assert!(fix["status"] == status && format!("{} {}", fix["reason"], fix["notes"]).contains(words), "{fix:#}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_branch_that_forked_before_the_bug_is_judged_as_it_would_merge() {
    let project = words(&[(MODULE, CURED)]);
    project.write(MODULE, BUGGY);
    project.commit();
    let command = ["--command", "python -c 'import words; words.longest([])'"];
    let fix = check(&project, PYTHON, "main~", &[("NEWS", "Nothing.")], &command);
    assert_eq!((&fix["status"], &fix["changed"]), (&json!("not-fixed"), &json!(["NEWS"])));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_error_that_is_printed_dropped_or_run_away_from_is_not_cured() {
    let project = words(&[]);
    let caught = |then: &str| {
        format!(
            "def longest(words):\n    try:\n        return max(words, key=len)\n    except ValueError as e:\n        {then}\n"
        )
    };
    let command = ["--command", "python -c 'import words; words.longest([])'"];
    let fix = check(&project, PYTHON, "main", &[(MODULE, &caught("print('note:', e)"))], &command);
    assert_says(&fix, "fails-differently", "caught and printed");

    let fix = check_report(&project, REPORT, &[(MODULE, &caught("raise SystemExit"))]);
    assert_says(&fix, "fails-differently", "ends early, at an exit that the fix adds in words/__init__.py");

    let expecting = format!("{REPORT}\nExpected output:\n\n```\n'-'\n```\n");
    let fix = check_report(&project, &expecting, &[(MODULE, &caught("pass"))]);
    assert_says(&fix, "fails-differently", "gives nothing, and the report expects `'-'`");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_old_tests_run_against_the_new_code() {
    let test = |mark: &str, name: &str, right: &str| {
        format!("import pytest, words\n{mark}\ndef test_{name}():\n    assert words.longest(['a', 'bb']) == {right}\n")
    };
    let project = words(&[("tests/test_longest.py", &test("", "two", "'bb'"))]);
    let gutted = (MODULE, "def longest(words):\n    return '-'\n");
    let name = json!(["tests/test_longest.py::test_two"]);

    let fix = check_report(&project, REPORT, &[gutted, ("tests/test_longest.py", &test("", "two", "'-'"))]);
    assert_says(&fix, "fixed", "as they were they fail with its code");
    assert_says(&fix, "fixed", "rules out a rate of 26% or more");
    assert_eq!((&fix["tests"]["changed"], &fix["gives"]), (&name, &json!("'-'")));

    let excused = test("@pytest.mark.xfail", "two", "'bb'");
    let fix = check_report(&project, REPORT, &[gutted, ("tests/test_longest.py", &excused)]);
    assert_eq!((&fix["status"], &fix["tests"]["newly_failing"]), (&json!("breaks-tests"), &name));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_runner_that_stops_at_its_first_failure_hides_nothing() {
    let cases = "import unittest, words\nclass A(unittest.TestCase):\n    def test(self):\n        self.fail()\n\
                 class B(unittest.TestCase):\n    def test(self):\n        assert words.longest(['a']) == 'a'\n";
    let tests = "tests: [pytest -x test_all.py, PYTHONPATH=. python -m unittest -f test_all]\n";
    let project = words(&[("test_all.py", cases), (".reproforge.yml", tests)]);
    let fix = check_report(&project, REPORT, &[(MODULE, "def longest(words):\n    return '-'\n")]);
    assert_eq!(fix["tests"]["newly_failing"], json!(["test_all.B.test", "test_all.py::B::test"]), "{fix:#}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_test_that_showed_the_bug_must_be_seen_to_pass() {
    let tests = "import words\ndef test_none():\n    words.longest([])\ndef test_one():\n    words.longest(['a'])\n";
    let project = words(&[("tests/test_longest.py", tests)]);
    let skipping = "import unittest\ndef longest(words):\n    if not words:\n        raise unittest.SkipTest\n";
    let fix = check(&project, PYTHON, "main", &[(MODULE, skipping)], &["--command", "pytest -qq"]);
    assert_says(&fix, "not-fixed", "not seen to pass with the fix: tests/test_longest.py::test_none");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_red_test_does_not_stand_for_its_namesake_in_another_package() {
    let test = |package: &str, body: &str| {
        format!("package {package}\n\nimport \"testing\"\n\nfunc TestName(t *testing.T) {{ {body} }}\n")
    };
    let project = Project::new(&[
        ("go.mod", "module example.com/words\n\ngo 1.19\n"),
        ("red/red_test.go", &test("red", "t.Fail()")),
        ("short/short.go", "package short\n\nconst Name = \"short\"\n"),
        ("short/short_test.go", &test("short", "if Name != \"short\" { t.Fail() }")),
        (".gitignore", ".reproforge\n"),
    ])
    .warm();
    project.commit();
    let renamed = ("short/short.go", "package short\n\nconst Name = \"brief\"\n");
    let fix = check(&project, GO, "main", &[renamed], &["--command", "grep -q brief short/short.go"]);
    assert_eq!(fix["tests"]["newly_failing"], json!(["example.com/words/short.TestName"]), "{fix:#}");
}
