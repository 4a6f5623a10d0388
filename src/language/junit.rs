//! A JUnit XML report, which most test runners can write.

use roxmltree::{Document, Node};

use super::{Printed, TestState, read_output};
use crate::verdict::{Failure, FailureKind};

/// The failures and the number of tests in those of the texts that are such a report, if any is.
pub fn read<'a>(texts: impl Iterator<Item = &'a String>) -> Option<Printed> {
    let documents = texts.filter(|text| text.contains("<testcase")).filter_map(|text| Document::parse(text).ok());
    let is_report = |document: &Document| document.root_element().tag_name().name().starts_with("testsuite");
    let mut all: Option<Printed> = None;
    for document in documents.filter(is_report) {
        let all = all.get_or_insert_default();
        for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
            let has = |tag: &str| case.children().any(|child| child.has_tag_name(tag));
            *all.tests_run.get_or_insert(0) += u32::from(!has("skipped") && !has("error"));
            for fault in case.children().filter(|child| child.has_tag_name("failure") || child.has_tag_name("error")) {
                let printed = of_fault(case, fault);
                all.failures.extend(printed.failures);
                all.obstacle = all.obstacle.take().or(printed.obstacle);
            }
        }
    }
    all
}

/// Each test of a text that is such a report.
pub fn tests(text: &str) -> Vec<(String, TestState)> {
    let Ok(document) = Document::parse(text) else { return Vec::new() };
    let test = |case: Node| {
        let has = |tag: &str| case.children().any(|child| child.has_tag_name(tag));
        let ran = if has("failure") || has("error") { TestState::Failed } else { TestState::Passed };
        (name_of(case), if has("skipped") { TestState::Skipped } else { ran })
    };
    document.descendants().filter(|node| node.has_tag_name("testcase")).map(test).collect()
}

fn name_of(case: Node) -> String {
    let names = ["classname", "name"].into_iter().filter_map(|key| case.attribute(key)).filter(|name| !name.is_empty());
    names.collect::<Vec<_>>().join(".")
}

/// Its text is the runner's own account of one test, with nothing that the test printed mixed in.
fn of_fault(case: Node, fault: Node) -> Printed {
    let mut printed = read_output(fault.text().unwrap_or_default());
    if printed.failures.is_empty() {
        let message = fault.attribute("message").unwrap_or_default();
        printed.failures.push(Failure::new(FailureKind::FailingTest, None, message));
    }
    let test = name_of(case);
    printed.failures.iter_mut().for_each(|failure| failure.test = Some(test.clone()));
    printed
}

#[cfg(test)]
mod tests {
    use crate::language::{CommandOutput, Execution, MemoryFiles, observe_shell};
    use crate::verdict::{Ending, Witness};

    #[test]
    fn a_report_that_the_command_wrote_is_preferred_to_its_text() {
        let report = r#"<?xml version="1.0"?><testsuites><testsuite name="pytest">
            <testcase classname="test_s" name="test_a"><failure message="ValueError: far too long">test_s.py:2: in test_a
    int(text)
E   ValueError: far too long</failure></testcase>
            <testcase classname="test_s" name="test_b"/><testcase name="test_c"><skipped/></testcase>
            </testsuite></testsuites>"#;
        let observed = |written: &str| {
            let stdout = "FAILED test_s.py::test_a - ValueError: far...\n1 failed in 0.1s\n".into();
            let run = vec![CommandOutput { ending: Ending::Exited(1), stdout, stderr: String::new() }];
            let execution =
                Execution { run, written: [("out.xml".into(), written.into())].into(), ..Default::default() };
            let seen = observe_shell(&MemoryFiles::default(), Witness::Shell, &execution);
            (seen.failures.iter().map(|failure| failure.message.clone()).collect::<Vec<_>>().join("|"), seen.tests_run)
        };
        assert_eq!(observed(report), ("far too long".into(), Some(2)));
        assert_eq!(observed(&report[..200]), ("far...".into(), Some(1)));
    }
}
