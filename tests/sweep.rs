//! `sweep` on a folder of reports, and a run against an engine that is reached over TCP.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream, UnixStream};

use crate::support::{PYTHON, Project, Ran, assert_status, in_repository, output_of};

/// Gets its verdict with no sandbox.
const VAGUE: &str = "# Crash\n\nIt crashes with an error whenever I format a span.";

fn with_reports(reports: &[(&str, &str)]) -> Project {
    let project = Project::copy_of("fixture_repos/python");
    reports.iter().for_each(|(name, text)| project.write(&format!("reports/{name}"), text));
    project
}

fn fixture_report() -> String {
    fs::read_to_string(in_repository("fixture_repos/python/issue.md")).unwrap()
}

fn command(project: &Project, arguments: &[&str]) -> Command {
    let mut command = project.command();
    command.args(["sweep", ".", "--reports", "reports", "--image", PYTHON]).args(arguments);
    command
}

fn sweep(project: &Project, arguments: &[&str]) -> Ran {
    command(project, arguments).arg("--json").output().unwrap().into()
}

fn column(table: &Value, name: &str) -> Value {
    table["reports"].as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

#[track_caller]
fn refused(ran: Ran, reason: &str) {
    assert!(ran.code == 2 && ran.stderr.contains(reason), "exit {}: {}", ran.code, ran.stderr);
}

#[test]
fn a_fetch_of_tags_outdates_what_was_remembered() {
    let project = with_reports(&[("vague.md", VAGUE)]);
    project.commit();
    let skipped = || column(&sweep(&project, &[]).json(), "skipped");
    assert_eq!([skipped(), skipped()], [json!([false]), json!([true])]);
    project.git(&["tag", "v1.0.0"]);
    assert_eq!(skipped(), json!([false]));
}

#[test]
fn one_bad_report_stops_nothing_and_a_fault_of_the_engine_is_tried_again() {
    let project = with_reports(&[
        ("a-huge.md", &"x".repeat(2 << 20)),
        ("b-runs.md", &fixture_report()),
        ("c-empty.txt", ""),
        ("d/\u{1b}[2J | é.MD", &format!("\u{feff}{}", VAGUE.replace('\n', "\r\n"))),
        ("screenshot.png", "PNG"),
    ]);
    std::os::unix::fs::symlink("../issue.md", project.path().join("reports/link.md")).unwrap();
    let no_engine = format!("unix://{}", project.outside("none.sock").display());
    let run = |arguments| Ran::from(command(&project, arguments).env("DOCKER_HOST", &no_engine).output().unwrap());

    let first = run(&[]);
    assert_eq!(first.code, 1, "{}", first.stderr);
    let filters = vec![(r"No Docker engine answers.*", "No Docker engine answers")];
    insta::with_settings!({filters => filters}, { insta::assert_snapshot!(first.stdout) });
    assert!(first.stderr.contains("[3/4] c-empty.txt: invalid-report"), "{}", first.stderr);

    let second = run(&["--json", "--fail-on", "reproduced"]);
    let table = second.json();
    assert_eq!((second.code, column(&table, "skipped")), (0, json!([false, false, true, true])), "{table:#}");
    assert_eq!(table["reports"][3]["title"], "Crash");
    assert_eq!(table, serde_json::from_str::<Value>(&project.read(".reproforge-sweep/sweep.json")).unwrap());
    let bundle = table["reports"][3]["bundle"].as_str().unwrap();
    assert!(project.read(".reproforge-sweep/sweep.md").contains(&format!("({bundle}/report.md)")));
    assert!(project.read(&format!(".reproforge-sweep/{bundle}/report.md")).contains("insufficient-information"));
}

#[test]
fn a_report_is_skipped_only_while_nothing_that_decides_it_has_changed() {
    let project = with_reports(&[("a.md", VAGUE), ("b.md", VAGUE)]);
    let skipped = |arguments: &[&str]| column(&sweep(&project, arguments).json(), "skipped");
    let (none, all) = (json!([false, false]), json!([true, true]));
    project.commit();
    assert_eq!(skipped(&[]), none);
    assert_eq!(skipped(&["--output", "elsewhere", "--fail-on", "flaky"]), all);

    project.write("reports/b.md", &format!("{VAGUE} Every time."));
    assert_eq!(skipped(&[]), json!([true, false]));
    project.write("src/timespans/more.py", "");
    assert_eq!(skipped(&[]), none, "the work tree");
    project.commit();
    assert_eq!(skipped(&[]), none, "the revision");
    assert_eq!(skipped(&["--attempts", "5"]), none, "an option");

    for (flag, file) in [("--config", "config.yml"), ("--fix", "fix.patch")] {
        let path = project.outside(file);
        let with = |text: &str| {
            fs::write(&path, text).unwrap();
            skipped(&[flag, path.to_str().unwrap()])
        };
        let (one, other) = ("reproduction_attempts: 1", "reproduction_attempts: 2");
        assert_eq!([with(one), with(one), with(other)], [none.clone(), all.clone(), none.clone()], "{flag}");
    }
    assert_eq!([skipped(&[]), skipped(&[]), skipped(&["--rerun"])], [none.clone(), all, none]);

    fs::remove_file(project.path().join("reports/b.md")).unwrap();
    sweep(&project, &[]);
    assert_eq!(fs::read_dir(project.path().join(".reproforge-sweep/bundles")).unwrap().count(), 1);
}

#[test]
fn a_file_with_a_security_label_stays_out_of_the_output() {
    let project = with_reports(&[("a.md", &format!("---\ntitle: Leak\nlabels: [security]\n---\n{VAGUE}"))]);
    let row = sweep(&project, &[]).json()["reports"][0].take();
    assert_eq!((&row["status"], &row["title"]), (&Value::Null, &json!("")));
    assert!(!project.path().join(".reproforge-sweep/bundles").exists());
    assert_status(
        &project.run(&["inspect", row["run_id"].as_str().unwrap(), "--json"]).json(),
        "insufficient-information",
    );
}

#[test]
fn shards_merge_into_the_whole_and_a_missing_one_is_a_failure() {
    let names: Vec<String> = (1..=7).map(|number| format!("bug-{number}.md")).collect();
    let project = with_reports(&names.iter().map(|name| (name.as_str(), VAGUE)).collect::<Vec<_>>());
    let shard = |part: &str| sweep(&project, &["--shard", &format!("{part}/3"), "--output", &format!("out/{part}")]);
    let merge = |more: &[&str]| project.run(&[&["sweep", "--merge", "out", "--json"], more].concat());
    refused(merge(&[]), "cannot read out");

    assert_eq!((shard("1").code, shard("3").code), (0, 0));
    let partial = merge(&[]);
    assert_eq!((partial.code, &partial.json()["missing_shards"]), (1, &json!([2])));

    shard("2");
    for (more, folder) in [([].as_slice(), ".reproforge-sweep"), (&["--output", "out"], "out")] {
        let whole = merge(more);
        assert_eq!((whole.code, column(&whole.json(), "id")), (0, json!(names)));
        project.read(&format!("{folder}/{}/report.json", whole.json()["reports"][0]["bundle"].as_str().unwrap()));
    }

    project.commit();
    shard("2");
    refused(merge(&[]), "differ in their revision");
    project.write("out/2/sweep-2-of-3.json", "{\"reports\": [");
    refused(merge(&[]), "sweep-2-of-3.json is not a shard's result");
}

#[test]
fn what_would_fail_every_report_is_refused_at_once() {
    let project = with_reports(&[("a.md", VAGUE)]);
    refused(project.run(&["sweep", "."]), "--reports DIR");
    refused(project.run(&["sweep", ".", "--label", "bug"]), "no origin");
    refused(project.run(&["sweep", "./gone", "--reports", "reports"]), "not a folder");
    refused(project.run(&["sweep", ".", "--reports", "issue.md"]), "cannot read issue.md");
    refused(project.run(&["sweep", ".", "--reports", "src"]), "has no report");
    refused(sweep(&project, &["--shard", "0/2"]), "I from 1 to N");
    refused(sweep(&project, &["--comment"]), "cannot be used with");
    refused(sweep(&project, &["--output", "src"]), "is not empty");
    std::os::unix::fs::symlink(project.outside("away"), project.path().join("link")).unwrap();
    refused(sweep(&project, &["--output", "link/"]), "link");
    project.commit();
    refused(sweep(&project, &["--revision", "v9"]), "v9");
    project.write(".reproforge.yml", "sandbox: {network: bridge}");
    refused(sweep(&project, &[]), "--allow-network");
    assert_eq!(fs::read_dir(project.outside("home/runs")).unwrap().count(), 0);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_backlog_gets_its_answers_from_one_set_up_and_goes_on_after_a_signal() {
    let project = with_reports(&[]);
    let parse = "def parse_span(text: str) -> int:\n";
    let source = project.read("src/timespans/text.py");
    project.write("src/timespans/text.py", &source.replace(parse, &format!("{parse}    {{}}[text]\n")));
    project.commit();
    project.git(&["tag", "v1.1.0"]);
    project.write("src/timespans/text.py", &source);
    let fix = project.commit();

    let old = "# parse_span fails\n\ntimespans version: 1.1.0\n\n```python\nfrom timespans import parse_span\n\
               parse_span('1h')\n```\n\n```\nKeyError: '1h'\n```\n";
    let again = fixture_report().replace("format_span(0,", "format_span(1 - 1,");
    for (name, text) in [("1.md", fixture_report().as_str()), ("2.md", &again), ("3.md", old), ("4.md", VAGUE)] {
        project.write(&format!("reports/{name}"), text);
    }
    let options = ["--attempts", "1", "--revision", "HEAD"];

    let mut child = command(&project, &options).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
    progress.find(|line| line.as_ref().unwrap() == "[3/4] 3.md").unwrap().unwrap();
    output_of(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]));
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let partial: Value = serde_json::from_str(&project.read(".reproforge-sweep/sweep.json")).unwrap();
    assert_eq!(partial["pending"], json!(["3.md", "4.md"]));

    let table = sweep(&project, &options).json();
    let statuses = json!(["reproduced", "reproduced", "already-fixed", "insufficient-information"]);
    assert_eq!(column(&table, "status"), statuses, "{table:#}");
    assert_eq!(column(&table, "skipped"), json!([true, true, false, false]));
    assert_eq!((&table["duplicates"], &table["reports"][2]["fixed_by"]), (&json!([["1.md", "2.md"]]), &json!(fix)));
    for (at, level) in ["ran", "cached", "cached"].iter().enumerate() {
        let path = format!(".reproforge-sweep/{}/report.json", table["reports"][at]["bundle"].as_str().unwrap());
        assert_eq!(serde_json::from_str::<Value>(&project.read(&path)).unwrap()["setup"]["checkout"], *level);
    }
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_set_up_that_keeps_failing_is_not_waited_for_again_and_not_remembered() {
    let report = fixture_report();
    let project = with_reports(&[("a.md", &report), ("b.md", &report), ("c.md", &report)]);
    project.write(".reproforge.yml", "setup: [exit 3]");
    let ran = sweep(&project, &[]);
    assert_eq!((ran.code, column(&ran.json(), "status")), (1, Value::from(vec!["setup-failure"; 3])));
    let was_tried = |detail: &Value| !detail.as_str().unwrap().contains("not tried again");
    assert_eq!(
        column(&ran.json(), "detail").as_array().unwrap().iter().map(was_tried).collect::<Vec<_>>(),
        [true, true, false]
    );
    assert_eq!(fs::read_dir(project.outside("home/sweeps")).unwrap().count(), 0);
}

/// A loopback port in front of the engine that the tests use. It closes when it is dropped.
struct Forwarder {
    host: String,
    connections: Arc<AtomicU64>,
    _runtime: tokio::runtime::Runtime,
}

impl Forwarder {
    fn start() -> Self {
        let engine = std::env::var("DOCKER_HOST").ok().filter(|host| !host.is_empty());
        let engine = engine.unwrap_or_else(|| "unix:///var/run/docker.sock".into());
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (host, connections) = (format!("tcp://{}", listener.local_addr().unwrap()), Arc::new(AtomicU64::new(0)));
        let counter = connections.clone();
        runtime.spawn(async move {
            while let Ok((mut client, _)) = listener.accept().await {
                counter.fetch_add(1, Ordering::Relaxed);
                let engine = engine.clone();
                tokio::spawn(async move {
                    match engine.split_once("://").unwrap() {
                        ("unix", path) => copy_bidirectional(&mut client, &mut UnixStream::connect(path).await?).await,
                        (_, address) => copy_bidirectional(&mut client, &mut TcpStream::connect(address).await?).await,
                    }
                });
            }
        });
        Self { host, connections, _runtime: runtime }
    }
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_engine_behind_tcp_sets_up_runs_stops_a_command_and_hands_back_files() {
    let (project, forwarder) = (with_reports(&[]), Forwarder::start());
    let local = |arguments: &[&str]| {
        let mut command = project.command();
        command.env("DOCKER_HOST", &forwarder.host).args(["local", ".", "--json", "--image", PYTHON]).args(arguments);
        Ran::from(command.output().unwrap()).json()
    };
    assert_status(&local(&["--issue", "issue.md"]), "reproduced");
    assert!(forwarder.connections.load(Ordering::Relaxed) > 0);

    let report = local(&["--command", "echo made > made.txt; sleep 600", "--timeout", "1", "--attempts", "1"]);
    let attempt = &report["attempts"][0];
    assert_eq!((&attempt["exit_code"], &report["setup"]["checkout"]), (&json!(124), &json!("cached")), "{report:#}");
    assert!(project.read(&format!(".reproforge/{}", attempt["patch"].as_str().unwrap())).contains("+made"));
}
