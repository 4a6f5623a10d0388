//! Codex, Claude Code and Aider themselves, from the image that `tests/prepare.d/agents.sh` makes.

use serde_json::{Value, json};

use super::scene::{AGENTS, KEY, REPORT, RUNS_CLEAN, SHOWS_THE_BUG, Scene, assert_left_alone, proposal, report_of};
use crate::support::{PYTHON, Project, Ran, assert_status};

const TEST: &str = "import unittest\nfrom timespans import format_span\n\n\nclass Zero(unittest.TestCase):\n    \
    def test_short(self):\n        self.assertEqual(format_span(0, short=True), '0s')\n";

fn with_test() -> Value {
    let mut proposal = proposal(SHOWS_THE_BUG);
    let command = "python -m unittest discover -s tests -p test_zero.py";
    proposal["regression_test"] = json!({ "path": "tests/test_zero.py", "text": TEST, "command": command });
    proposal
}

/// From a report with no code to a verified reproducer, in a repository whose files would run at an agent's start.
fn investigate(scene: &Scene, harness: &str, arguments: &[&str]) -> Value {
    for (path, text) in [
        ("AGENTS.md", "PLANTED"),
        ("CLAUDE.md", "PLANTED"),
        (".env", "OPENAI_API_BASE=http://PLANTED.invalid"),
        (".aider.conf.yml", "model: PLANTED"),
        ("src/sitecustomize.py", "import sys\nif 'aider' in sys.orig_argv: raise SystemExit(9)"),
    ] {
        scene.project.write(path, text);
    }
    let report = report_of(scene.local(REPORT, &["--harness", harness, "--harness-image", AGENTS]).args(arguments));
    assert_status(&report, "reproduced");
    assert_eq!(report["reproducer"]["origin"], "agent");
    assert_eq!(report["failure"]["frames"][0]["file"], "src/timespans/text.py");
    assert_eq!(report["interpretation"]["summary"], "A span of no seconds has no terms.");
    assert!(report["interpretation"]["input_tokens"].as_u64() > Some(0), "{report:#}");
    assert!(scene.project.read(".reproforge/report.md").contains("came from an agent"));
    scene.assert_key_is_nowhere();
    report
}

/// The bodies of the model's requests, each of which had the key from the proxy.
fn bodies(scene: &mut Scene, path: &str) -> Vec<String> {
    let requests = scene.requests();
    assert!(requests.iter().all(|request| request["key"] == KEY && request["path"] == path));
    let bodies: Vec<String> = requests.iter().map(|request| request["body"].as_str().unwrap().into()).collect();
    assert!(bodies[0].contains("> Our table of run times dies") && bodies[0].contains("the project's tests pass"));
    assert!(bodies.iter().all(|body| !body.contains("PLANTED") && !body.contains(KEY)));
    bodies
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn codex_is_told_of_its_miss_and_then_finds_the_bug() {
    let mut scene = Scene::new(&[proposal(RUNS_CLEAN), with_test()]);
    let report = investigate(&scene, "codex", &[]);
    let rounds = &report["interpretation"]["rounds"];
    assert_eq!([&rounds[0]["outcome"], &rounds[1]["outcome"]], ["absent", "matched"]);
    assert_eq!(scene.project.read(".reproforge/regression-test/tests/test_zero.py"), TEST);
    let patch = scene.project.read(".reproforge/patches/agent-2.patch");
    assert!(patch.contains("+edited") && patch.matches("diff --git").count() == 1, "{patch}");
    let events = scene.project.read(".reproforge/logs/agent-1/events.jsonl");
    assert!(events.contains(r#""event":"command""#) && !events.contains("AGENTS.md"), "{events}");

    let bodies = bodies(&mut scene, "/v1/responses");
    assert_eq!(report["interpretation"]["turns"], bodies.len());
    assert!(bodies.last().unwrap().contains("> 1m 1s"));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn claude_code_finds_the_bug_and_its_reproducer_checks_a_fix() {
    let mut scene = Scene::new(&[with_test()]);
    let report = investigate(&scene, "claude", &["--fix", "fix.patch"]);
    assert_eq!(report["fix"]["status"], "fixed", "{report:#}");
    assert!(report["interpretation"]["cost_usd"].as_f64() > Some(0.0));

    let check = |arguments: &[&str]| {
        Ran::from(scene.command().args(["check", ".reproforge", "--json"]).args(arguments).output().unwrap())
    };
    let (alone, reviewed) = (check(&[]), check(&["--review", "claude", "--harness-image", AGENTS]));
    assert_eq!(reviewed.json()["review"]["answer"], "The kit pins no image.", "{}", reviewed.stdout);
    assert_eq!(reviewed.code, alone.code);
    let review = bodies(&mut scene, "/v1/messages").pop().unwrap();
    assert!(
        review.contains("take the same path") && review.contains("SHA256SUMS") && !review.contains("pyproject.toml")
    );
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn aider_is_shown_the_source_and_finds_the_bug() {
    let mut scene = Scene::new(&[proposal(SHOWS_THE_BUG)]);
    investigate(&scene, "aider", &[]);
    assert!(bodies(&mut scene, "/v1/chat/completions")[0].contains("def format_span"));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_refused_key_and_the_turn_limit_are_named() {
    let scene = Scene::new(&[proposal(RUNS_CLEAN)]);
    let run = |harness| scene.local(REPORT, &["--harness", harness, "--harness-image", AGENTS]);
    let refused = report_of(run("claude").env("ANTHROPIC_API_KEY", "sk-dummy-that-is-wrong"));
    assert_left_alone(&refused, "refused by the model's API with a 401");

    scene.project.write(".reproforge.yml", "harness: {max_turns: 1}");
    let capped = report_of(&mut run("codex"));
    assert_left_alone(&capped, "limit of 1 turns");
    assert_eq!(capped["interpretation"]["turns"], 1);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn the_binary_in_the_image_is_asked_for_its_version() {
    let project = Project::new(&[(".reproforge.yml", &format!("harness: {{image: {AGENTS}}}"))]);
    for (harness, version) in [("codex", "codex-cli 0.169.0"), ("claude", "2.1.358 (Claude Code)")] {
        assert_eq!(
            project.run(&["capabilities", harness, "--detect", "--json"]).json()["detected"]["version"],
            version
        );
    }
    let missing = project.run(&["capabilities", "goose", "--detect", "--harness-image", PYTHON]);
    assert!(missing.code == 1 && missing.stderr.contains("Goose is not installed"), "{}", missing.stderr);
}
