use super::*;
use crate::issue::tests::reading_of;
use crate::issue::{Hypothesis, Reading};

const ERROR: &str = "```\nIndexError: list index out of range\n```\n";

fn read(language: &str, body: &str, files: &[(&str, &str)]) -> Reading {
    let files = files.iter().map(|(path, text)| TextFile::of_bytes(path, text.as_bytes().into())).collect();
    let linked = vec![Linked { address: "https://a.test/x".into(), files, ..Linked::default() }];
    reading_of(language, &IssueText { body: format!("# It crashes\n\n{body}"), linked, ..IssueText::default() })
}

fn lines(hypothesis: &Hypothesis) -> Vec<&str> {
    hypothesis.statements.iter().map(|statement| statement.code()).collect()
}

fn paths(hypothesis: &Hypothesis) -> Vec<&str> {
    hypothesis.files.iter().map(TextFile::name).collect()
}

#[test]
fn a_script_or_a_notebook_is_read_as_if_it_stood_above_its_link() {
    let notebook = serde_json::json!({"metadata": {"language_info": {"name": "python"}}, "cells": [
        {"cell_type": "markdown", "source": ["# ```<!--"]},
        {"cell_type": "code", "source": ["%matplotlib inline\n", "!pip install tables\n", "import shop"], "outputs": []},
        {"cell_type": "code", "source": "shop.total([])", "outputs": []},
    ]});
    for (name, text) in [("bug.py", "import shop\r\nshop.total([])\r\n"), ("bug.ipynb", &notebook.to_string())] {
        let reading = read("python", &format!("Running https://a.test/x gives:\n{ERROR}"), &[(name, text)]);
        assert_eq!(lines(&reading.hypotheses[0]), ["import shop", "shop.total([])"], "{name}");
        assert!(reading.quotes.iter().any(|quote| quote.is_result && quote.error.is_some()), "{name}");
        assert_eq!(reading.installs.packages.len(), usize::from(name.ends_with("ipynb")));
    }
}

#[test]
fn an_attached_input_is_given_byte_for_byte_and_the_trace_is_not_taken_for_it() {
    for (name, text) in [("rows.csv", " a\r\n```\r\n\r\n"), ("rows.xlsx", "\0\u{1}")] {
        for run in [format!("```\n$ shop {name}\n```"), format!("```python\nimport shop\nshop.load('{name}')\n```")] {
            let reading = read("python", &format!("{run}\n{ERROR}"), &[(name, text)]);
            let Hypothesis { files, lacks, .. } = &reading.hypotheses[0];
            assert_eq!((files.len(), files[0].name(), files[0].bytes(), lacks), (1, name, text.into(), &None), "{run}");
        }
    }
}

const PROJECT: [(&str, &str); 7] = [
    (".reproforge.yml", "sandbox: {network: bridge}"),
    ("app/check.py", "import shop\n"),
    ("helper.py", ""),
    ("main.py", "import shop\nshop.total([])\n"),
    ("requirements.txt", "shop[fast]==0.1\ntables >= 3\n--index-url https://a.test\n"),
    ("shop/__init__.py", "raise IndexError"),
    ("uv.lock", ""),
];

#[test]
fn a_project_keeps_its_other_dependencies_and_loses_its_own_copy_of_this_one() {
    let reading = read("python", ERROR, &PROJECT);
    let first = &reading.hypotheses[0];
    assert_eq!(paths(first), ["app/check.py", "helper.py", "main.py", "requirements.txt"]);
    assert_eq!(
        (&reading.installs.packages[..], &reading.installs.extras[..]),
        (&["tables>=3".into()][..], &["fast".into()][..])
    );
    // The project has a command too, whose input this may be.
    assert_eq!((lines(first), first.lacks.is_some()), (vec!["python3 main.py"], true));
}

#[test]
fn the_reports_steps_come_before_the_readmes() {
    let readme = "Run it:\n\n    git clone https://a.test/x && cd x/app\n    pip install -r ../requirements.txt\n    python check.py\n";
    let files = [&[("README.md", readme)], &PROJECT[..]].concat();
    let by_readme = &read("python", ERROR, &files).hypotheses[0];
    assert_eq!((lines(by_readme), &by_readme.lacks), (vec!["(cd ./app && python check.py\n)"], &None));

    let steps = format!("1. `unzip x.zip && cd x`\n2. `export A=1`\n3. `uv run main.py`\n\n{ERROR}");
    assert_eq!(lines(&read("python", &steps, &files).hypotheses[0]), ["export A=1 && python3 main.py"]);
}

#[test]
fn a_project_that_never_names_this_one_is_not_run() {
    let reading = read("python", &format!("Run `python main.py`:\n{ERROR}"), &[("a.py", ""), ("main.py", "[][0]")]);
    assert!(reading.hypotheses.iter().flat_map(lines).all(|line| line.starts_with("shop")), "{:?}", reading.hypotheses);
}

#[test]
fn a_link_that_could_not_be_opened_becomes_a_question_that_names_it() {
    let problem = Some("it does not exist, or is private".into());
    let linked = vec![Linked { address: "https://a.test/x".into(), problem, ..Linked::default() }];
    let reading =
        reading_of("python", &IssueText { body: format!("# Crash\n{ERROR}"), linked, ..IssueText::default() });
    insta::assert_snapshot!(reading.questions.join("\n"), @"`https://a.test/x` could not be opened: it does not exist, or is private. Could you paste its code into the report?");
}
