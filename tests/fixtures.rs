//! Each fixture project, from its configuration and from its report, in real containers.

use std::process::Command;

use crate::support::{COMPILERS, GO, NODE, PYTHON, Project, RUST, assert_status, output_of};

const OFFLINE: [&str; 2] = ["--setup-network", "none"];

struct Fixture {
    folder: &'static str,
    image: &'static str,
    kind: &'static str,
    max_trials: u64,
    /// What no smaller case can do without.
    call: &'static str,
    framework: &'static str,
    test_path: &'static str,
}

impl Fixture {
    fn goes_from_report_to_verified_fix(&self) {
        let project = Project::copy_of(&format!("fixture_repos/{}", self.folder)).warm();
        let local =
            |arguments: &[&str]| project.local(self.image, &[&OFFLINE, arguments, &["--attempts", "1"]].concat());
        let report = local(&[]);
        assert_status(&report, "reproduced");
        assert_eq!(report["failure"]["kind"], self.kind, "{report:#}");

        let config = project.outside("config.yml");
        let text = format!("{}minimization: {{max_trials: {}}}\n", project.read(".reproforge.yml"), self.max_trials);
        std::fs::write(&config, text).expect("a writable folder");
        let config = config.to_string_lossy();
        let report = local(&["--issue", "issue.md", "--config", &config, "--minimize", "--fix", "fix.patch"]);
        assert_status(&report, "reproduced");
        assert_eq!(report["failure"]["kind"], self.kind, "{report:#}");
        assert_eq!(report["fix"]["status"], "fixed", "{report:#}");

        let minimized = &report["minimized"];
        assert!(minimized["source"].as_str().is_some_and(|source| source.contains(self.call)), "{report:#}");
        assert!(minimized["trials"].as_u64().is_some_and(|trials| (1..=self.max_trials).contains(&trials)));
        assert!(minimized["after"]["bytes"].as_u64() <= minimized["before"]["bytes"].as_u64());
        assert_eq!(minimized["absent_at_good"], true);

        let test = &report["regression_test"]["test"];
        assert_eq!(test["framework"], self.framework, "{report:#}");
        assert_eq!(test["path"], self.test_path);
        assert_eq!(test["passes_with_fix"], true);
        assert_eq!(test["source"], project.read(&format!(".reproforge/regression-test/{}", self.test_path)));
        let last_exit = |phase| project.commands(phase).last().and_then(|command| command["exit_code"].as_i64());
        assert!(last_exit("regression-test").is_some_and(|code| code != 0));
        assert_eq!(last_exit("regression-test-fixed"), Some(0));

        output_of(
            Command::new("patch").args(["-p1", "-i", ".reproforge/regression-test.patch"]).current_dir(project.path()),
        );
        assert_eq!(test["source"], project.read(self.test_path));

        output_of(Command::new("patch").args(["-p1", "-i", "fix.patch"]).current_dir(project.path()));
        assert_status(&local(&["--issue", "issue.md"]), "not-reproduced");
    }
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn python() {
    let (call, framework, test_path) =
        ("format_span(0", "unittest", "tests/test_format_span_crashes_zero_duration_short.py");
    Fixture { folder: "python", image: PYTHON, kind: "exception", max_trials: 8, call, framework, test_path }
        .goes_from_report_to_verified_fix();
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn http_server() {
    let (call, framework, test_path) = ("serve(", "unittest", "tests/test_bug_404_any_note_space_title.py");
    Fixture {
        folder: "http-server",
        image: PYTHON,
        kind: "http-response-mismatch",
        max_trials: 4,
        call,
        framework,
        test_path,
    }
    .goes_from_report_to_verified_fix();
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn typescript() {
    let (call, framework, test_path) = ("splitEvenly(200, 3)", "node:test", "test/splitevenly-loses-cent.test.mjs");
    Fixture {
        folder: "typescript",
        image: NODE,
        kind: "assertion-mismatch",
        max_trials: 2,
        call,
        framework,
        test_path,
    }
    .goes_from_report_to_verified_fix();
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn react() {
    let (call, framework, test_path) =
        ("createElement(CartLink", "node:test", "test/cartlink-shows-stray-0-cart-empty.test.js");
    Fixture { folder: "react", image: NODE, kind: "output-mismatch", max_trials: 4, call, framework, test_path }
        .goes_from_report_to_verified_fix();
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn rust() {
    let (call, framework, test_path) = ("clip(\"café", "cargo test", "tests/panic_clipping_text_accents.rs");
    Fixture { folder: "rust", image: RUST, kind: "panic", max_trials: 2, call, framework, test_path }
        .goes_from_report_to_verified_fix();
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn go() {
    let (call, framework, test_path) = ("pager.Page(", "go test", "page_panics_last_page_isnt_full_test.go");
    Fixture { folder: "go", image: GO, kind: "panic", max_trials: 2, call, framework, test_path }
        .goes_from_report_to_verified_fix();
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn java() {
    let (call, framework) = ("Range.parse(", "JUnit 4");
    let test_path = "src/test/java/com/example/ranges/RangeCannotStartBelowZeroTest.java";
    Fixture { folder: "java", image: COMPILERS, kind: "exception", max_trials: 2, call, framework, test_path }
        .goes_from_report_to_verified_fix();
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn c() {
    let (call, framework, test_path) =
        ("quote_text(\"say", "a program of its own", "tests/heap_overflow_text_quotes.c");
    Fixture { folder: "c", image: COMPILERS, kind: "crash", max_trials: 2, call, framework, test_path }
        .goes_from_report_to_verified_fix();
}
