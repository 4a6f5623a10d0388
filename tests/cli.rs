//! The commands as far as they go with no Docker engine.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::{Project, Ran, assert_status, output_of};

const LIBRARY: [(&str, &str); 2] = [("pyproject.toml", "[project]\nname = 'shop'\n"), ("shop.py", "")];

/// Whatever engine this machine has, the binary finds none.
fn offline(project: &Project, arguments: &[&str]) -> Ran {
    let host = format!("unix://{}", project.outside("no.sock").display());
    let ran =
        Ran::from(project.command().env("DOCKER_HOST", host).args(arguments).output().expect("the binary starts"));
    let steady = |text: &str| text.replace(&project.outside("").display().to_string(), "/ROOT/");
    Ran { stdout: steady(&ran.stdout), stderr: steady(&ran.stderr), ..ran }
}

#[test]
fn help() {
    let project = Project::new(&[]);
    let pages =
        ["", "local", "issue", "resume", "ledger", "inspect", "export", "init", "doctor", "clean"].map(|command| {
            let arguments: Vec<&str> = command.split_whitespace().chain(["--help"]).collect();
            offline(&project, &arguments).stdout
        });
    insta::assert_snapshot!(pages.join("\n=====\n"));
    assert!(offline(&project, &["completions", "bash"]).stdout.contains("--setup-network"));
}

#[test]
fn bad_input_gets_one_message_exit_2_and_no_bundle() {
    let project = Project::new(&LIBRARY);
    project.commit();
    fs::write(project.outside("broken.yml"), "sandbox:\n  imag: python\n").unwrap();
    fs::write(project.outside("huge.md"), vec![b'a'; (1 << 20) + 1]).unwrap();
    fs::create_dir(project.outside("plain")).unwrap();
    let cases = [
        "local shop.py",
        "local nowhere",
        "local . --issue nowhere.md",
        "local . --issue ../huge.md",
        "local . --revision v9 --command true",
        "local ../plain --revision main",
        "local ../plain --command true",
        "local . --config ../broken.yml",
        "local . --command true --output .",
        "local . --setup-network host",
        "local . --fail-on reproduce",
        "resume 1999",
        "export 1999",
    ];
    let messages = cases.map(|case| {
        let ran = offline(&project, &case.split(' ').collect::<Vec<_>>());
        assert_eq!((ran.code, ran.stdout.as_str()), (2, ""), "{case}");
        format!("$ {case}\n{}", ran.stderr.replace("Reading the project\n", ""))
    });
    insta::assert_snapshot!(messages.join("\n"));
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");
    assert_eq!(offline(&project, &["inspect", "--json"]).json(), serde_json::json!([]));
}

#[test]
fn with_no_engine_a_run_still_leaves_a_bundle_that_can_be_inspected_and_exported() {
    let project = Project::new(&LIBRARY);
    let ran = offline(&project, &["local", ".", "--command", "true", "--json"]);
    let report = ran.json();
    assert_status(&report, "infrastructure-failure");
    assert_eq!(ran.code, 1);
    assert!(ran.stderr.contains("No Docker engine answers") && ran.stderr.contains("Start Docker"), "{}", ran.stderr);
    assert_eq!(offline(&project, &["local", ".", "--command", "true", "--fail-on", "Flaky, reproduced"]).code, 0);

    let id = report["run_id"].as_str().unwrap();
    assert_eq!(offline(&project, &["inspect", id, "--json"]).json(), report);
    assert_eq!(offline(&project, &["inspect"]).stdout.lines().count(), 3);
    assert_eq!(offline(&project, &["export", id, "-o", "shop.py.zip"]).code, 0);
    assert_eq!(offline(&project, &["export", id, "-o", "pyproject.toml"]).code, 2);
    let mut zip = zip::ZipArchive::new(fs::File::open(project.path().join("shop.py.zip")).unwrap()).unwrap();
    zip.extract(project.outside("unzipped")).unwrap();
    output_of(Command::new("sha256sum").args(["-c", "SHA256SUMS"]).current_dir(project.outside("unzipped")));

    let doctor = offline(&project, &["doctor"]);
    assert_eq!(doctor.code, 1);
    insta::assert_snapshot!(doctor.stdout);
}

#[test]
fn a_report_with_nothing_to_run_needs_no_engine() {
    let project = Project::new(&[
        ("shop.py", ""),
        ("empty.md", ""),
        ("vague.md", "# It crashes\n\nThe cart is broken for me.\n"),
    ]);
    assert_status(&offline(&project, &["local", ".", "--issue", "empty.md", "--json"]).json(), "invalid-report");
    let ran = offline(&project, &["local", ".", "--issue", "vague.md", "--json"]);
    assert_status(&ran.json(), "insufficient-information");
    assert_eq!(ran.code, 0);
    assert_ne!(ran.json()["questions"], serde_json::json!([]));
}

