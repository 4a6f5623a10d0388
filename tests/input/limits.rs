//! Input past a limit of `docs/limits.md` is refused with its cause.

use std::fs::File;

use crate::support::{PYTHON, Project, Ran};

/// With a socket that does not exist, a run that got as far as the engine would say so.
fn run(project: &Project, arguments: &[&str]) -> Ran {
    let host = format!("unix://{}", project.outside("no-engine.sock").display());
    project.command().env("DOCKER_HOST", host).args(arguments).output().expect("the binary").into()
}

fn local(project: &Project, arguments: &[&str]) -> Ran {
    run(project, &[&["local", ".", "--image", PYTHON, "--command", "false"], arguments].concat())
}

/// It takes no room on the disk.
fn file_of(project: &Project, path: &str, bytes: u64) {
    File::create(project.path().join(path)).and_then(|file| file.set_len(bytes)).expect("a sparse file");
}

#[track_caller]
fn assert_ends(ran: Ran, code: i32, words: &str) {
    let text = ran.stdout + &ran.stderr;
    assert!(ran.code == code && text.contains(words), "exit {}: {text}", ran.code);
}

#[test]
fn a_report_may_have_one_mib() {
    let project = Project::new(&[]);
    let facts = "OS: Debian 12\nRuntime: Python 3.11\nVersion: 1.2\nSteps: run it\n<!--";
    project.write("../report.md", &(facts.to_owned() + &" ".repeat((1 << 20) - facts.len())));
    assert_ends(run(&project, &["ledger", "../report.md"]), 0, "Debian 12");
    for bytes in [(1 << 20) + 1, 100 << 30] {
        file_of(&project, "../report.md", bytes);
        assert_ends(run(&project, &["ledger", "../report.md"]), 2, "larger than 1024 KiB");
        assert_ends(local(&project, &["--issue", "../report.md"]), 2, "larger than 1024 KiB");
    }
}

#[test]
fn a_configuration_is_bounded_in_size_depth_and_aliases() {
    let aliased =
        |count: usize| format!("build: &it make\nsetup: [{}]\ntests: pytest *_test.py", "*it, ".repeat(count));
    for (text, code, words) in [
        ("#".repeat(64 << 10), 1, "No Docker engine"),
        ("#".repeat((64 << 10) + 1), 2, "larger than 64 KiB"),
        (format!("build: make\nsetup: {}", "[{".repeat(30_000)), 2, "line 2: brackets are nested more than 32 deep"),
        (format!("setup:\n{}make", "- ".repeat(30_000)), 2, "line 2: setup[0]: a list is no command"),
        (aliased(32), 1, "No Docker engine"),
        (aliased(33), 2, "line 2: it has more than 32 aliases"),
        ("setup: &it [*it]".into(), 2, "a list is no command"),
    ] {
        assert_ends(local(&Project::new(&[(".reproforge.yml", &text)]), &[]), code, words);
    }
}

#[test]
fn a_workspace_past_four_gib_is_not_read_unless_the_excess_is_ignored() {
    let project = Project::new(&[]);
    file_of(&project, "data.bin", (4 << 30) + 1);
    assert_ends(local(&project, &[]), 2, "more than 500000 files or 4 GiB");
    project.write(".gitignore", "data.bin\n");
    assert_ends(local(&project, &[]), 1, "No Docker engine");
}

#[test]
fn a_patch_and_a_text_to_check_may_have_sixteen_mib() {
    let project = Project::new(&[]);
    file_of(&project, "../large.diff", (16 << 20) + 1);
    assert_ends(run(&project, &["check", "../large.diff"]), 2, "larger than 16384 KiB");
    assert_ends(local(&project, &["--fix", "../large.diff"]), 2, "larger than 16384 KiB");
}

#[test]
fn a_bundles_file_may_have_256_mib() {
    let project = Project::new(&[]);
    file_of(&project, "report.json", 100 << 30);
    assert_ends(run(&project, &["check", "."]), 2, "`report.json` is larger than 256 MiB");
}

#[test]
fn a_sweep_takes_ten_thousand_reports() {
    let project = Project::new(&[]);
    (0..=10_000).for_each(|number| project.write(&format!("../reports/{number}.md"), ""));
    assert_ends(run(&project, &["sweep", ".", "--reports", "../reports"]), 2, "10000");
}

#[test]
fn a_kits_files_may_have_sixteen_mib() {
    let expect = "command: python repro.py\nexpected_exit: 1\nexpected_stderr_contains: KeyError\n";
    let project = Project::new(&[("../kit/repro_kit.expect", expect)]);
    file_of(&project, "../kit/data.txt", (16 << 20) + 1);
    assert_ends(run(&project, &["replay", "../kit", "--repo", ".", "--image", PYTHON]), 2, "past the limit of 16 MiB");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_patch_may_have_sixteen_mib() {
    let project = Project::new(&[]);
    file_of(&project, "../large.diff", (16 << 20) + 1);
    let ran = project.run(&["local", ".", "--image", PYTHON, "--command", "false", "--fix", "../large.diff"]);
    assert_ends(ran, 2, "larger than 16384 KiB, the most that --fix takes");
}
