//! The tests that drive the binary. They are one program, so that it is compiled and linked once: a new file needs its
//! line here.

#![allow(clippy::unwrap_used, reason = "a failure here is a failure of the test")]

mod fake_github;
mod support;

mod action;
mod agents;
mod cli;
mod dry_run;
mod evasions;
mod evidence;
mod faults;
mod fix;
mod fixtures;
mod history;
mod input;
mod kit;
mod languages;
mod links;
mod manual;
mod mcp;
mod memory;
mod minimize;
mod network;
mod projects;
mod sandbox;
mod secrets;
mod services;
mod setup;
mod shell;
mod sweep;
mod verdicts;

#[test]
fn no_file_of_tests_is_left_out() {
    let files = std::fs::read_dir(support::in_repository("tests")).unwrap().map(|entry| entry.unwrap().path());
    for path in files.filter(|path| path.extension() == Some("rs".as_ref()) || path.join("mod.rs").exists()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert!(name == "main" || include_str!("main.rs").contains(&format!("\nmod {name};")), "{name} never runs");
    }
}
