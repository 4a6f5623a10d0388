//! A bug over time: what an earlier run saw, and reports that name no usable version.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{PYTHON, Project, assert_status, output_of};

const GOOD: &str = "def price(item):\n    return {}.get(item, 0)\n";
const BAD: &str = "def price(item):\n    return {}[item]\n";
const REPORT: &str =
    "# price crashes\n\n```python\nimport market\nmarket.price('tea')\n```\n\n```\nKeyError: 'tea'\n```\n";

fn market(source: &str) -> Project {
    let manifest = "[project]\nname = \"market\"\nversion = \"1\"\n";
    Project::new(&[("pyproject.toml", manifest), ("market/__init__.py", source)]).warm()
}

fn commit_on(project: &Project, day: &str, source: &str, tag: &str) -> String {
    project.write("market/__init__.py", source);
    project.commit();
    let mut amend = Command::new("git");
    amend.args([
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
        "commit",
        "-q",
        "--amend",
        "--allow-empty",
    ]);
    output_of(
        amend.args(["-m", tag]).env("GIT_COMMITTER_DATE", format!("{day}T12:00:00Z")).current_dir(project.path()),
    );
    project.git(&["tag", tag]);
    project.git(&["rev-parse", "HEAD"])
}

fn run(project: &Project, report: &str, arguments: &[&str]) -> Value {
    project.reproduce(PYTHON, report, &[&["--attempts", "1"], arguments].concat())
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_bug_that_was_seen_is_followed_to_its_fix_with_the_command_that_showed_it() {
    let (project, vague) = (market(BAD), "# price crashes\n\nAsking for the price of tea gives `KeyError: 'tea'`.\n");
    let buggy = project.commit();
    let command = ["--command", "python -c 'import market; market.price(\"tea\")'"];
    project.write(".reproforge.yml", "expect: {exit: 3}");
    let first = run(&project, vague, &command);
    assert_status(&first, "reproduced");
    assert!(first["notes"].to_string().contains("`expect` was not used"), "{first:#}");

    project.write("market/__init__.py", GOOD);
    project.git(&["commit", "-q", "-a", "-m", "Give tea a price (#5)"]);
    let (fix, _) = (project.git(&["rev-parse", "HEAD"]), project.commit());
    let later = run(&project, &vague.replace('\n', "\r\n"), &[]);
    assert_status(&later, "already-fixed");
    let (older, bisect) = (&later["reported_version"], &later["bisect"]);
    assert_eq!((&older["source"], &older["commit"]), (&json!("remembered"), &first["revision"]));
    assert_eq!(
        (&bisect["fixed_by"], &bisect["pull_request"], &bisect["first_release"]),
        (&json!(fix), &json!(5), &Value::Null)
    );
    let line: Vec<&Value> = later["history"].as_array().unwrap().iter().map(|stop| &stop["commit"]).collect();
    assert_eq!(line, [&json!(buggy), &json!(fix), &later["revision"]]);

    assert_status(&run(&project, &vague.replace("tea", "jam"), &[]), "insufficient-information");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_report_with_no_usable_version_is_tried_at_what_its_reporter_may_have_had() {
    let project = market(BAD);
    commit_on(&project, "2024-01-01", BAD, "v0.9.0");
    commit_on(&project, "2024-06-01", GOOD, "v0.10.0");
    project.commit();
    let tried = |report: &Value| ["version", "source"].map(|field| report["reported_version"][field].clone());

    let undated = run(&project, REPORT, &[]);
    assert_status(&undated, "already-fixed");
    assert_eq!(tried(&undated), ["v0.9.0", "earlier-release"]);
    assert_eq!(tried(&run(&project, REPORT, &["--reported-at", "2024-03-01"])), ["v0.9.0", "reports-day"]);

    // Each of these reporters had the fix.
    assert_status(&run(&project, REPORT, &["--reported-at", "2024-07-01"]), "not-reproduced");
    for version in ["0.10.0", "0.10.1"] {
        assert_status(&run(&project, &format!("{REPORT}\nVersion: {version}\n"), &[]), "not-reproduced");
    }
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_misspelt_module_is_mended_and_a_resumed_run_does_not_bisect_again() {
    let project = market(GOOD);
    let (_, bad) = (project.commit(), commit_on(&project, "2024-01-01", BAD, "v1.0.0"));
    let report = run(&project, &REPORT.replace("market", "makret"), &["--bisect"]);
    assert_eq!((&report["status"], &report["bisect"]["first_bad"]), (&json!("reproduced"), &json!(bad)), "{report:#}");
    assert!(
        report["notes"].to_string().contains("`makret`") && project.read(".reproforge/issue.md").contains("makret")
    );

    let resumed = project.run(&["resume", "latest", "--json"]).json();
    assert_eq!((&resumed["status"], &resumed["bisect"]), (&json!("reproduced"), &Value::Null));

    let half_right = REPORT.replace("import market\nmarket.price", "import market\nfrom makret import price\nprice");
    assert_status(&run(&project, &half_right, &[]), "reproduced");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_remembered_reproducer_is_tried_only_where_the_report_no_longer_shows_the_bug() {
    let project = market(BAD);
    let was_tried = || project.path().join(".reproforge/logs/remembered-1").exists();
    commit_on(&project, "2026-01-01", BAD, "first");
    assert_status(&run(&project, REPORT, &[]), "reproduced");
    commit_on(&project, "2026-01-02", &format!("{BAD}# Prices are in cents.\n"), "second");
    assert_status(&run(&project, REPORT, &[]), "reproduced");
    assert!(!was_tried());

    commit_on(&project, "2026-01-03", GOOD, "third");
    assert_status(&run(&project, REPORT, &[]), "already-fixed");
    assert!(was_tried());
}
