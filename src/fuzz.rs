//! What the fuzzer calls: each parser of strangers' text, with the rules that must hold whatever it is given.
//! `fuzz/run.sh` drives them, and the test here replays `fuzz/seeds/`.

use std::collections::BTreeMap;

use crate::config::Config;
use crate::git::{self, FileMode, FileVersion};
use crate::harness::{HARNESSES, Proposal, Transcript};
use crate::issue::{self, IssueText};
use crate::kit::Expect;
use crate::language::{self, CommandOutput, Drive, Execution, Files, LANGUAGES, LanguageId, Project, SetupRequest};
use crate::verdict::{Claim, ClaimedFailure, Ending, Witness, WrongOutput, judge};

/// By the name of its folder of seeds.
pub fn target(name: &str) -> Option<fn(&[u8])> {
    Some(match name {
        "reports" => |bytes| read_report(&String::from_utf8_lossy(bytes)),
        "failures" => |bytes| read_failure(&String::from_utf8_lossy(bytes)),
        "kits" => |bytes| read_kit(&String::from_utf8_lossy(bytes)),
        "configurations" => |bytes| read_configuration(&String::from_utf8_lossy(bytes)),
        "manifests" => |bytes| read_manifest(&String::from_utf8_lossy(bytes)),
        "patches" => read_patch,
        "agents" => read_agent,
        _ => return None,
    })
}

struct Sample {
    paths: Vec<String>,
    texts: BTreeMap<String, String>,
}

impl Sample {
    fn new(files: &[(&str, &str)]) -> Self {
        let texts: BTreeMap<String, String> = files.iter().map(|&(path, text)| (path.into(), text.into())).collect();
        Self { paths: texts.keys().cloned().collect(), texts }
    }
}

impl Files for Sample {
    fn paths(&self) -> &[String] {
        &self.paths
    }

    fn read(&self, path: &str) -> Option<String> {
        self.texts.get(path).cloned()
    }
}

fn checkout() -> Sample {
    Sample::new(&[
        ("shop/cart.py", "class Cart:\n    pass\ndef total(prices):\n    return sum(prices)\n"),
        (
            "test_shop.py",
            "@pytest.mark.parametrize('a,b', [([1], 1)])\ndef test_total(a, b):\n    assert total(a) == b\n",
        ),
        ("shop_test.go", "package shop\nfunc TestSold(t *testing.T) { _ = []row{{\"A\", true}} }\n"),
    ])
}

fn read_report(text: &str) {
    let (files, names) = (checkout(), vec!["shop".to_owned()]);
    let mut comments = text.split("----- reply\n").map(String::from);
    let text =
        IssueText { body: comments.next().unwrap_or_default(), replies: comments.collect(), ..IssueText::default() };
    let project = |id: LanguageId| Project {
        language: id,
        packages: names.clone(),
        commands: names.clone(),
        ..Project::default()
    };
    let projects: Vec<Project> = LANGUAGES.iter().map(|language| project(language.id())).collect();
    issue::ledger(&text, &[]).pins();
    issue::pasted_packages(&text);
    let reading = issue::read(&text, &files, &projects);
    crate::ground::stated_claim(&reading).describe();
    for hypothesis in &reading.hypotheses {
        let is_inside = |path: &str| path.split('/').all(|part| !["", "..", language::REPRODUCER_DIR].contains(&part));
        assert!(hypothesis.files.iter().all(|file| is_inside(&file.path)));
        if let Some(snippet) = &hypothesis.snippet {
            let cells = hypothesis.statements.iter().map(|one| language::Cell { code: one.code().into(), echo: true });
            let snippet = language::Snippet { cells: cells.collect(), ..snippet.clone() };
            snippet.language.get().program(&files, &snippet, &Drive::default());
        }
    }
    // As if each statement gave what some quote holds.
    let form = |at: usize| language::Form {
        text: reading.quotes[at % reading.quotes.len()].text.clone(),
        ..Default::default()
    };
    let effect = |at| language::Effect { ran: true, results: vec![form(at)], ..Default::default() };
    let probe = |one: &issue::Hypothesis| language::Probe {
        steps: (0..one.statements.len()).map(effect).collect(),
        repairs: Vec::new(),
    };
    let probes: Vec<_> = reading.hypotheses.iter().filter(|_| !reading.quotes.is_empty()).map(probe).collect();
    crate::ground::ground(&reading, &probes);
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

fn read_kit(text: &str) {
    crate::check::check_text("a.log", text);
    if let Ok(expect) = Expect::parse(text) {
        let is_one_line = !format!("{expect:?}").contains(r"\n") && !format!("{expect:?}").contains(r"\r");
        let again = Expect::parse(&expect.to_string());
        assert!(again.is_ok_and(|again| again == expect || !is_one_line));
    }
}

fn read_configuration(text: &str) {
    if let Err(error) = Config::parse(text, ".reproforge.yml") {
        assert!(!error.to_string().is_empty());
    }
}

/// The text stands for each file that describes a project.
fn read_manifest(text: &str) {
    let manifests = "pyproject.toml setup.py setup.cfg requirements.txt package.json Cargo.toml go.mod go.work \
                     crates/a/pyproject.toml crates/a/package.json crates/a/Cargo.toml crates/a/go.mod";
    let code = ["src/shop/__init__.py", "src/lib.rs", "src/bin/till.rs", "index.js", "shop.go"].map(|path| (path, ""));
    let files = Sample::new(&manifests.split_whitespace().map(|path| (path, text)).chain(code).collect::<Vec<_>>());
    for language in LANGUAGES.iter().filter(|language| language.detect(&files).is_some()) {
        assert!(!language.image(&files, None).name.contains(char::is_whitespace));
        language.setup(&files, &SetupRequest { online: true, ..SetupRequest::default() });
    }
}

fn read_patch(bytes: &[u8]) {
    let old = || FileVersion { mode: FileMode::Plain, content: b"one\ntwo\nthree".into() };
    if let Ok(applied) = git::apply::apply(bytes, None, &|path| (path != "made.py" && path != "new.py").then(old)) {
        let is_inside = |path: &str| path.split('/').all(|part| !["", "..", ".git"].contains(&part));
        assert!(applied.changes.iter().all(|change| is_inside(&change.path)));
    }
}

fn read_agent(bytes: &[u8]) {
    let text = &*String::from_utf8_lossy(bytes);
    for adapter in HARNESSES.iter().filter_map(|harness| harness.usable().ok()) {
        let mut transcript = Transcript::new(adapter);
        bytes.chunks(1000).for_each(|chunk| transcript.push(chunk));
        transcript.end_line();
        transcript.summary.failure(0, text);
    }
    if let Ok(proposal) = Proposal::parse(text, &checkout(), &[LanguageId::Python]) {
        assert!(proposal.files.keys().all(|path| path.split('/').all(|part| !["", ".."].contains(&part))));
    }
}

#[test]
fn every_seed_keeps_the_rules() {
    let list = |folder: &std::path::Path| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    for folder in list(concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz/seeds").as_ref()) {
        let read = target(folder.file_name().unwrap().to_str().unwrap()).unwrap();
        for seed in list(&folder) {
            println!("{}", seed.display());
            read(&std::fs::read(seed).unwrap());
        }
    }
}
