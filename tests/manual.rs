//! Follows the README and the tutorial, as a new user does.

use std::process::Command;

use crate::support::{PYTHON, Project, Ran, in_repository, output_of};

/// The page's blocks of this kind, in order.
fn blocks(page: &str, tag: &str) -> Vec<String> {
    let text = std::fs::read_to_string(in_repository(page)).unwrap();
    text.split(&format!("```{tag}\n")).skip(1).map(|rest| rest.split("```").next().unwrap().into()).collect()
}

/// Runs the lines in a copy of what the pages use. A line that fails ends them.
fn follow(lines: &str) -> String {
    let checkout = Project::new(&[]).warm();
    let mut copy = Command::new("cp");
    copy.current_dir(in_repository("")).args(["-R", "--parents", "examples", "fixture_repos/python", "tests/images"]);
    output_of(copy.arg(checkout.path()));
    let binary = std::path::Path::new(env!("CARGO_BIN_EXE_reproforge"));
    let mut shell = Command::new("bash");
    shell.args(["-ec", &format!("exec 2>&1\n{lines}")]).current_dir(checkout.path());
    shell.env("PATH", format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap()));
    shell.env("REPROFORGE", binary).env("IMAGE", PYTHON).env("REPROFORGE_HOME", checkout.outside("home"));
    for who in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{who}_NAME"), "Test").env(format!("GIT_{who}_EMAIL"), "test@example.com");
    }
    let ran = Ran::from(shell.env("TMPDIR", checkout.outside("")).env_remove("GITHUB_ACTIONS").output().unwrap());
    assert_eq!(ran.code, 0, "{}", ran.stdout);
    ran.stdout
}

/// Each line that a page shows as output is printed, in that order. `…` stands for what changes from run to run.
fn assert_prints(page: &str, printed: &str) {
    let mut rest = printed;
    for part in blocks(page, "text").iter().flat_map(|block| block.lines()).flat_map(|line| line.split('…')) {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("{page} shows `{part}`, which is not in:\n{rest}")).1;
    }
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_readmes_first_command_prints_what_it_shows() {
    let first = blocks("README.md", "sh").swap_remove(0);
    assert_prints("README.md", &follow(first.lines().next().unwrap()));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_tutorial_leads_from_the_report_to_a_merged_fix() {
    assert_prints("docs/tutorial.md", &follow(&blocks("docs/tutorial.md", "sh").concat()));
}
