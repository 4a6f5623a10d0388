//! Minimising and the proposed regression test, in real containers.

use serde_json::{Value, json};

use crate::support::{PYTHON, Project, assert_status};

const SHOP: &str = "\
def total(prices, rounded=False):
    return sum(price + 0 for price in prices)

def cheapest_first(prices):
    return prices

def load(path):
    return [int(line) for line in open(path)]
";
const TYPE_ERROR: &str = "TypeError: unsupported operand type(s) for +: 'NoneType' and 'int'";
const NOISY: &str = "\
import os
import shop
print('starting', os.name)
prices = [1, 2, None, 4]
for _ in range(2):
    print(shop.total(prices, rounded=True))
print('done')";
const UNSORTED: &str = "# Prices come back unsorted\n\n```python\nimport shop\nprint('debugging')\nprices = [30, 10, 20]\n\
prices = shop.cheapest_first(prices)\nprint(prices)\n```\n\n## Actual output\n\n```\n[30, 10, 20]\n```\n\n\
## Expected output\n\n```\n[10, 20, 30]\n```\n";

fn shop(more: &[(&str, &str)]) -> Project {
    let files = [("pyproject.toml", "[project]\nname = \"shop\"\nversion = \"1.0\"\n"), ("shop/__init__.py", SHOP)];
    Project::new(&[&files, more].concat()).warm()
}

fn crash_report(code: &str, error: &str) -> String {
    format!("# It crashes\n\n```python\n{code}\n```\n\n```\n{error}\n```\n")
}

