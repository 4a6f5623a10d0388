//! Dependencies as of a day, from a registry that knows when each release came out.

use std::process::Command;

use jiff::ToSpan;
use serde_json::{Value, json};

use super::outside::Outside;
use crate::support::{NODE, PYTHON, Project, Ran, assert_status, output_of};

const PYPROJECT: (&str, &str) =
    ("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\ndependencies = ['jolt', 'calm']\n");
pub const WITH_UV: (&str, &str) = ("REPROFORGE_PYPI_MIRROR", "https://mirror.test/simple");

fn days_ago(days: i64) -> String {
    (jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date() - days.days()).to_string()
}

fn commit_days_ago(project: &Project, days: i64) {
    project.commit();
    let amend = "-c user.name=Test -c user.email=test@example.com commit -q --amend --allow-empty --no-edit";
    let date = format!("{}T12:00:00Z", days_ago(days));
    output_of(Command::new("git").args(amend.split(' ')).env("GIT_COMMITTER_DATE", date).current_dir(project.path()));
}

fn run(outside: &Outside, project: &Project, image: &str, more: &[&str], variables: &[(&str, &str)]) -> Value {
    let arguments = [&["--image", image, "--setup-network", "allowlist", "--attempts", "1"], more].concat();
    Ran::from(outside.command(project, &arguments).envs(variables.iter().copied()).output().unwrap()).json()
}

fn installed(project: &Project, language: &str) -> [Value; 2] {
    let environment: Value = serde_json::from_str(&project.read(".reproforge/environment.json")).unwrap();
    ["jolt", "calm"].map(|name| environment["packages"][language][name].clone())
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_commit_that_cannot_be_imported_gets_the_dependencies_of_its_day_unless_that_is_the_bug() {
    let source = "import jolt\nif jolt.VALUE != 1:\n    raise ImportError('this jolt is too new for the shop')\n";
    let (outside, project) = (Outside::public(), Project::new(&[PYPROJECT, ("shop.py", source)]).warm());
    commit_days_ago(&project, 15);
    let report = run(&outside, &project, PYTHON, &["--command", "python -c 'import shop'"], &[]);
    assert_status(&report, "not-reproduced");
    assert_eq!(report["setup"]["as_of"], days_ago(15));
    assert_eq!(installed(&project, "python"), ["1.0.0", "1.0.0"]);
    assert!(report["notes"][0].as_str().unwrap().contains("too new for the shop"), "{report:#}");

    let issue =
        "# No import\n\n```python\nimport shop\n```\n\nIt raises `ImportError: this jolt is too new for the shop`.";
    std::fs::write(project.outside("issue.md"), issue).unwrap();
    let report = run(&outside, &project, PYTHON, &["--issue", "../issue.md"], &[]);
    assert_status(&report, "reproduced");
    assert_eq!(report["setup"]["as_of"], Value::Null);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn uv_takes_the_lock_file_then_the_reporters_versions_and_then_the_day() {
    let (outside, project) = (Outside::public(), Project::new(&[PYPROJECT, ("shop.py", "")]).warm());
    project.write("uv.lock", "[[package]]\nname = 'calm'\nversion = '1.0.0'\n");
    std::fs::write(project.outside("issue.md"), "# It fails\n\n```\njolt==1.1.0\ncalm==1.1.0\n```\n").unwrap();
    run(&outside, &project, PYTHON, &["--issue", "../issue.md", "--command", "true"], &[WITH_UV]);
    assert_eq!(installed(&project, "python"), ["1.1.0", "1.0.0"]);

    let report = run(&outside, &project, PYTHON, &["--as-of", &days_ago(5), "--command", "true"], &[WITH_UV]);
    assert_eq!(report["setup"]["as_of"], days_ago(5));
    assert_eq!(installed(&project, "python"), ["2.0.0", "1.0.0"]);
    let log = project.read(".reproforge/logs/dependencies-1/1.stdout.log");
    assert!(log.contains(" + jolt==2.0.0") && !log.contains("Collecting"), "uv installs, and pip does not: {log}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_release_that_broke_a_good_version_is_named_and_one_of_the_same_day_is_not() {
    let manifest = r#"{"name": "shop", "version": "1.0.0", "dependencies": {"jolt": "*", "calm": "*"}}"#;
    let (outside, project) = (Outside::public(), Project::new(&[("package.json", manifest)]).warm());
    commit_days_ago(&project, 9);
    project.git(&["tag", "v1.0.0"]);
    project.commit();
    let line = "node -e 'process.exit(require(\"jolt\").VALUE - 1)'";
    let report = run(&outside, &project, NODE, &["--command", line, "--bisect", "--good", "v1.0.0"], &[]);
    let blamed = json!({"name": "jolt", "last_good": "1.1.0", "first_bad": "2.0.0"});
    assert_eq!(
        (&report["bisect"]["dependency"], &report["bisect"]["first_bad"]),
        (&blamed, &Value::Null),
        "{report:#}"
    );
    assert!(project.read(".reproforge/report.md").contains("jolt 2.0.0 broke this; 1.1.0 works."));
}
