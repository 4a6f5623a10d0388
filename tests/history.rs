//! The reporter's version and bisection, on small repositories.

use serde_json::{Value, json};

use crate::support::{PYTHON, Project, Ran, assert_status};

const GOOD: &str = "def price(item):\n    return {}.get(item, 0)\n";
const BAD: &str = "def price(item):\n    return {}[item]\n";
const BROKEN: &str = "def price(item:\n";
const CALL: &str = "python -c 'import shop; shop.price(\"tea\")'";

fn issue(facts: &str) -> String {
    let trace = "Traceback (most recent call last):\n  File \"shop/__init__.py\", line 2, in price\nKeyError: 'tea'";
    format!("# price crashes\n\n{facts}\n\n```python\nimport shop\nshop.price('tea')\n```\n\n```\n{trace}\n```\n")
}

/// A commit for each source, with its tag unless that is empty.
fn shop(history: &[(&str, &str)]) -> (Project, Vec<String>) {
    let project = Project::new(&[("pyproject.toml", "[project]\nname = \"shop\"\nversion = \"1\"\n")]).warm();
    let commit = |(number, (source, tag)): (usize, &(&str, &str))| {
        project.write("shop/__init__.py", source);
        project.write("CHANGES", &number.to_string());
        let commit = project.commit();
        if !tag.is_empty() {
            project.git(&["tag", tag]);
        }
        commit
    };
    let commits = history.iter().enumerate().map(commit).collect();
    (project, commits)
}

fn bisect(project: &Project, arguments: &[&str], seconds: &str) -> (i32, Value) {
    let mut command = project.command();
    command.args(["local", ".", "--json", "--image", PYTHON, "--attempts", "1", "--bisect", "--command", CALL]);
    let ran = Ran::from(command.args(arguments).env("REPROFORGE_HISTORY_SECONDS", seconds).output().unwrap());
    (ran.code, ran.json())
}

