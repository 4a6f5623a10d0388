//! An exported kit on this machine: what its script says, and what `compare` makes of its logs.

use std::fs;
use std::process::Command;

use super::bare::assert_passes_shellcheck;
use super::{FIXED_SHOP, ISSUE, KIT, OTHERWISE_BROKEN_SHOP, commit_shop, export, shop};
use crate::support::{PYTHON, Project, Ran, assert_status};

/// Runs the script, and saves all that it prints beside the project.
fn script(project: &Project, log: &str, variables: &[(&str, &str)]) -> i32 {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{KIT}/repro_kit.sh 2>&1")]).current_dir(project.path());
    command.env_remove("CI").env_remove("GITHUB_ACTIONS").env("REMOTE", ".").envs(variables.iter().copied());
    let ran = Ran::from(command.output().unwrap());
    assert!(ran.stdout.ends_with(&format!("repro_exit={}\n", ran.code)), "{}", ran.stdout);
    fs::write(project.outside(log), ran.stdout).unwrap();
    ran.code
}

/// The project needs nothing but its folder, so no virtual environment is made.
fn without_language(project: &Project) -> String {
    fs::remove_file(project.path().join("requirements.txt")).unwrap();
    project.commit()
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_kit_is_exported_from_a_clean_tree_alone_and_replaces_only_a_kit() {
    let project = shop();
    let refusal = || {
        let refused = project.run(&["export", "latest", "--kit", KIT]);
        assert_eq!(refused.code, 2);
        refused.stderr
    };
    project.write("notes.txt", "");
    project.reproduce(PYTHON, ISSUE, &["--attempts", "1"]);
    assert!(refusal().contains("dirty tree"));
    project.commit();
    project.reproduce(PYTHON, &format!("---\nlabels: bug, security\n---\n{ISSUE}"), &["--attempts", "1"]);
    assert!(refusal().contains("security label") && !project.path().join("repro").exists());

    let report = project.reproduce(PYTHON, ISSUE, &["--attempts", "1"]);
    let text = export(&project);
    assert_eq!(export(&project), text);
    let shown = [text, project.read(&format!("{KIT}/repro_kit.expect")), project.read(&format!("{KIT}/README.md"))]
        .join("\n=====\n");
    let shown = shown.replace(report["revision"].as_str().unwrap(), "COMMIT");
    let machine = [(r"sha256:\w+", "IMAGE"), (r"(?m)^\| (python|os|architecture) \|.*", "| $1 | VERSION |")];
    insta::with_settings!({filters => machine.to_vec()}, { insta::assert_snapshot!(shown) });

    project.write(&format!("{KIT}/mine.txt"), "");
    assert!(refusal().contains("holds `mine.txt`"));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_script_says_125_whenever_it_cannot_tell_and_so_bisects() {
    let project = shop();
    let good = commit_shop(&project, FIXED_SHOP);
    let other = commit_shop(&project, OTHERWISE_BROKEN_SHOP);
    let early_exit = commit_shop(&project, "import os\nos._exit(0)\n");
    commit_shop(&project, FIXED_SHOP);
    let first_bad = commit_shop(&project, super::SHOP);
    project.commit();
    assert_status(&project.reproduce(PYTHON, ISSUE, &["--attempts", "1"]), "reproduced");
    export(&project);

    for variables in [[("SHA", other.as_str())], [("SHA", &early_exit)], [("SHA", "no-such")], [("REMOTE", "no-such")]]
    {
        assert_eq!(script(&project, "log", &variables), 125, "{variables:?}");
    }
    project.git(&["bisect", "start", "HEAD", &good]);
    let log = project.git(&["bisect", "run", "env", "REMOTE=.", "SHA=HEAD", &format!("{KIT}/repro_kit.sh")]);
    assert!(log.contains(&format!("{first_bad} is the first")), "{log}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_bug_of_the_laptop_is_told_from_one_of_the_project() {
    let project = shop();
    project.write("try.sh", "[ -z \"$https_proxy$MY_TOKEN$VIRTUAL_ENV$PIP_CACHE_DIR$BROKEN\" ] || { echo \"it's \\$broken\" >&2; exit 3; }\n");
    without_language(&project);
    let config = project.outside("config.yml");
    fs::write(&config, "setup: [\"echo '$odd' \\\\\"]\n").unwrap();
    let arguments = [
        "--command",
        "true # first",
        "--command",
        "sh try.sh",
        "--attempts",
        "1",
        "--config",
        config.to_str().unwrap(),
    ];
    assert_status(&project.local(PYTHON, &arguments), "not-reproduced");
    export(&project);
    assert_passes_shellcheck(&project.path().join(KIT).join("repro_kit.sh"));

    let laptop = ["https_proxy", "MY_TOKEN", "VIRTUAL_ENV", "PIP_CACHE_DIR"].map(|name| (name, "set"));
    let with = |more: &[(&'static str, &'static str)]| [&laptop, more].concat();
    assert_eq!(script(&project, "dirty.log", &with(&[("TREE", ".")])), 3);
    assert_eq!(script(&project, "fresh.log", &laptop), 0);
    assert_eq!(script(&project, "kept.log", &with(&[("KEEP", "MY_TOKEN")])), 3);
    assert_eq!(script(&project, "ci.log", &with(&[("CI", "true")])), 0);

    let compared = project.run(&["compare", "../ci.log", "../dirty.log", "../fresh.log", "--json"]);
    assert_eq!((compared.code, &compared.json()["pattern"]), (1, &"only-dirty-tree".into()), "{}", compared.stdout);
    assert_eq!(compared.json()["runs"][2]["name"], "../ci.log");
    assert_eq!(project.run(&["compare", "../dirty.log", "../kept.log"]).code, 0);
    assert_eq!(project.run(&["compare", "../dirty.log", "../dirty.log"]).code, 1);
    assert_eq!(project.run(&["compare", "../dirty.log", "shop.py"]).code, 2);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn wrong_output_is_fixed_only_by_the_right_output() {
    let project = shop();
    let commits = ["10", "100", "1"].map(|total| {
        project.write("total.sh", &format!("echo total: {total}\n"));
        project.commit()
    });
    without_language(&project);
    let issue = "# Wrong total\n\n```sh\nsh total.sh\n```\n\nActual output:\n\n```\ntotal: 1\n```\n\nExpected output:\n\n```\ntotal: 10\n```\n";
    assert_status(&project.reproduce(PYTHON, issue, &["--attempts", "1", "--command", "sh total.sh"]), "reproduced");
    export(&project);
    assert_eq!(
        commits.each_ref().map(|commit| script(&project, "ci.log", &[("SHA", commit), ("CI", "true")])),
        [0, 125, 1]
    );

    let compared = project.run(&["compare", ".reproforge", "../ci.log"]);
    assert!(compared.code == 0 && compared.stdout.contains("Write the patch"), "{}", compared.stdout);
    assert!(compared.stdout.contains("Dirty tree: missing"), "{}", compared.stdout);
}
