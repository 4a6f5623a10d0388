use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::language::LANGUAGES;

const PIECES: &[&str] = &[
    "\n",
    "\n",
    "\n\n",
    "\n```\n",
    "\n```python\n",
    "\n```go\n",
    "~~~",
    "`",
    "\"",
    "'",
    "    ",
    "# ",
    "// ",
    "<!--",
    "-->",
    ">>> ",
    "... ",
    "> ",
    "\n$ shop ",
    "\n$ cat ",
    "../a.txt",
    "/etc/a.txt",
    "a.txt",
    "a/../../b.json",
    "_reproforge/a.py",
    ":",
    "|",
    "(",
    ")",
    "import shop",
    "shop.total(1)",
    "x = ",
    "Expected",
    "Actual",
    "should be ",
    "KeyError: ",
    "Traceback (most recent call last):",
    "OS: ",
    "Steps",
    "Version: ",
    "v1.2",
    "é",
    "İ",
    "“",
    "\r",
    "\u{2003}",
    "\u{a0}",
    "pip install ",
    "--index-url x ",
    "\n$ python a.py ",
    "\n/*\n",
    "<<EOF",
    "\\",
];

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_text_panics_or_leaves_the_workspace(
        pieces in prop::collection::vec(prop_oneof![20 => prop::sample::select(PIECES).prop_map(String::from), 1 => ".{0,8}"], 0..60),
        language in prop::sample::select(&["python", "javascript", "go"][..]),
    ) {
        let text = IssueText { replies: vec![pieces[pieces.len() / 2..].concat()], ..issue(&pieces.concat()) };
        let reading = reading_of(language, &text);
        for file in reading.hypotheses.iter().flat_map(|one| &one.files) {
            prop_assert!(file.path.split('/').all(|part| !["", "..", "_reproforge"].contains(&part)), "{}", file.path);
        }
        prop_assert!(reading.installs.packages.iter().all(|name| !name.starts_with(['-', '/', '.'])));
        let version = super::super::ledger(&text, &[]).runtime_version.unwrap_or_default();
        prop_assert!(version.chars().all(|c| c.is_ascii_digit() || "vx.".contains(c) || c.is_ascii_alphabetic() || c == '-'));
    }

    #[test]
    fn a_named_file_is_written_as_it_was_given(
        lines in prop::collection::vec("[ \t]{0,4}[a-z<{][a-z0-9<>{}=#\u{a0}\u{200b}“ ]{0,12}", 1..6),
        suffix in "[a-z]{2,8}",
        margin in prop::sample::select(&["", "   "][..]),
    ) {
        let fenced: String = lines.iter().map(|line| format!("{margin}{line}\n")).collect();
        let body = format!("`page.{suffix}`:\n{margin}```text\n{fenced}{margin}```\n```\n$ shop page.{suffix}\nbad\n```");
        let reading = reading_of("go", &issue(&body));
        let file = crate::language::TextFile { path: format!("page.{suffix}"), text: lines.join("\n") + "\n" };
        prop_assert_eq!(&reading.hypotheses[0].files, &[file]);
    }

    #[test]
    fn a_program_keeps_each_of_its_lines(
        body in prop::collection::vec(prop::sample::select(&[
            "\tfmt.Println(shop.Total(1))", "\tif shop.Total(2) > 1 {\n\t\tfmt.Println(`a\nResult:\n  }`)\n\t}", "", "\tx := 1\n\t_ = x",
            "\tfor {\n\t\tbreak\n\t}", "\t/* Output:\n\t1 */",
        ][..]), 0..6),
        last in prop::sample::select(&["", "\t// Output: 3\n", "\t// panics here\n"][..]),
        fence in prop::sample::select(&[("```go\n", "\n```"), ("```\n", "```"), ("```go\n", "")][..]),
    ) {
        let program = format!("package main\n\nfunc helper() {{\n}}\n\nfunc main() {{\n\tfmt.Println(shop.Total(0))\n{}\n{last}}}", body.join("\n"));
        let reading = reading_of("go", &issue(&format!("It is wrong:\n{}{program}{}", fence.0, fence.1)));
        let hypothesis = &reading.hypotheses[0];
        let cells = hypothesis.statements.iter().map(|one| crate::language::Cell { code: one.code().into(), echo: false });
        let snippet = crate::language::Snippet { cells: cells.collect(), ..hypothesis.snippet.clone().unwrap() };
        let completed = snippet.language.get().program(&MemoryFiles::default(), &snippet, &Default::default()).files.remove(0).text;
        let mut kept = completed.lines().map(str::trim);
        for line in program.lines().map(str::trim).filter(|line| !line.is_empty()) {
            prop_assert!(kept.any(|own| own == line), "{line} is lost from\n{completed}");
        }
    }

    #[test]
    fn no_text_chooses_an_image_name(
        label in prop::sample::select(&["Runtime: Python ", "Node version: ", "go version go", "rustc ", "Image: ", ""][..]),
        value in r"(other\.example/|python:|v|-|/|:|@sha256:| |\$|\{\}|é|٣|\.|3\.11|1\.22|1\.80|20|[0-9]{1,12}){1,6}",
    ) {
        let official = pattern!(r"^(?:python|node|rust|golang):\d+(?:\.\d+)?(?:-slim)?$|^(?:eclipse-temurin:\d+-jdk|gcc:13|debian:stable-slim)$");
        let read = super::super::ledger(&issue(&format!("{label}{value}\n")), &[]).runtime_version;
        for language in LANGUAGES {
            for reported in [read.as_deref(), Some(value.as_str())] {
                let name = language.image(&MemoryFiles::default(), reported).name;
                prop_assert!(official.is_match(&name), "{name}");
            }
        }
    }
}

#[test]
fn a_file_outside_the_workspace_is_asked_for_and_never_written() {
    for path in ["../a.txt", "/etc/a.txt", "b/../../a.txt", "shop/cart2.py"] {
        let reading = reading_of("python", &issue(&format!("`{path}`:\n```\nhi\n```\n```\n$ shop {path}\nbad\n```")));
        assert_eq!(reading.hypotheses, []);
        assert!(reading.questions[0].contains(path));
    }
}

#[test]
fn the_way_a_report_was_saved_changes_nothing() {
    let clean = "# Wrong total\nOS: Debian 12\n\nActual:\n```\n3\n```\nExpected:\n```\n4\n```\n```python\nprint(shop.total(\"a b\"))\n```\n";
    let wanted = reading_of("python", &issue(clean));
    assert_eq!(wanted.hypotheses.len(), 1);
    let results = |reading: &Reading| -> Vec<Quote> {
        reading.quotes.iter().filter(|one| one.cue != Cue::None).cloned().collect()
    };
    for variant in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.replace(' ', "\u{a0}"),
        clean.replace("\"a b\"", "“a b”"),
        clean.replace("Actual:", "<!-- Version: 9.9, ``` --> Actual:"),
        clean.trim_end_matches("```\n").into(),
    ] {
        let reading = reading_of("python", &issue(&variant));
        assert_eq!((&reading.hypotheses, &reading.ledger), (&wanted.hypotheses, &wanted.ledger), "{variant}");
        assert_eq!(results(&reading), results(&wanted), "{variant}");
    }
}
