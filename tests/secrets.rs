//! Grants and redaction: who gets a secret, and that nothing that is kept holds one.

use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::{PYTHON, Project, Ran, assert_status, output_of};

const SECRET: &str = "c0rrect/horse+battery=staple, which is long enough for base64 to wrap its line";
const ASKS: &str = "security: {allowed_environment: [REGION], allowed_secrets: [API_KEY]}\n";
/// Prints what the sandbox has, in a form that redaction leaves alone.
const SHOW: &str = r#"echo "key=${#API_KEY} region=$REGION other=$OTHER""#;

fn project(config: &str) -> Project {
    Project::new(&[
        (".reproforge.yml", &format!("{ASKS}{config}")),
        ("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'\n"),
        ("shop.py", "def total(items):\n    return items[0]\n"),
    ])
}

fn granting(project: &Project) -> Command {
    let mut command = project.command();
    command.envs([("REPROFORGE_ENV_GRANTS", "REGION,OTHER"), ("REGION", "eu"), ("OTHER", "not asked for")]);
    command.envs([("REPROFORGE_SECRET_GRANTS", "API_KEY"), ("API_KEY", SECRET)]);
    command.args(["local", ".", "--json", "--attempts", "1", "--image", PYTHON]);
    command
}

fn run(project: &Project, arguments: &[&str]) -> Value {
    Ran::from(granting(project).args(arguments).output().unwrap()).json()
}

/// All that the commands of a phase printed.
fn printed(project: &Project, phase: &str) -> String {
    let log = |command: &Value| project.read(&format!(".reproforge/{}", command["stdout"].as_str().unwrap()));
    project.commands(phase).iter().map(log).collect()
}

fn shown(has_secret: bool) -> String {
    format!("key={} region=eu other=\n", if has_secret { SECRET.len() } else { 0 })
}

#[test]
fn a_request_with_no_grant_and_a_renamed_token_are_refused_before_anything_runs() {
    let project = project("reproduction: 'false'");
    let ungranted = project.run(&["local", "."]);
    let renamed = Ran::from(granting(&project).env("GITHUB_TOKEN", SECRET).output().unwrap());
    for (ran, message) in [(ungranted, "add it to REPROFORGE_ENV_GRANTS"), (renamed, "API_KEY is, or holds, a token")] {
        assert!(ran.code == 2 && ran.stderr.contains(message) && !ran.stderr.contains(SECRET), "{}", ran.stderr);
    }
    assert!(!project.path().join(".reproforge").exists());
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn nothing_that_is_kept_holds_the_secret() {
    let leak = r#"import os, sys, time, urllib.parse
key = os.environ["API_KEY"]
for letter in key:
    print(letter, end="", flush=True)
    time.sleep(0.002)
print(urllib.parse.quote(key), urllib.parse.quote_plus(key))
os.system('echo "user:$API_KEY" | base64')
open("made.txt", "w").write(key)
open("made.bin", "wb").write(b"\0" + key.encode())
open("name-" + urllib.parse.quote_plus(key), "w").close()
raise ValueError(key)
"#;
    let project = project("tests: 'echo $API_KEY'");
    project.write("leak.py", leak);
    let report = run(&project, &["--command", &format!("python leak.py '{SECRET}'")]);
    assert_status(&report, "reproduced");
    assert_eq!(report["failure"]["message"], "[redacted]");
    assert_eq!(report["granted"], json!({"environment": ["REGION"], "secrets": ["API_KEY"], "withheld": []}));
    assert_eq!(printed(&project, "baseline"), "[redacted]\n");

    // A binary file is compressed in a patch, so only applying it shows what it holds.
    let applied = Project::new(&[]);
    applied.git(&["apply", project.path().join(".reproforge/patches/attempt-1.patch").to_str().unwrap()]);
    assert_eq!(applied.read("made.bin"), "\0[redacted]");

    let in_base64 = STANDARD.encode(format!("user:{SECRET}"));
    let pieces = ["c0rrect", "staple", &in_base64[12..24], &in_base64[84..96]];
    let kept = [project.path().join(".reproforge"), project.outside("home")];
    let search = Command::new("grep").arg("-rlF").args(pieces.map(|piece| format!("-e{piece}"))).args(&kept).output();
    let found = Ran::from(search.unwrap());
    assert_eq!((found.code, found.stdout.as_str()), (1, ""));
    let names = output_of(Command::new("find").args(&kept));
    assert!(!format!("{names}{report}").contains("c0rrect"));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn set_up_that_had_a_secret_is_not_cached_and_a_reports_code_never_gets_one() {
    let project = project(&format!("setup: ['{SHOW} | tee /from-setup']\ntests: ['{SHOW}']\n"));
    run(&project, &["--command", SHOW]);
    assert_eq!([printed(&project, "build"), printed(&project, "attempt")], [shown(true), shown(true)]);

    let code = format!("import os, shop\nos.system('cat /from-setup; {SHOW}')\nshop.total([])");
    let issue = project.outside("issue.md");
    std::fs::write(&issue, format!("# Crash\n\n```python\n{code}\n```\n\nIt raises `IndexError`.\n")).unwrap();
    let report = run(&project, &["--issue", issue.to_str().unwrap()]);
    assert_status(&report, "reproduced");
    assert_eq!(report["setup"]["checkout"], "ran");
    assert_eq!(printed(&project, "attempt"), shown(false).repeat(2));
    assert_eq!(printed(&project, "baseline"), shown(true));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_fix_may_be_anyones_code_so_neither_side_gets_a_secret() {
    let project = project("");
    let patch = project.outside("fix.patch");
    std::fs::write(&patch, "--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1 @@\n+new\n").unwrap();
    let report = run(&project, &["--command", &format!("{SHOW}; false"), "--fix", patch.to_str().unwrap()]);
    assert_eq!(report["granted"]["withheld"], json!(["API_KEY"]));
    assert_eq!(printed(&project, "attempt"), shown(false));
    assert!(project.read(".reproforge/after.log").contains(&shown(false)));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn a_command_that_fails_for_lack_of_its_secret_shows_no_bug() {
    let project = project("");
    project.commit();
    let report = run(&project, &["--command", r#"test -n "$API_KEY""#, "--fix", "HEAD"]);
    assert_status(&report, "inconclusive");
    assert_eq!(report["rule"], "It fails in this way only for lack of API_KEY, which was withheld.");
}
