use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{PYTHON, Project, assert_status};

fn shop(source: &str) -> Project {
    Project::new(&[("pyproject.toml", "[project]\nname = 'shop'\nversion = '1.3.0'\n"), ("shop/__init__.py", source)])
        .warm()
}

fn seeds(report: &Value) -> Vec<&str> {
    let attempts = report["attempts"].as_array().unwrap();
    attempts.iter().map(|attempt| attempt["seeds"]["PYTHONHASHSEED"].as_str().unwrap()).collect()
}

fn environment(project: &Project) -> Value {
    serde_json::from_str(&project.read(".reproforge/environment.json")).unwrap()
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_bug_that_does_not_reproduce_gets_the_differences_from_the_reporters_machine() {
    let project = shop("def total():\n    return 0\n");
    let issue = "# The total crashes\n\nOS: Windows 11\nPython: 3.8.10\nVersion: 1.2.0\n\n```python\nimport shop\nshop.total()\n```\n\n\
                 ```\nKeyError: 'total'\n```\n\n### pip freeze\n\n```\npip==20.0.2\nujson==5.1.0\n```\n";
    let report = project.reproduce(PYTHON, issue, &["--attempts", "1"]);
    assert_status(&report, "not-reproduced");
    let differences = report["drift"]["differences"].as_array().unwrap();
    let subjects: Vec<&str> = differences.iter().map(|one| one["subject"].as_str().unwrap()).collect();
    assert_eq!(subjects, ["version", "runtime", "package pip", "packages", "OS"]);
    let environment = environment(&project);
    assert_eq!(differences[2]["sandbox"], environment["packages"]["python"]["pip"]);
    assert_eq!(differences[4]["sandbox"], environment["os"]);
    for form in ["report.md", "report.html"] {
        assert!(project.read(&format!(".reproforge/{form}")).contains("pip install pip==20.0.2"), "{form}");
    }

    project.commit();
    project.git(&["tag", "v1.3.0"]);
    let report = project.reproduce(PYTHON, issue, &["--attempts", "1", "--revision", "HEAD"]);
    assert_eq!(report["drift"]["differences"][0]["sandbox"], "v1.3.0", "though its set-up needs no tag");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn each_attempt_draws_a_seed_with_which_it_runs_again() {
    let project = Project::new(&[("run.py", "import os\nprint(os.environ['PYTHONHASHSEED'], hash('a'))\n")]).warm();
    let printed =
        |attempt: &Value| project.read(&format!(".reproforge/{}/1.stdout.log", attempt["logs"].as_str().unwrap()));
    let first = project.local(PYTHON, &["--command", "python3 run.py"]);
    let (drawn, second_printed) = (seeds(&first), printed(&first["attempts"][1]));
    assert_eq!(drawn.iter().collect::<BTreeSet<_>>().len(), 3);
    assert!(second_printed.starts_with(&format!("{} ", drawn[1])));
    assert_eq!(environment(&project)["drawn_seeds"], json!(["PYTHONHASHSEED"]));

    let again = project.run(&["resume", "latest", "--json", "--seed", drawn[1], "--attempts", "1"]).json();
    assert_eq!(printed(&again["attempts"][0]), second_printed);
    assert!(again["notes"].to_string().contains("that seed alone"));

    project.write(".reproforge.yml", "environment: {PYTHONHASHSEED: '0', FAKER_SEED: '4', TZ: Asia/Tokyo}");
    assert_eq!(seeds(&project.local(PYTHON, &["--command", "python3 run.py", "--attempts", "2"])), ["0", "0"]);
    let environment = environment(&project);
    assert_eq!(environment["seeds"], json!({"FAKER_SEED": "4", "PYTHONHASHSEED": "0"}));
    assert_eq!(environment["TZ"], "Asia/Tokyo");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_order_of_a_set_in_an_error_makes_no_other_failure() {
    let project = shop("def total():\n    raise ValueError(f'unknown fields {set(\"abcde\")} in the cart')\n");
    let issue = "# The total crashes\n\n```python\nimport shop\nshop.total()\n```\n\n\
                 ```\nValueError: unknown fields {'d', 'a', 'e', 'c', 'b'} in the cart\n```\n";
    let report = project.reproduce(PYTHON, issue, &[]);
    assert_status(&report, "reproduced");
    assert_eq!(report["deterministic"], true);
}
