//! From a report or a command to a verdict and a bundle, in real containers.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{PYTHON, Project, assert_status, in_repository, output_of};

const SHOP: &str = "def price(item):\n    return {}[item]\n\n\ndef count():\n    return int('many')\n";
const TRACE: &str = "Traceback (most recent call last):\n  File \"mine.py\", line 2, in <module>\n    shop.price('a')\n  \
                     File \"/env/site-packages/shop.py\", line 2, in price\n    return {}[item]\nKeyError: 'a'";

fn report_of(code: &str) -> String {
    format!("# price crashes\n\n```python\n{code}\n```\n\n```\n{TRACE}\n```\n")
}

fn assert_whole_bundle(project: &Project, report: &Value) {
    let schema = serde_json::from_str(include_str!("../schemas/report.schema.json")).expect("JSON");
    jsonschema::validator_for(&schema).expect("a schema").validate(report).expect("a valid report");
    assert_eq!(serde_json::from_str::<Value>(&project.read(".reproforge/report.json")).ok().as_ref(), Some(report));
    let checked =
        output_of(Command::new("sha256sum").args(["-c", "SHA256SUMS"]).current_dir(project.path().join(".reproforge")));
    for file in ["report.md", "environment.json", "image-digest.txt", "attempts.jsonl", "commands.jsonl", "stderr.log"]
    {
        assert!(checked.contains(&format!("{file}: OK")), "{file} is not in {checked}");
    }
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_real_bug_is_reproduced_in_marshmallow_3_0_0_and_not_in_3_0_1() {
    let issue = std::fs::read_to_string(in_repository("tests/reports/marshmallow-1357.md")).unwrap();
    let broken = Project::copy_of("target/test-data/marshmallow-3.0.0").warm();
    let report = broken.reproduce(PYTHON, &issue, &[]);
    assert_status(&report, "reproduced");
    assert_eq!(report["failure"]["message"], "'List' object has no attribute 'opts'");
    assert_eq!(report["failure"]["frames"][0]["file"], "src/marshmallow/fields.py");
    assert_eq!(
        json!([report["reproduction_rate"], report["deterministic"], report["revision"]]),
        json!([1.0, true, null])
    );
    assert_whole_bundle(&broken, &report);
    assert!(
        broken
            .read(&format!(".reproforge/{}", report["reproducer"]["files"][1].as_str().unwrap()))
            .contains("AccountSchema")
    );

    let fixed = Project::copy_of("target/test-data/marshmallow-3.0.1").warm();
    assert_status(&fixed.reproduce(PYTHON, &issue, &[]), "not-reproduced");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn only_the_reported_failure_is_reproduced() {
    let project = Project::new(&[("shop.py", SHOP)]).warm();
    for (code, status) in [
        ("import shop\nshop.price('a')", "reproduced"),
        ("import shop\nshop.count()", "inconclusive"),
        ("import shop\nshop.price('b')", "inconclusive"),
        ("import shop\nraise KeyError('a')", "inconclusive"),
        (
            "import shop, traceback\ntry:\n    shop.price('a')\nexcept KeyError:\n    traceback.print_exc()",
            "inconclusive",
        ),
        ("import shop, sys\nsys.exit(0)\nshop.price('a')", "inconclusive"),
        ("import shop, not_installed\nshop.price(not_installed.ITEM)", "setup-failure"),
        ("import shop, not_installed\nshop.price('a')", "reproduced"),
    ] {
        let report = project.reproduce(PYTHON, &report_of(code), &["--attempts", "1"]);
        assert_eq!(report["status"], status, "{code}\n{report:#}");
    }
    assert_status(&project.local(PYTHON, &["--command", "no-such-program"]), "setup-failure");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_red_test_counts_only_when_it_fails_as_reported_and_a_configured_reproducer_never_answers_a_report() {
    let config = "tests: pytest -q\nreproduction: python -c 'import shop; shop.price(\"a\")'\n";
    let test = |call: &str| format!("import shop\n\n\ndef test_it():\n    shop.{call}\n");
    let project =
        Project::new(&[("shop.py", SHOP), ("test_shop.py", &test("count()")), (".reproforge.yml", config)]).warm();
    let traced = format!("# price crashes\n\nI get this error:\n\n```\n{TRACE}\n```\n");
    assert_eq!(
        project.reproduce(PYTHON, &traced, &[])["reproducer"]["place"],
        "the reporter's line in the trace at line 6"
    );
    let issue = traced.replace("shop.price('a')", "pay(order)");
    assert_status(&project.reproduce(PYTHON, &issue, &[]), "insufficient-information");

    let report = project.reproduce(PYTHON, &report_of("import shop\nshop.price('a')"), &[]);
    assert_status(&report, "reproduced");
    assert_eq!(report["baseline"]["failing_tests"], json!(["test_shop.py::test_it"]));

    project.write("test_shop.py", &test("price('a')"));
    assert_status(&project.reproduce(PYTHON, &issue, &[]), "reproduced");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_mixed_result_is_extended_and_gets_an_interval() {
    let project = Project::new(&[]).warm();
    let coin = ["--attempts", "4", "--command", "exit $(($(od -An -N1 -tu1 /dev/urandom) % 2))"];
    // Four tosses come out alike one time in eight.
    let report = (0..12).map(|_| project.local(PYTHON, &coin)).find(|report| report["status"] == "flaky").unwrap();
    assert_eq!((report["attempts"].as_array().unwrap().len(), &report["deterministic"]), (10, &json!(false)));
    let [low, rate, high] =
        [&report["rate_interval"][0], &report["reproduction_rate"], &report["rate_interval"][1]].map(Value::as_f64);
    assert!(low < rate && rate < high);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_work_tree_a_revision_and_a_resumed_run_each_test_their_own_files() {
    let project = Project::new(&[("check.sh", "exit 1\n")]);
    let commit = project.commit();
    project.write("check.sh", "exit 0\n");
    let facts = |report: &Value| json!([report["status"], report["revision"], report["dirty"]]);
    let dirty = project.local(PYTHON, &["--command", "sh check.sh", "--attempts", "2"]);
    assert_eq!(facts(&dirty), json!(["not-reproduced", commit, true]));
    let clean = project.local(PYTHON, &["--command", "sh check.sh", "--revision", "main"]);
    assert_eq!(facts(&clean), json!(["reproduced", commit, false]));

    project.write("check.sh", "exit 2\n");
    project.run(&["clean"]);
    let resumed = project.run(&["resume", dirty["run_id"].as_str().unwrap(), "--json"]).json();
    assert_eq!((facts(&resumed), &resumed["resumed_from"]), (facts(&dirty), &dirty["run_id"]));
    assert_eq!(resumed["attempts"].as_array().unwrap().len(), 2);
    assert_eq!(project.run(&["resume", clean["run_id"].as_str().unwrap(), "--fail-on", "reproduced"]).code, 1);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_set_up_that_wants_a_network_says_so_and_leaves_a_bundle() {
    let project =
        Project::new(&[(".reproforge.yml", "setup: pip install --retries 0 --index-url http://index.invalid/ tiny")])
            .warm();
    let report = project.local(PYTHON, &["--command", "true"]);
    assert_status(&report, "setup-failure");
    assert!(report["problem"]["next_step"].as_str().unwrap().contains("--setup-network allowlist"));
    assert_whole_bundle(&project, &report);

    project.write(".reproforge.yml", "runtime_versions: {python: 2.7}");
    let report = project.local(PYTHON, &["--command", "true"]);
    assert!(report["problem"]["message"].as_str().unwrap().contains("asks for python 2.7, and the sandbox has 3."));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_day_of_a_report_says_which_of_two_results_is_the_wrong_one() {
    let project = Project::new(&[("shop.py", "def slug(title):\n    return title.replace(' ', '-')\n")]);
    project.commit();
    let issue = "# Slugs\n```python\nprint(shop.slug('a  b'))\n```\nElsewhere it is `a-b`. That leaves me with `a--b`.";
    let undated = project.reproduce(PYTHON, issue, &[]);
    assert_status(&undated, "inconclusive");
    assert_eq!(undated["grounding"]["probed"], json!([{"code": "print(shop.slug('a  b'))", "result": "a--b"}]));

    let dated = ["--reported-at", "2999-01-01", "--attempts", "1"];
    let report = project.reproduce(PYTHON, issue, &dated);
    assert_status(&report, "reproduced");
    assert_eq!(
        json!([report["grounding"]["basis"], report["grounding"]["repairs"]]),
        json!(["history", ["Added: import shop"]])
    );
    project.write("shop.py", "def slug(title):\n    return '-'.join(title.split())\n");
    assert_status(&project.reproduce(PYTHON, issue, &dated), "not-reproduced");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_error_in_the_cut_middle_of_a_log_is_not_absent() {
    let project = Project::new(&[("shop.py", SHOP)]).warm();
    let command = "seq 99999; python -c 'import shop; shop.price(\"a\")' 2>&1; seq 99999";
    let report = project.reproduce(PYTHON, &report_of("import shop"), &["--attempts", "1", "--command", command]);
    assert_status(&report, "inconclusive");
    assert!(report["rule"].as_str().unwrap().contains("the part that was cut"), "{report:#}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_package_below_the_root_runs_in_place_of_the_images_release_or_gets_no_verdict() {
    // The image has pluggy, since pytest needs it.
    let package =
        [("libs/hooks/pyproject.toml", "[project]\nname = 'pluggy'\n"), ("libs/hooks/pluggy/__init__.py", SHOP)];
    let project = Project::new(&package).warm();
    let issue = "# Crash\n\n```python\nimport pluggy\npluggy.price('a')\n```\n\n```\nKeyError: 'a'\n```\n";
    assert_status(&project.reproduce(PYTHON, issue, &["--attempts", "1"]), "reproduced");

    project.write("pyproject.toml", "[project]\nname = 'shop'\n");
    project.write("shop.py", "");
    let report = project.reproduce(PYTHON, issue, &[]);
    assert_status(&report, "inconclusive");
    assert!(report["problem"]["next_step"].as_str().unwrap().contains("the folder libs/hooks"), "{report:#}");
}
