//! What needs no Docker: the table, the names, and the reasons for which no agent is started.

use std::process::Command;

use super::scene::{KEY, assert_left_alone, report_of};
use crate::support::Project;

const VAGUE: &str = "# Short spans are broken\n\nThe page does not work for quick jobs.\n";

/// No engine is needed, since the report has nothing to run.
fn local(project: &Project, arguments: &[&str]) -> Command {
    let mut command = project.command();
    command.args(["local", ".", "--json", "--issue", "report.md"]).args(arguments);
    command.env_remove("REPROFORGE_SECRET_GRANTS").env("REPROFORGE_MODEL_URL", "http://stand-in.invalid");
    command
}

#[test]
fn the_ten_harnesses_are_listed_and_roo_code_is_refused() {
    let project = Project::new(&[("report.md", VAGUE)]);
    let all = project.run(&["harnesses", "--json"]).json();
    let ids: Vec<&str> = all.as_array().unwrap().iter().map(|harness| harness["id"].as_str().unwrap()).collect();
    assert_eq!(ids.join(" "), "codex claude-code opencode pi gemini-cli aider goose cline continue roo-code");
    assert_eq!(project.run(&["capabilities", "aider", "--json"]).json()["capabilities"]["runs_commands"], false);

    project.write("roo.yml", "harness: {preferred: Roo}");
    for (arguments, cause) in [
        (["local", ".", "--harness", "roo"], "archived"),
        (["local", ".", "--config", "roo.yml"], "archived"),
        (["local", ".", "--harness", "codx"], "use one of codex"),
        (["capabilities", "codex", "--detect", "--json"], "--harness-image"),
    ] {
        let ran = project.run(&arguments);
        assert!(ran.code == 2 && ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn a_key_must_be_both_set_and_granted() {
    let project = Project::new(&[("report.md", VAGUE)]);
    let run = || local(&project, &["--harness", "gemini"]);
    let next_step = "Set GEMINI_API_KEY, and name it in REPROFORGE_SECRET_GRANTS.";
    assert_left_alone(&report_of(run().env("GEMINI_API_KEY", KEY)), next_step);
    assert_left_alone(
        &report_of(run().env("GEMINI_API_KEY", "").env("REPROFORGE_SECRET_GRANTS", "GEMINI_API_KEY")),
        next_step,
    );

    let granted = [("GEMINI_API_KEY", KEY), ("REPROFORGE_SECRET_GRANTS", "GEMINI_API_KEY")];
    let report = report_of(run().envs(granted).env("REPROFORGE_MODEL_URL", "no address"));
    assert_left_alone(&report, "REPROFORGE_MODEL_URL");
    assert!(report["interpretation"].is_null() && !report["questions"].as_array().unwrap().is_empty());
}

#[test]
fn no_agent_is_asked_about_what_is_no_bug_report() {
    let project = Project::new(&[("report.md", "# Feature request: weeks\n\nIt would be nice to have weeks.\n")]);
    let report = report_of(&mut local(&project, &["--harness", "codex"]));
    assert_eq!(report["status"], "invalid-report");
    assert!(report["notes"].to_string().contains("No agent was started"), "{report:#}");
}
