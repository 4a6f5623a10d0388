//! `--dry-run`, and what a maintainer adds to a report. None of it needs an engine.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Project, Ran};

const LIBRARY: [(&str, &str); 2] =
    [("pyproject.toml", "[project]\nname = 'shop'\n"), ("shop.py", "def total(items):\n    return items[0]\n")];
const REPORT: &str = "# total crashes\n\nOn Python 3.11.4:\n\n```python\nimport shop\nshop.total([])\n```\n\n\
                      ```\nIndexError: list index out of range\n```\n";

fn project(report: &str) -> Project {
    let project = Project::new(&LIBRARY);
    fs::write(project.outside("bug.md"), report).unwrap();
    project
}

fn offline(project: &Project, line: &str) -> Ran {
    let host = format!("unix://{}", project.outside("no.sock").display());
    project.command().env("DOCKER_HOST", host).args(line.split(' ')).output().unwrap().into()
}

#[test]
fn a_dry_run_shows_the_plan_and_keeps_nothing() {
    let project = project(REPORT);
    project.commit();
    let preview = offline(&project, "local . --issue ../bug.md --dry-run --json --setup-network allowlist").json();
    assert!(preview["hypotheses"][0].to_string().contains("shop.total([])"), "{preview:#}");
    assert!(preview["hypotheses"][0]["steps"][0].is_string() && preview["quotes"].is_array(), "{preview:#}");
    assert!(preview["image"]["name"].as_str().unwrap().starts_with("python:3.11"), "{preview:#}");
    assert!(preview["setup"].to_string().contains("bind the Python package"), "{preview:#}");

    let ran = offline(&project, "local . --issue ../bug.md --dry-run");
    assert!(ran.code == 0 && ran.stdout.contains("| shop.total([])"), "{}{}", ran.stdout, ran.stderr);
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");
    assert_eq!(offline(&project, "inspect --json").json(), json!([]));
    assert_eq!(fs::read_dir(project.outside("home/workspaces")).into_iter().flatten().count(), 0);
}

#[test]
fn a_dry_run_follows_the_options_and_the_configuration() {
    let project = project(REPORT);
    project.write(".reproforge.yml", "setup: make deps\nbuild: make\nsandbox: {image: 'shop:1'}\n");
    let preview = offline(&project, "local . --issue ../bug.md --dry-run --json --command ./try").json();
    assert_eq!(preview["hypotheses"], json!([{"files": [], "steps": ["./try"]}]));
    assert_eq!((&preview["setup"], &preview["image"]["name"]), (&json!(["make deps", "make"]), &json!("shop:1")));

    let unknown = offline(&Project::new(&[("a.txt", "")]), "local . --dry-run --json").json();
    assert!(unknown["image"].is_null() && unknown["notes"].to_string().contains("--image"), "{unknown:#}");
}

#[test]
fn an_option_that_makes_no_sense_is_refused() {
    let project = project(REPORT);
    let messages = [
        "local . --issue ../bug.md --reported-at 01/03/2024",
        "local . --issue ../bug.md --actual=",
        "local . --command true --actual 3",
        "local . --expected 4 --dry-run",
        "sweep . --reports .. --dry-run",
        "sweep . --reports .. --actual 3",
        "replay . --dry-run",
        "replay . --expected 4",
        "resume latest --dry-run",
        "issue o/r#1 --dry-run --comment",
    ]
    .map(|line| {
        let ran = offline(&project, line);
        assert_eq!((ran.code, ran.stdout.as_str()), (2, ""), "{line}");
        format!("$ {line}\n{}", ran.stderr.lines().next().unwrap())
    });
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn what_a_maintainer_adds_is_stored_and_a_new_value_wins() {
    let project = project("It crashes whenever I ask for a total.");
    let stored = |line: &str| {
        let id = offline(&project, line).json()["run_id"].as_str().unwrap().to_owned();
        let request = fs::read(project.outside(&format!("home/runs/{id}/request.json"))).unwrap();
        let issue = &serde_json::from_slice::<Value>(&request).unwrap()["issue"];
        json!([issue["reported_at"], issue["actual"], issue["expected"]])
    };
    let first = stored("local . --issue ../bug.md --json --reported-at 2024-03-01 --actual -1 --expected 0");
    assert_eq!(first, json!(["2024-03-01T23:59:59Z", "-1", "0"]));
    assert_eq!(stored("resume latest --json --expected 1"), json!(["2024-03-01T23:59:59Z", "-1", "1"]));
}
