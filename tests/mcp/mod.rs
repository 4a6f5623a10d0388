//! The MCP server, driven by the official Python SDK.

use std::process::Command;

use crate::support::{PYTHON, Project, in_repository, output_of};

fn drive(scenario: &str, project: &Project) {
    let mut client = Command::new("python3");
    client.arg(in_repository("tests/mcp/client.py")).args([scenario, env!("CARGO_BIN_EXE_reproforge"), PYTHON]);
    client.env("PYTHONPATH", output_of(&mut Command::new(in_repository("tests/prepare.d/mcp.sh"))));
    output_of(client.env("REPROFORGE_HOME", project.outside("home")).current_dir(project.path()));
}

#[test]
#[ignore = "needs Docker: run tests/run.sh"]
fn an_agent_reproduces_cheats_in_vain_fixes_and_cancels() {
    let project = Project::copy_of("fixture_repos/python").warm();
    project.git(&["init", "-q", "-b", "main"]);
    project.git(&["apply", "fix.patch"]);
    project.commit();
    project.git(&["apply", "--reverse", "fix.patch"]);
    project.commit();
    drive("fixing", &project);
}

#[test]
#[ignore = "needs PyPI: run tests/run.sh"]
fn a_client_gets_no_other_folder_no_other_run_and_no_wider_network() {
    let project = Project::copy_of("fixture_repos/python");
    let other = project.outside("other");
    std::fs::create_dir(&other).unwrap();
    std::fs::write(other.join("bug.md"), "It crashes with an error.").unwrap();
    std::os::unix::fs::symlink(&other, project.path().join("link")).unwrap();
    project.run(&["local", "../other", "--issue", "../other/bug.md"]);
    drive("confined", &project);
}
