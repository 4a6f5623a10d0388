//! Feeds mutated samples to each parser of strangers' text. `FUZZ_SECONDS=180 cargo test --lib fuzz::` runs it longer.

mod mutate;

use mutate::fuzz;

use crate::config::Config;
use crate::git::{self, FileMode, FileVersion};
use crate::harness::{HARNESSES, Proposal, Transcript};
use crate::issue::{self, Code, IssueText};
use crate::kit::Expect;
use crate::language::{self, CommandOutput, Drive, Execution, LANGUAGES, MemoryFiles, Project};
use crate::verdict::{Claim, ClaimedFailure, Ending, Witness, WrongOutput, judge};

fn checkout() -> MemoryFiles {
    MemoryFiles::new(&[
        ("shop/cart.py", "class Cart:\n    pass\ndef total(prices):\n    return sum(prices)\n"),
        (
            "test_shop.py",
            "@pytest.mark.parametrize('a,b', [([1], 1)])\ndef test_total(a, b):\n    assert total(a) == b\n",
        ),
        ("shop_test.go", "package shop\nfunc TestSold(t *testing.T) { _ = []row{{\"A\", true}} }\n"),
    ])
}

/// The texts below the `=====` lines of a file.
fn cases(file: &str) -> Vec<&str> {
    file.split("===== ").filter_map(|case| Some(case.split_once('\n')?.1)).collect()
}

fn read_report(text: &str) {
    let (files, names) = (checkout(), vec!["shop".to_owned()]);
    let mut comments = text.split("----- reply\n").map(String::from);
    let text = IssueText { body: comments.next().unwrap(), replies: comments.collect(), ..IssueText::default() };
    let project = |id: &str| Project {
        language: id.into(),
        packages: names.clone(),
        commands: names.clone(),
        ..Project::default()
    };
    let projects: Vec<Project> = LANGUAGES.iter().map(|language| project(language.id())).collect();
    issue::ledger(&text, &[]).pins();
    issue::pasted_packages(&text);
    for candidate in issue::read(&text, &files, &projects).candidates {
        let is_inside = |path: &str| path.split('/').all(|part| !["", "..", language::REPRODUCER_DIR].contains(&part));
        assert!(candidate.inputs.iter().all(|file| is_inside(&file.path)));
        candidate.claim.describe();
        if let Code::Snippet(snippet) = &candidate.code {
            language::by_id(&snippet.language).unwrap().program(&files, snippet, &Drive::default());
        }
    }
}

#[test]
fn reports() {
    let outputs = cases(include_str!("outputs.txt")).into_iter();
    let traces: Vec<String> = outputs.map(|text| format!("```\nshop.total([1])\n```\n```\n{text}```\n")).collect();
    let mut samples = cases(include_str!("../issue/tests/reports.txt"));
    samples.extend(traces.iter().map(String::as_str).chain([include_str!("ledger.md"); 8]));
    fuzz(&samples, read_report);
}

fn read_failure(text: &str) {
    let run = vec![CommandOutput { ending: Ending::Exited(1), stdout: String::new(), stderr: text.into() }];
    let seen = language::observe_shell(&checkout(), Witness::Shell, &Execution { run, ..Execution::default() });
    let failure = &seen.failures[0];
    failure.fingerprint();
    let (message, frames) = (Some(failure.message.clone()), failure.frames.clone());
    let (actual, expected) = (text.lines().next_back().map(Into::into), text.lines().next().map(Into::into));
    judge(&Claim::Failure(ClaimedFailure { message, frames, ..ClaimedFailure::default() }), &seen);
    judge(&Claim::WrongOutput(WrongOutput { actual, expected, ..WrongOutput::default() }), &seen);
}

#[test]
fn failures() {
    fuzz(&cases(include_str!("outputs.txt")), read_failure);
}

fn read_kit(text: &str) {
    crate::check::check_text("a.log", text);
    if let Ok(expect) = Expect::parse(text) {
        let is_one_line = !format!("{expect:?}").contains(r"\n") && !format!("{expect:?}").contains(r"\r");
        let again = Expect::parse(&expect.to_string());
        assert!(again.is_ok_and(|again| again == expect || !is_one_line));
    }
}

#[test]
fn kits() {
    let samples = [
        "remote: https://example.com/a/shop\nsha: abc1234\nfolder: lib\ncommand: python repro.py\nexpected_exit: 1\n\
         expected_stderr_contains: KeyError: 'a'\nexpected_frame: cart.py\nimage: python:3.12-slim\n",
        "---\n# Mine\nSHA : 'abc1234'\nCommand: |\n  make\n  ./shop\n\nExpected-Exit: non-zero # fails\nmatching: lines\n\
         expected_stdout_contains:\n  - \"a \\\" b\"\n  - 'it''s'\nfixed_output: 2\nforbidden_stderr: >\n  No\n  module\n",
    ];
    fuzz(&samples, read_kit);
}

#[test]
fn configurations() {
    let samples = [
        "sandbox:\n  image: python:3.12-slim\n  network: none\n  limits: {timeout_seconds: 60, memory_mb: 512, cpus: 1.5}\n\
         setup: [pip install -e .]\nexpect: {exit: 1, stderr_contains: KeyError}\nenvironment: {TZ: UTC}\n",
        "tests: &tests\n  - argv: [pytest, -q]\n    cwd: lib\n    env: {A: b}\nreproduction: *tests\nruntime_versions: {python: 3.12}\n\
         security:\n  allowed_network_domains: ['*.example.com']\n  forbidden_filesystem_paths: [~/keys]\n",
    ];
    fuzz(&samples, |text| drop(Config::parse(text, ".reproforge.yml").map_err(|error| error.to_string())));
}

#[test]
fn patches() {
    let samples = [
        "From 1234 Mon Sep 17 00:00:00 2001\nSubject: Fix\n\n---\ndiff --git a/cart.py b/cart.py\nindex 1111111..2222222 100644\n\
         --- a/cart.py\n+++ b/cart.py\n@@ -1,3 +1,3 @@ total\n one\n-two\n+2\n three\n\\ No newline at end of file\n",
        "diff --git \"a/\\303\\251\" b/new.py\nsimilarity index 90%\nrename from \"\\303\\251\"\nrename to new.py\nold mode 100644\n\
         new mode 100755\n--- /dev/null\t2020-01-02\n+++ b/made.py\n@@ -0,0 +1 @@\n+one\n",
    ];
    let old = || FileVersion { mode: FileMode::Plain, content: b"one\ntwo\nthree".into() };
    fuzz(&samples, |text| {
        drop(git::apply::apply(text.as_bytes(), None, &|path| (path != "made.py" && path != "new.py").then(old)))
    });
}

fn read_agent(text: &str) {
    for adapter in HARNESSES.iter().filter_map(|harness| harness.usable().ok()) {
        let mut transcript = Transcript::new(adapter);
        text.as_bytes().chunks(1000).for_each(|chunk| transcript.push(chunk));
        transcript.end_line();
        transcript.summary.failure(0, text);
    }
    if let Ok(proposal) = Proposal::parse(text, &checkout(), &["python"]) {
        assert!(proposal.files.keys().all(|path| path.split('/').all(|part| !["", ".."].contains(&part))));
    }
}

#[test]
fn agent_streams() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agents/streams")).unwrap();
    let mut samples: Vec<String> = folder.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    samples.sort();
    let proposal =
        r#"{"summary": "a", "files": {"agent-repro/a.py": "import shop"}, "commands": ["python agent-repro/a.py"]}"#;
    samples.extend([proposal; 4].map(String::from));
    fuzz(&samples, read_agent);
}