#[test]
fn a_workspace_that_overlaps_credentials_is_refused_unread_and_unwritten() {
    let project =
        Project::new(&[(".ssh/id_key", "private"), (".ssh/inner/a.py", ""), (".reproforge.yml", "broken: [")]);
    symlink(project.path().join(".ssh/inner"), project.outside("innocent")).unwrap();
    for folder in [".", ".ssh/inner", "../innocent"] {
        let mut command = project.command();
        let ran = Ran::from(command.env("HOME", project.path()).args(["local", folder, "--json"]).output().unwrap());
        assert_status(&ran.json(), "infrastructure-failure");
        assert!(ran.code == 1 && ran.stderr.contains("forbidden path ~/.ssh"), "{}", ran.stderr);
        assert!(!project.path().join(folder).join(".reproforge").exists());
    }
    assert_eq!(fs::read_dir(project.outside("home/runs")).unwrap().count(), 3);
    assert_eq!(fs::read_dir(project.outside("home/workspaces")).unwrap().count(), 0);

    project.write(".reproforge.yml", "security: {forbidden_filesystem_paths: [.ssh/inner]}");
    assert!(offline(&project, &["local", "."]).stdout.contains("contains the forbidden path .ssh/inner"));
}

#[test]
fn a_configuration_that_links_out_of_the_project_is_refused() {
    let project = Project::new(&LIBRARY);
    fs::write(project.outside("private.yml"), "a secret line").unwrap();
    symlink("../private.yml", project.path().join(".reproforge.yml")).unwrap();
    let ran = offline(&project, &["local", ".", "--command", "true"]);
    assert!(ran.code == 2 && ran.stderr.contains("leads out of the project") && !ran.stderr.contains("secret"));
}

#[test]
fn a_configuration_reads_the_same_in_any_encoding() {
    let project = Project::new(&[]);
    let text = "\u{feff}# ours\r\nsandbx: {}\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        fs::write(project.path().join(".reproforge.yml"), bytes).unwrap();
        assert!(
            offline(&project, &["local", "."]).stderr.contains("line 2: unknown key `sandbx`; did you mean `sandbox`?")
        );
    }
}

#[test]
fn init_detects_each_language_and_never_overwrites_unasked() {
    for (fixture, image) in [("python", "python:"), ("typescript", "node:"), ("rust", "rust:"), ("go", "golang:")] {
        let project = Project::copy_of(&format!("fixture_repos/{fixture}"));
        let before = project.read(".reproforge.yml");
        assert_eq!((offline(&project, &["init"]).code, project.read(".reproforge.yml")), (2, before));
        assert_eq!(offline(&project, &["init", "--force"]).code, 0);
        let written = project.read(".reproforge.yml");
        assert!(written.contains(&format!("image: {image}")) && written.contains("\ntests: "), "{written}");
        assert!(offline(&project, &["doctor"]).stdout.contains("it is valid"));
    }
}

#[test]
fn ledger_shows_each_fact_with_its_line_and_exits_2_with_questions_when_one_is_missing() {
    let whole =
        "# Crash\n\nOS: Debian 12\nRuntime: Python 3.11.2\nVersion: 1.4.0\nSteps: add an item, then remove it\n";
    let project =
        Project::new(&[("whole.md", whole), ("partial.md", "# Crash\n\nIt worked in 1.3.\n\nos: Fedora 40\n")]);
    let [whole, partial] = ["whole.md", "partial.md"].map(|file| offline(&project, &["ledger", file]));
    assert_eq!((whole.code, partial.code), (0, 2));
    insta::assert_snapshot!(format!("{}\n{}", whole.stdout, partial.stdout));
    let json = offline(&project, &["ledger", "partial.md", "--json"]).json();
    assert_eq!(json["missing"], serde_json::json!(["runtime", "version", "repro_steps"]));
}

/// The example is the one that `act` runs.
#[test]
fn the_readme_shows_the_label_workflow_as_it_is() {
    assert!(include_str!("../README.md").contains(include_str!("../examples/workflows/label.yml")));
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_fails_the_command() {
    let project = Project::new(&[("bug.md", "# It is slow")]);
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let arguments = ["local", ".", "--issue", "bug.md", "--json"];
    let ran = Ran::from(project.command().args(arguments).stdout(full).output().unwrap());
    assert!(ran.code == 1 && ran.stderr.contains("cannot write to standard output"), "{}", ran.stderr);
}