fn attempts_at(report: &Value, commit: &str) -> u64 {
    let tried = report["bisect"]["tried"].as_array().unwrap();
    tried.iter().find(|tried| tried["commit"] == commit).unwrap()["attempts"].as_u64().unwrap()
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_bug_of_the_reporters_version_is_already_fixed_and_the_fix_is_named() {
    let (project, commits) = shop(&[(BAD, "shop-1.2.0-rc.1"), (GOOD, ""), (GOOD, "")]);
    let report = project.reproduce(PYTHON, &issue("Version: 1.2.0rc1"), &["--bisect"]);
    assert_status(&report, "already-fixed");
    assert_eq!(report["attempts"].as_array().unwrap().len(), 10);
    assert_eq!(project.read(".reproforge/attempts.jsonl").lines().count(), 10);
    assert_eq!(report["reported_version"]["tried"]["matched"], 10);
    assert_eq!(report["reported_version"]["failure"]["type"], "KeyError");
    assert_eq!((&report["bisect"]["fixed_by"], &report["bisect"]["first_bad"]), (&json!(commits[1]), &Value::Null));
    assert!(project.read(".reproforge/report.md").contains(&format!("Commit {} fixed", &commits[1][..12])));

    let neighbour = project.reproduce(PYTHON, &issue("Version: 1.2.0"), &["--attempts", "1"]);
    assert_status(&neighbour, "not-reproduced");
    assert_eq!(neighbour["reported_version"]["remark"], "It names no single tag or commit of the repository.");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_version_that_is_no_ancestor_proves_no_fix() {
    let (project, commits) = shop(&[(GOOD, ""), (BAD, "v2.0.0")]);
    let report = project.reproduce(PYTHON, &issue("Version: 2.0.0"), &["--revision", &commits[0], "--attempts", "1"]);
    assert_status(&report, "not-reproduced");
    assert_eq!(report["reported_version"]["tried"]["outcome"], "matched");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_cause_is_found_on_a_merged_branch_by_stepping_back_through_releases() {
    let (project, commits) = shop(&[(GOOD, "v1.0.0"), (GOOD, ""), (BAD, ""), (BAD, "")]);
    project.git(&["checkout", "-q", "-b", "trunk", &commits[0]]);
    project.write("README", "");
    project.commit();
    project.git(&["merge", "-q", "-m", "Merge", "main"]);
    project.git(&["tag", "v1.1.0"]);
    project.commit();
    let report = project.reproduce(PYTHON, &issue("Last known good version: 1.1.0"), &["--bisect"]);
    assert_status(&report, "reproduced");
    assert_eq!(report["bisect"]["first_bad"], commits[2], "{report:#}");
    assert_eq!(report["bisect"]["from"], "v1.0.0 (an earlier release)");
    assert_eq!([attempts_at(&report, &commits[1]), attempts_at(&report, &commits[2])], [10, 5]);
    assert_eq!(report["notes"][0], "The revision 1.1.0 (the report's last good version) has the bug too.");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn near_commits_share_a_set_up_and_each_sees_only_its_own_files() {
    let project = Project::new(&[("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\n")]);
    // Enough to have bytecode, which must neither be run stale nor keep a package that is gone.
    project.write("data.txt", &"x".repeat(100_000));
    project.write("shop/__init__.py", BAD);
    let commit = |number: u8| {
        project.write("shop/number.py", &format!("VALUE = {number}\n"));
        project.commit()
    };
    let mut commits = vec![commit(0), commit(1)];
    project.write("shop/new/__init__.py", "");
    commits.extend([commit(2), commit(3)]);
    let line = "python -c 'import importlib.util, shop, shop.number; print(shop.number.VALUE); \
                importlib.util.find_spec(\"shop.new\") and shop.price(1)'";
    let report = project.local(PYTHON, &["--revision", "HEAD", "--bisect", "--good", &commits[0], "--command", line]);
    assert_eq!(report["bisect"]["first_bad"], commits[2], "{report:#}");
    for (number, commit) in commits.iter().enumerate().take(3) {
        let attempts = project.commands(&format!("commit-{}", &commit[..12]));
        let last = format!(".reproforge/logs/commit-{}-{}/1.stdout.log", &commit[..12], attempts.len());
        assert_eq!(project.read(&last), format!("{number}\n"));
    }
    assert!(project.path().join(".reproforge/logs/build-1").exists());
    assert!(!project.path().join(".reproforge/logs/build-2").exists());
    assert!(!project.read(".reproforge/SHA256SUMS").contains(".patch"), "no attempt changed a file");

    let line = format!("echo '# seen' >>shop/number.py; {line}");
    project.local(PYTHON, &["--revision", "HEAD", "--bisect", "--good", &commits[0], "--command", &line]);
    let sums = project.read(".reproforge/SHA256SUMS");
    let patch = sums.split_whitespace().find(|path| path.ends_with(".patch") && path.contains(&commits[1][..12]));
    assert!(project.read(&format!(".reproforge/{}", patch.unwrap())).ends_with(" VALUE = 1\n+# seen\n"));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn commits_that_do_not_build_or_fail_elsewhere_give_a_range() {
    let moved = "def price(item):\n    return look_up(item)\ndef look_up(item):\n    return {}[item]\n";
    let (project, commits) = shop(&[(GOOD, ""), (BROKEN, ""), (moved, ""), (BAD, "")]);
    let config = project.outside("config.yml");
    std::fs::write(&config, "build: python -B -c 'import shop'").unwrap();
    let (code, report) = bisect(&project, &["--good", &commits[0], "--config", config.to_str().unwrap()], "");
    assert_eq!((code, &report["bisect"]["first_bad"]), (0, &Value::Null), "{report:#}");
    assert_eq!(report["bisect"]["candidates"], json!(commits[1..]));
    assert_eq!([1, 2, 3].map(|at| attempts_at(&report, &commits[at])), [0, 1, 5]);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_bug_in_uncommitted_changes_is_blamed_on_no_commit() {
    let (project, _) = shop(&[(GOOD, "v1.0.0"), (GOOD, "")]);
    project.write("shop/__init__.py", BAD);
    let (_, report) = bisect(&project, &[], "");
    assert_eq!((&report["bisect"]["ending"], &report["bisect"]["first_bad"]), (&json!("uncommitted"), &Value::Null));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_script_that_no_commit_has_runs_at_each_of_them() {
    let (project, commits) = shop(&[(GOOD, ""), (BAD, "")]);
    project.write("repro.py", "import shop\nshop.price('tea')\n");
    let report = project.local(PYTHON, &["--command", "python repro.py", "--bisect"]);
    assert_eq!(report["bisect"]["first_bad"], commits[1], "{report:#}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_script_of_the_project_runs_as_each_commit_had_it_and_else_as_it_is_today() {
    let (project, commits) = shop(&[(GOOD, ""), (BAD, "")]);
    project.write("tools/list.py", "import shop\n");
    project.commit();
    project.write("tools/list.py", "import shop\nshop.price('tea')\n");
    let guilty = project.commit();
    let blamed = |script: &str| project.local(PYTHON, &["--attempts", "1", "--bisect", "--command", script]);
    assert_eq!(blamed("python tools/list.py")["bisect"]["first_bad"], guilty);

    project.write("tools/new.py", "import shop\nshop.price('tea')\n");
    project.commit();
    let report = blamed("python tools/new.py");
    assert_eq!(report["bisect"]["first_bad"], commits[1], "{report:#}");
    assert!(report["notes"].to_string().contains("got tools/new.py as it is today"), "{report:#}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_bug_that_came_back_is_blamed_on_its_return() {
    let (project, commits) = shop(&[GOOD, BAD, BAD, BAD, BAD, GOOD, BAD].map(|source| (source, "")));
    let (_, report) = bisect(&project, &["--good", &commits[0]], "");
    assert_eq!(report["bisect"]["first_bad"], commits[6], "{report:#}");
    assert!(report["notes"].to_string().contains(&format!("also came at {}", &commits[1][..12])), "{report:#}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_bug_that_only_the_confirming_attempts_show_is_minimised() {
    let rare = "import random\ndef price(item):\n    return ({item: 1} if random.random() < 0.7 else {})[item]\n";
    let (project, _) = shop(&[(BAD, "v1.0.0"), (rare, "")]);
    project.write(".reproforge.yml", "minimization: {enabled: true, max_trials: 1}\n");
    let arguments = ["--attempts", "1", "--command", CALL];
    let mut reports = (0..12).map(|_| project.reproduce(PYTHON, &issue("Version: 1.0.0"), &arguments));
    let report = reports.find(|report| report["status"] == "flaky").expect("no verdict was overturned");
    assert!(report["minimized"].is_object(), "{report:#}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn out_of_time_the_range_so_far_is_given() {
    let (project, commits) = shop(&[(GOOD, ""), (BAD, ""), (BAD, "")]);
    let (code, report) = bisect(&project, &["--good", &commits[0]], "0");
    assert_eq!((code, &report["bisect"]["ending"]), (0, &json!("out-of-time")), "{report:#}");
    assert_eq!(report["bisect"]["candidates"], json!(commits[1..]));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn history_that_cannot_be_used_is_named_and_the_verdict_stays() {
    let (project, commits) = shop(&[(GOOD, "v0.9.0"), (BAD, "v1.0.0"), (BAD, ""), (GOOD, "later")]);
    project.git(&["checkout", "-q", &commits[2]]);
    let mut messages = Vec::new();
    let mut refused = |arguments: &[&str], seconds: &str| {
        let (code, report) = bisect(&project, arguments, seconds);
        assert_status(&report, "reproduced");
        assert_eq!((code, &report["bisect"]), (2, &Value::Null), "{report:#}");
        let text = |field: &str| report["unanswered"][0]["problem"][field].as_str().unwrap().to_owned();
        messages.push(format!("{} {}", text("message"), text("next_step")).replace(&commits[2][..12], "HEAD"));
    };
    ["1.0.0", "later", "v7"].iter().for_each(|good| refused(&["--good", good], ""));
    refused(&[], "soon");
    project.write(".git/shallow", &format!("{}\n", commits[2]));
    refused(&["--good", "v0.9.0"], "");
    refused(&[], "");
    std::fs::remove_dir_all(project.path().join(".git")).unwrap();
    refused(&[], "");
    insta::assert_snapshot!(messages.join("\n"), @r"
    The revision 1.0.0 (given with --good) has the bug too. Pass an earlier one, or leave --good out.
    The revision later (given with --good) is no ancestor of the revision under test. Pass one that is with --good, such as their `git merge-base`.
    The revision v7 (given with --good) names no single tag or commit of the repository. Check its spelling, or fetch it.
    REPROFORGE_HISTORY_SECONDS is not a number. Give whole seconds, such as 3600.
    The revision v0.9.0 (given with --good) is not in this revision's history, as the clone is shallow. Run `git fetch --unshallow --tags`, or give actions/checkout `fetch-depth: 0`.
    No good revision was found: the bug is there as far back as HEAD, and the clone is shallow. Run `git fetch --unshallow --tags`, or give actions/checkout `fetch-depth: 0`.
    The folder has no git history, so there is no other commit to try. Run ReproForge on a clone of the project.
    ");
}