fn source(report: &Value) -> &str {
    report["minimized"]["source"].as_str().unwrap_or_else(|| panic!("{report:#}"))
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_snippet_shrinks_to_what_fails_and_becomes_a_pytest_test() {
    let project =
        shop(&[("tests/test_shop.py", "import shop\n\ndef test_nothing():\n    assert shop.total([]) == 0\n")]);
    let report = project.reproduce(PYTHON, &crash_report(NOISY, TYPE_ERROR), &["--minimize"]);
    assert_status(&report, "reproduced");
    assert_eq!(source(&report), "import shop\nprices = [None]\nshop.total(prices)\n");
    assert_eq!(report["minimized"]["stop"], "minimal");
    assert_eq!(project.read(".reproforge/minimized/files/_reproforge/repro.py"), source(&report));
    assert_eq!(project.commands("minimized").len(), 3);
    assert_eq!(report["attempts"].as_array().map(Vec::len), Some(3));
    assert_eq!(report["regression_test"]["test"]["framework"], "pytest", "{report:#}");
    let test = project.read(".reproforge/regression-test/tests/test_bug_crashes.py");
    assert!(test.ends_with("def test_bug_crashes():\n    prices = [None]\n    shop.total(prices)\n"), "{test}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_configuration_turns_it_on_and_bounds_its_trials() {
    let project =
        shop(&[(".reproforge.yml", "minimization: {enabled: true, max_trials: 3}\nreproduction_attempts: 1\n")]);
    let report = project.reproduce(PYTHON, &crash_report(NOISY, TYPE_ERROR), &[]);
    assert_eq!((&report["minimized"]["trials"], &report["minimized"]["stop"]), (&json!(3), &json!("max-trials")));
    assert!(source(&report).contains("shop.total"));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn commands_go_unless_the_failure_would_change() {
    let project = shop(&[]);
    let (needed, fails) = ("echo x >/tmp/prices", "python -c 'import shop; shop.load(\"/tmp/prices\")'");
    let commands = ["echo one", needed, "ls", fails, "echo never"].map(|line| ["--command", line]);
    let report = project.local(PYTHON, &[commands.as_flattened(), &["--minimize", "--attempts", "1"]].concat());
    assert_eq!(report["minimized"]["commands"], json!([needed, fails]), "{report:#}");
    assert_eq!(report["regression_test"]["test"]["framework"], "unittest", "{report:#}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_input_file_shrinks_too() {
    let project = shop(&[]);
    let crash = crash_report(
        "import shop\nshop.load('prices.txt')",
        "ValueError: invalid literal for int() with base 10: 'free\\n'",
    );
    let issue = format!("{crash}\n`prices.txt`:\n\n```text\n1\n2\nfree\n4\n```\n");
    let report = project.reproduce(PYTHON, &issue, &["--minimize", "--attempts", "1"]);
    assert_status(&report, "reproduced");
    assert_eq!(project.read(".reproforge/minimized/files/prices.txt"), "free\n");
    assert_eq!(project.read(".reproforge/regression-test/prices.txt"), "free\n");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn wrong_output_still_comes_from_the_project_with_or_without_a_fix() {
    let project = shop(&[]);
    let smallest = "import shop\nprices = [30, 10, 20]\nprices = shop.cheapest_first(prices)\nprint(prices)\n";
    let report = project.reproduce(PYTHON, UNSORTED, &["--minimize", "--attempts", "1"]);
    assert_eq!((source(&report), &report["minimized"]["cautious"]), (smallest, &json!(true)));
    assert_eq!(report["regression_test"]["test"]["passes_with_fix"], Value::Null, "{report:#}");
    assert!(
        project
            .read(".reproforge/regression-test/tests/test_prices_come_back_unsorted.py")
            .contains("== \"[10, 20, 30]\"")
    );

    let buggy = project.commit();
    project.write("shop/__init__.py", &SHOP.replace("return prices", "return sorted(prices)"));
    let fixed = project.commit();
    let report = project.reproduce(PYTHON, UNSORTED, &["--minimize", "--revision", &buggy, "--fix", &fixed]);
    assert_eq!((source(&report), &report["minimized"]["absent_at_good"]), (smallest, &json!(true)));
    assert_eq!(report["regression_test"]["test"]["passes_with_fix"], true, "{report:#}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_transcript_keeps_the_cell_that_the_claim_is_about() {
    let project = shop(&[]);
    let issue = "# Unsorted\n\n```pycon\n>>> import os\n>>> import shop\n>>> unused = 1\n>>> shop.cheapest_first([30, 10])\n[30, 10]\n```\n\nExpected `[10, 30]`.\n";
    let report = project.reproduce(PYTHON, issue, &["--minimize", "--attempts", "1"]);
    assert_eq!(source(&report), "import shop\nshop.cheapest_first([30, 10])\n");
    assert!(project.read(".reproforge/regression-test/tests/test_bug_unsorted.py").contains("== \"[10, 30]\""));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_flaky_bug_is_minimised() {
    let project = shop(&[("shop/luck.py", "import random\n\ndef draw():\n    return [1][random.random() < 0.7]\n")]);
    let issue = crash_report("from shop.luck import draw\nprint('go')\ndraw()", "IndexError: list index out of range");
    // A cut that holds is missed in all of its tries about once in twenty, so a miss is tried again.
    let reports = (0..4).map(|_| project.reproduce(PYTHON, &issue, &["--minimize", "--attempts", "10"]));
    let is_cut = |report: &Value| report["status"] == "flaky" && !source(report).contains("print");
    let report = reports.into_iter().find(is_cut).expect("no flaky run was minimised");
    assert_eq!(source(&report), "from shop.luck import draw\ndraw()\n");
    assert_eq!(report["minimized"]["attempts"], 10);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_test_that_does_not_fail_is_not_proposed_and_a_plain_run_has_none() {
    let conftest = "import shop\nshop.total = lambda *_, **__: 0\n";
    let project = shop(&[("tests/conftest.py", conftest), ("tests/test_shop.py", "def test_nothing():\n    pass\n")]);
    let issue = crash_report("import shop\nshop.total([None])", TYPE_ERROR);
    let report = project.reproduce(PYTHON, &issue, &["--attempts", "1"]);
    assert_eq!((&report["minimized"], &report["regression_test"]), (&Value::Null, &Value::Null));
    let report = project.reproduce(PYTHON, &issue, &["--minimize", "--attempts", "1"]);
    assert_eq!(report["regression_test"]["test"], Value::Null, "{report:#}");
    assert!(report["regression_test"]["why_none"].as_str().is_some_and(|why| why.contains("did not fail")));
    assert!(!project.path().join(".reproforge/regression-test").exists());
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_call_that_makes_the_error_a_bug_stays() {
    let queue =
        "class Queue(list):\n    def put(self, item):\n        pass\n\n    def take(self):\n        return self[0]\n";
    let project = shop(&[("shop/queue.py", queue)]);
    let needed = "from shop.queue import Queue\nqueue = Queue()\nqueue.put(1)\n";
    let issue = crash_report(&format!("{needed}print('go')\nqueue.take()"), "IndexError: list index out of range");
    let report = project.reproduce(PYTHON, &issue, &["--minimize", "--attempts", "1"]);
    assert_eq!(source(&report), format!("{needed}queue.take()\n"));
}
