//! Reads a roll call of `go test`: the events of `-json`, or the lines of `-v` that those are made from.

use serde_json::Value;

use crate::language::roll::{Roll, TestState, test_shim};

pub const LINES: &[&str] = &["--- (PASS|FAIL|SKIP): ", "^(ok  |FAIL)\t", "^panic: ", r#""Action":"(pass|fail|skip)""#];

pub fn hook() -> String {
    test_shim("go", "-v", "-failfast|--failfast|-failfast=*|-v=*")
}

pub fn read(lines: &[&str], roll: &mut Roll) {
    // A package is named after its tests.
    let (mut pending, mut has_panicked) = (Vec::new(), false);
    for line in lines {
        if line.starts_with('{') {
            let event: Value = line.parse().unwrap_or_default();
            if let [Some(action), Some(package), Some(test)] =
                ["Action", "Package", "Test"].map(|key| event[key].as_str())
            {
                roll.add(&format!("{package}.{test}"), state(action));
            }
        } else if let Some(found) = pattern!(r"--- (PASS|FAIL|SKIP): (\S+) \(").captures(line) {
            pending.push((found[2].to_owned(), state(&found[1])));
        } else if let Some(found) = pattern!(r"^(ok  |FAIL)\t(\S+)").captures(line) {
            let has_failed = &found[1] == "FAIL";
            if has_failed && pending.iter().all(|(_, state)| *state != TestState::Failed) {
                roll.add(&found[2], TestState::Failed);
            }
            pending.drain(..).for_each(|(test, state)| roll.add(&format!("{}.{test}", &found[2]), state));
            roll.is_cut_short |= std::mem::take(&mut has_panicked) && has_failed;
        } else {
            has_panicked |= line.starts_with("panic: ");
        }
    }
}

fn state(word: &str) -> TestState {
    match word {
        "PASS" | "pass" => TestState::Passed,
        "FAIL" | "fail" => TestState::Failed,
        _ => TestState::Skipped,
    }
}
