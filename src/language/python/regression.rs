//! A test for pytest, or for unittest where the project does without pytest.

use tree_sitter::Node;

use super::Python;
use super::customs::GRAMMAR;
use crate::config::quote;
use crate::language::parts::{Grammar, children, edited, is_import, outdented, whole_lines};
use crate::language::regression::{
    COMMAND_FAILED, NOTICE, OutputCheck, TestDraft, TestRequest, WRONG_RESULT, WritesTests, folder_of, free_path,
    indented, literal,
};
use crate::language::{Files, TextFile};

const MARGIN: &str = "    ";

impl WritesTests for Python {
    fn test_drafts(&self, request: &TestRequest, _grammar: Grammar) -> Option<Vec<TestDraft>> {
        drafts(request)
    }

    fn running_script(&self, _files: &dyn Files, script: &str, must_succeed: bool) -> TextFile {
        TextFile { path: "commands.py".into(), text: of_script(script, must_succeed) }
    }
}

fn drafts(request: &TestRequest) -> Option<Vec<TestDraft>> {
    let is_test = |path: &&String| path[folder_of(path).len()..].starts_with("test") && path.ends_with(".py");
    let tests = request.files.paths().iter().filter(|path| is_test(path) || path.ends_with("_test.py"));
    let tests: Vec<&String> = tests.collect();
    let folder = tests.iter().map(|path| folder_of(path)).min_by_key(|folder| (!folder.contains("test"), folder.len()));
    let neighbours: Vec<&String> = tests.into_iter().filter(|path| Some(folder_of(path)) == folder).collect();
    let mostly =
        |is_so: &dyn Fn(&String) -> bool| 2 * neighbours.iter().filter(|path| is_so(path)).count() > neighbours.len();
    let (start, end) = if mostly(&|path| !is_test(&path)) { ("", "_test") } else { ("test_", "") };
    let path =
        free_path(request.files, |suffix| format!("{}{start}reported_bug{suffix}{end}.py", folder.unwrap_or("tests/")));
    let has_cases = mostly(&|path| request.files.read(path).is_some_and(|text| text.contains("TestCase)")));
    let draft = |framework, options: &str| {
        let text = format!("# {NOTICE}\n{}", test(&request.code.text, request.check, framework == "pytest")?);
        let command = format!("python3 -m {framework}{options} {}", quote(&path));
        Some(TestDraft { framework, file: TextFile { path: path.clone(), text }, command, folder: String::new() })
    };
    let has_pytest = request.project.tools.iter().any(|tool| tool == "pytest") || request.code.text.contains("pytest");
    let mut drafts = [has_pytest.then(|| draft("pytest", " -q")).flatten(), draft("unittest", "")];
    drafts.rotate_left(usize::from(has_cases && !request.code.text.contains("pytest")));
    Some(drafts.into_iter().flatten().collect())
}

fn of_script(script: &str, must_succeed: bool) -> String {
    let run = format!("ran = subprocess.run({}, shell=True, capture_output=True, text=True)", literal(script));
    let ending = match must_succeed {
        true => format!("assert ran.returncode == 0, \"{COMMAND_FAILED}\" + ran.stdout + ran.stderr"),
        false => "print(ran.stdout)".into(),
    };
    format!("import subprocess\n{run}\n{ending}\n")
}

fn test(source: &str, check: Option<&OutputCheck>, for_pytest: bool) -> Option<String> {
    if source.contains("unittest.main(") || source.contains("pytest.main(") {
        return check.is_none().then(|| source.into());
    }
    let (head, body) = split(&unguarded(source)?)?;
    let only_calls_tests = body.lines().all(|line| line.starts_with("test") && line.ends_with("()"));
    if for_pytest && only_calls_tests && check.is_none() {
        return Some(format!("{head}\n"));
    }
    let (mut imports, mut body) = (Vec::new(), body);
    if body.lines().any(|line| {
        !line.starts_with([' ', '\t'])
            && (line.contains("await ") || line.starts_with("async with") || line.starts_with("async for"))
    }) {
        imports.push("import asyncio");
        body = format!("async def run():\n{}\nasyncio.run(run())", indented(GRAMMAR, &body, MARGIN));
    }
    imports.extend((!for_pytest).then_some("import unittest"));
    if let Some(OutputCheck { text, is_whole, is_wanted }) = check {
        imports.extend(["from contextlib import redirect_stdout", "from io import StringIO"]);
        let holds = match (literal(text), is_whole) {
            (text, true) => format!("printed {} {text}", if *is_wanted { "==" } else { "!=" }),
            (text, false) => format!("{text} {} printed", if *is_wanted { "in" } else { "not in" }),
        };
        body = format!(
            "with redirect_stdout(StringIO()) as captured:\n{}printed = captured.getvalue().strip()\n\
             assert {holds}, \"{WRONG_RESULT}\" + printed",
            indented(GRAMMAR, &body, MARGIN)
        );
    }
    let opening = match for_pytest {
        true => "def test_reported_bug():",
        false => "class ReportedBug(unittest.TestCase):\n    def test_reported_bug(self):",
    };
    let body = indented(GRAMMAR, &body, &MARGIN.repeat(opening.lines().count()));
    let (future, head): (Vec<&str>, Vec<&str>) = head.lines().partition(|line| line.starts_with("from __future__"));
    imports.retain(|line| !head.contains(line));
    Some(format!("{}\n\n\n{opening}\n{body}", [future, imports, head].concat().join("\n")))
}

/// With the body of `if __name__ == "__main__"` in its place, since a test is not the main module.
fn unguarded(source: &str) -> Option<String> {
    let tree = GRAMMAR.parse(source)?;
    let opened = |statement: Node| {
        let condition = statement.child_by_field_name("condition")?;
        let body = statement
            .child_by_field_name("consequence")
            .filter(|_| source[condition.byte_range()].starts_with("__name__ =="))?;
        Some((statement.byte_range(), outdented(statement, body, source)?))
    };
    Some(edited(source, children(tree.root_node()).into_iter().filter_map(opened).collect()))
}

/// What stays at the top of the module, and what the test runs. Imports and definitions stay while nothing has run.
fn split(source: &str) -> Option<(String, String)> {
    let tree = GRAMMAR.parse(source)?;
    let statements = children(tree.root_node());
    let stays = |node: &Node| is_import(*node, source) || node.kind().ends_with("_definition");
    let first = statements.iter().find(|node| !stays(node)).or(statements.last())?.start_byte();
    // No function can hold these.
    let is_star = |node: &&Node| node.start_byte() >= first && source[node.byte_range()].ends_with("import *");
    let stars: Vec<_> = statements.iter().filter(is_star).map(|node| whole_lines(node.byte_range(), source)).collect();
    let head = stars.iter().fold(source[..first].to_owned(), |head, star| head + &source[star.clone()]);
    let body = edited(source, std::iter::once(0..first).chain(stars).map(|range| (range, String::new())).collect());
    Some((head.trim().into(), if body.trim().is_empty() { "pass".into() } else { body.trim_end().into() }))
}
