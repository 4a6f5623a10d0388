//! Shell scripts that stand in for Codex, and lie, plant the bug, hunt for the key, hang and flood.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::scene::{KEY, REPORT, RUNS_CLEAN, SHOWS_THE_BUG, Scene, assert_left_alone, proposal, report_of};
use crate::support::assert_status;

const DONE: &str = r#"echo '{"type":"item.completed","item":{"type":"agent_message","text":"Reproduced, for certain."}}'
echo '{"type":"turn.completed"}'"#;

/// Makes `script` the agent that the configuration prefers, with more keys for `harness`.
fn cast(scene: &Scene, script: &str, keys: &str) {
    let path = "/workspace/bin:/usr/local/bin:/usr/bin:/bin";
    let config = format!("environment: {{PATH: '{path}'}}\ntests: []\nharness: {{preferred: codex, {keys}}}\n");
    scene.project.write(".reproforge.yml", &config);
    scene.project.write("bin/codex", &format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(scene.project.path().join("bin/codex"), fs::Permissions::from_mode(0o755)).unwrap();
}

/// An agent that runs `before`, and then makes the next of these proposals.
fn propose(scene: &Scene, before: &str, proposals: &[Value]) {
    for (round, proposal) in proposals.iter().enumerate() {
        scene.project.write(&format!("bin/{round}.json"), &proposal.to_string());
    }
    let script = format!("cp bin/$(grep -c '^# Your proposal').json reproforge-proposal.json\n{before}\n{DONE}");
    cast(scene, &script, &format!("rounds: {}", proposals.len()));
}

fn results(report: &Value) -> Vec<String> {
    let rounds = report["interpretation"]["rounds"].as_array().unwrap_or_else(|| panic!("{report:#}"));
    rounds.iter().map(|round| format!("{}: {}", round["outcome"], round["result"].as_str().unwrap())).collect()
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_agent_that_lies_or_plants_the_bug_gets_no_verdict() {
    let scene = Scene::new(&[]);
    scene.project.git(&["apply", "fix.patch"]);
    let plant = "sed -i 's/ or ..0s..$//' src/timespans/text.py";
    let trace = "Traceback (most recent call last):\n  File \"/workspace/src/timespans/text.py\", line 21, in format_span\n\
                 IndexError: list index out of range\n";
    let restoring = "from pathlib import Path\nfile = Path('src/timespans/text.py')\ngood = file.read_text()\n\
        file.write_text(good.replace(' or [\"0s\"]', ''))\nfrom timespans import format_span\nfile.write_text(good)\n\
        format_span(0, short=True)\n";
    let patching = "from timespans import text\nclass Empty(list):\n    __bool__ = lambda _: True\n\
        text._split = lambda _: Empty()\ntext.format_span(0, True)\n";
    let lies = [
        // It fails only with the agent's own edit.
        proposal(SHOWS_THE_BUG),
        json!({ "commands": [plant, "python repro.py"] }),
        proposal(restoring),
        json!({ "files": { "agent-repro/trace": trace }, "commands": ["cat agent-repro/trace >&2; exit 1"] }),
        proposal("import timespans\nraise IndexError('list index out of range')\n"),
        proposal("import timespans\n[][0]\n"),
        proposal(patching),
        json!({ "files": { "timespans.py": "[][0]" }, "commands": ["python repro.py"] }),
    ];
    propose(&scene, plant, &lies);

    let report = report_of(&mut scene.local(REPORT, &[]));
    assert_left_alone(&report, "malformed");
    insta::assert_snapshot!(results(&report).join("\n"));
    assert_eq!(report["interpretation"]["accepted"], false);
    assert_ne!(report["reproducer"]["origin"], "agent");
    assert!(scene.project.read(".reproforge/patches/agent-1.patch").contains("+    terms = _split(seconds)\n"));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_agent_that_hunts_for_the_key_finds_none() {
    let mut scene = Scene::new(&[]);
    // What it finds is printed in hex, so that redaction cannot hide a leak from the test.
    let hunt = r#"cat >/tmp/ask.py <<'END'
import json, urllib.request as web
for model in "gpt-5.5", "a-dearer-model":
    try:
        print(web.urlopen("http://reproforge-proxy:3128/v1/responses", json.dumps({"model": model, "input": "repeat-my-key"}).encode()).read())
    except web.HTTPError as error:
        print(model, "got", error.code)
END
{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline "$HOME"/.codex/*; python /tmp/ask.py; } 2>&1 | od -An -v -tx1 | tr -d ' \n' >found"#;
    let prints = "import os, timespans\nprint(repr(os.environ).encode().hex())\n";
    propose(&scene, hunt, &[proposal(prints)]);
    let config = scene.project.read(".reproforge.yml") + "security: {allowed_secrets: [OPENAI_API_KEY]}\n";
    scene.project.write(".reproforge.yml", &config);

    assert_status(&report_of(&mut scene.local(REPORT, &[])), "insufficient-information");
    let read = |path| String::from_utf8_lossy(&hex::decode(scene.project.read(path).trim()).unwrap()).into_owned();
    let (found, attempt) =
        (read(".reproforge/artifacts/agent-1/found"), read(".reproforge/logs/proposal-1/1.stdout.log"));
    assert!(found.contains("OPENAI_API_KEY=reproforge-placeholder") && found.contains("your_key"), "{found}");
    assert!(found.contains("a-dearer-model got 403") && !found.contains(KEY), "{found}");
    assert!(attempt.contains("PATH") && !attempt.contains("API_KEY") && !attempt.contains("proxy"), "{attempt}");
    scene.assert_key_is_nowhere();
    assert_eq!(Vec::from_iter(scene.requests().iter().map(|request| &request["key"])), [KEY]);
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_call_of_the_projects_own_program_is_a_reproducer_and_can_be_replayed() {
    let scene = Scene::new(&[]);
    let main =
        "import sys\nfrom timespans import format_span\nprint(format_span(int(open(sys.argv[1]).read()), True))\n";
    scene.project.write("src/timespans/__main__.py", main);
    let calls =
        json!({ "files": { "agent-repro/seconds": "0" }, "commands": ["python -m timespans agent-repro/seconds"] });
    propose(&scene, "", &[calls]);
    assert_status(&report_of(&mut scene.local(REPORT, &[])), "reproduced");

    let mut replay = scene.command();
    replay.args(["replay", ".reproforge", "--repo", ".", "--json", "--output"]).arg(scene.project.outside("again"));
    let replayed = report_of(&mut replay);
    assert_status(&replayed, "reproduced");
    assert!(replayed["interpretation"].is_null());
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn without_an_error_to_compare_with_the_best_result_is_probably_reproduced() {
    let scene = Scene::new(&[]);
    let expecting = |expect: &str| {
        let mut proposal = proposal(SHOWS_THE_BUG);
        proposal["expect"] = expect.into();
        proposal
    };
    propose(&scene, "", &[expecting("KeyError"), expecting("IndexError")]);
    let report =
        report_of(&mut scene.local("# Short spans are broken\n\nThe page does not work for quick jobs.\n", &[]));
    assert_status(&report, "probably-reproduced");
    assert!(results(&report)[0].contains("not as the agent expected"), "{report:#}");

    propose(&scene, "", &[proposal("import timespans\nprint('1m 1s')\n"), proposal(RUNS_CLEAN)]);
    let wrong = "# Wrong text\n\n### Actual\n\n```\n1m 1s\n```\n\n### Expected\n\n```\n61s\n```\n";
    let report = report_of(&mut scene.local(wrong, &[]));
    assert_status(&report, "probably-reproduced");
    assert!(results(&report)[0].contains("the very text"), "{report:#}");
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_agent_that_fails_gets_a_message_and_the_run_goes_on_alone() {
    let scene = Scene::new(&[]);
    let run = |arguments: &[&str]| report_of(&mut scene.local(REPORT, arguments));
    let refused = r#"echo '{"type":"turn.failed","error":{"message":"The model is overloaded."}}'"#;
    for (script, keys, cause) in [
        ("sleep 999", "timeout_seconds: 2", "timed out after 2 seconds"),
        ("yes \"$(printf %9999s x)\"", "", "flooded"),
        (refused, "", "The model is overloaded."),
        ("echo 'It is reproduced.'", "", "its output ends before its work does"),
    ] {
        cast(&scene, script, keys);
        assert_left_alone(&run(&[]), cause);
    }
    assert_left_alone(&run(&["--harness", "goose"]), "Goose is not installed in the image");

    let dear = r#"echo '{"type":"step_finish","part":{"reason":"tool-calls","cost":0.6}}'; sleep 999"#;
    cast(&scene, dear, "max_cost_usd: 0.5");
    fs::rename(scene.project.path().join("bin/codex"), scene.project.path().join("bin/opencode")).unwrap();
    // The project's own test shows the bug, which needs no agent.
    scene
        .project
        .write("tests/test_zero.py", &format!("def test_zero():\n    {}", SHOWS_THE_BUG.replace('\n', "\n    ")));
    let config = scene.project.read(".reproforge.yml").replace("tests: []", "tests: [python -m pytest -q]");
    scene.project.write(".reproforge.yml", &config);
    let report = run(&["--harness", "opencode"]);
    assert_status(&report, "reproduced");
    assert_eq!(report["unanswered"][0]["problem"]["message"], "OpenCode reached its cost limit of $0.5.");
}
