//! The JSON report of `jest --json` and `vitest --reporter=json`.

use serde::Deserialize;

use super::runners::account;
use super::trace::failure;
use crate::verdict::Failure;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JsonReport {
    num_passed_tests: u32,
    num_failed_tests: u32,
    test_results: Vec<TestFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TestFile {
    name: String,
    status: String,
    #[serde(default)]
    message: String,
    assertion_results: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    full_name: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

/// Either runner prints it on one line.
pub fn reports(lines: &[&str]) -> Vec<JsonReport> {
    let candidates = lines.iter().filter(|line| line.starts_with("{\"num"));
    candidates.filter_map(|line| serde_json::from_str(line).ok()).collect()
}

impl JsonReport {
    pub fn tests_run(&self) -> u32 {
        self.num_passed_tests.saturating_add(self.num_failed_tests)
    }

    pub fn failures(&self) -> Vec<Failure> {
        let mut failures = Vec::new();
        for file in self.test_results.iter().filter(|file| file.status == "failed") {
            let failed: Vec<&Test> = file.assertion_results.iter().filter(|test| test.status == "failed").collect();
            // The file did not load, or a hook failed.
            failures.extend(failed.is_empty().then(|| read(&file.name, &file.message)));
            for test in failed {
                let first = test.failure_messages.iter().flatten().next();
                failures.push(read(test.full_name.trim(), first.map_or("", String::as_str)));
            }
        }
        failures
    }
}

fn read(test: &str, text: &str) -> Failure {
    let text = console::strip_ansi_codes(text);
    // Jest's text names no type for a failed expectation, and a report quotes that text.
    let text = text.strip_prefix("Error: ").filter(|rest| rest.starts_with("expect(")).unwrap_or(&text);
    let lines: Vec<&str> = text.lines().skip_while(|line| line.trim().is_empty() || line.contains('●')).collect();
    let plain = || Failure { test: Some(test.into()), ..failure(None, lines.first().unwrap_or(&""), Vec::new()) };
    account(test, &lines, true).unwrap_or_else(plain)
}
