//! Reads a roll call of `cargo test`. Its JSON needs a nightly compiler, so this is its line for each test.

use crate::language::roll::{Roll, TestState, test_shim};

pub const LINES: &[&str] = &["^ +(Running|Doc-tests) ", "^running [0-9]+ test", "^test "];

pub fn hook() -> String {
    let shim = test_shim("cargo", "--no-fail-fast", "--no-fail-fast|-q|--quiet|--nocapture|--no-capture");
    format!("export CARGO_TERM_COLOR=never CARGO_TERM_QUIET=false\n{shim}")
}

pub fn read(lines: &[&str], roll: &mut Roll) {
    let (mut target, mut is_open) = (None, false);
    for line in lines {
        if let Some(found) = pattern!(r"^ +Running (?:unittests )?(\S+) \(.*/([^/]+)-[0-9a-f]+\)$").captures(line) {
            target = Some(format!("{} ({})", &found[2], &found[1]));
        } else if let Some(name) = line.trim_start().strip_prefix("Doc-tests ") {
            target = Some(format!("{name} (docs)"));
        } else if let Some(target) = &target {
            let result =
                pattern!(r"^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile.*))? \.\.\. (ok|FAILED|ignored)");
            if line.starts_with("running ") {
                roll.is_cut_short |= std::mem::replace(&mut is_open, true);
            } else if line.starts_with("test result: ") {
                is_open = false;
            } else if let Some(found) = result.captures(line) {
                let state = match &found[2] {
                    "ok" => TestState::Passed,
                    "FAILED" => TestState::Failed,
                    _ => TestState::Skipped,
                };
                roll.add(&format!("{target} {}", &found[1]), state);
            }
        }
    }
    roll.is_cut_short |= is_open;
}
