use super::*;
use crate::language::{Cell, Installs, MemoryFiles};
use crate::verdict::{FailureKind, Obstacle};

fn summary(text: &str) -> Vec<String> {
    let line = |failure: &crate::verdict::Failure| {
        let top = failure.frames.first().map_or("", |frame| frame.file.as_str());
        let (name, test) = (failure.type_name.as_deref().unwrap_or("-"), failure.test.as_deref().unwrap_or("-"));
        format!("{} | {name} | {} | {top} | {test}", failure.kind.name(), failure.message.replace('\n', "/"))
    };
    JavaScript.read_output(text).failures.iter().map(line).collect()
}

#[test]
fn an_uncaught_error_comes_before_its_cause_and_earlier_errors() {
    let text = "Error: logged\n    at a (/w/a.js:1:1)\n\nRangeError [E_X]: one\r\ntwo\n    at async Cart.add (file:///w/b.mjs:2:3) {\n  \
                [cause]: TypeError: inner\n      at C:\\w\\c.js:4:5\n}\n";
    assert_eq!(
        summary(text),
        [
            "exception | RangeError | one/two | file:///w/b.mjs | -",
            r"exception | TypeError | inner | C:\w\c.js | -",
            "exception | Error | logged | /w/a.js | -",
        ]
    );
    assert_eq!(summary("TypeError: cut\n    at round\n"), ["exception | TypeError | cut |  | -"]);
}

#[test]
fn other_languages_are_left_alone() {
    for text in [
        "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\nTypeError: no\n",
        "Error: bad\n\nStack backtrace:\n   0: a::b\n             at ./src/main.rs:3:5\n",
        "IllegalStateException: no\n\tat com.a.B.c(B.java:10)\n",
        "--- FAIL: TestA (0.00s)\nFAIL\tm/a\t0.1s\n1) first step\n● a bullet\n  Error handling\n=== 1 failed, 2 passed in 1s ===\n",
    ] {
        assert_eq!(JavaScript.read_output(text), Printed::default(), "{text}");
    }
}

#[test]
fn each_runner_gives_its_failed_tests_and_its_count() {
    let tap = "    not ok 1 - adds\n      ---\n      failureType: 'testCodeFailure'\n      error: |-\n        Not equal:\n        \n        \
               1 !== 2\n      code: 'ERR_ASSERTION'\n      stack: |-\n        T.<anonymous> (/w/n.js:2:84)\n      ...\nnot ok 1 - cart\n  \
               ---\n  failureType: 'subtestsFailed'\n  error: '1 subtest failed'\n  ...\n# tests 3\n# pass 1\n# fail 1\n# skipped 1\n";
    let spec = "✖ adds (3.8ms)\n  TypeError [Error]: no\n      at f (/w/l.js:1:4)\n\nℹ pass 1\nℹ fail 1\n\n✖ failing tests:\n\n\
                ✖ adds (3.8ms)\n  TypeError [Error]: no\n      at f (/w/l.js:1:4)\n";
    let jest = "  ● cart › draws\n\n    expect(received).toMatchSnapshot()\n\n    > 1 | code\n        | ^\n\n      \
                at Object.<anonymous> (j.test.js:1:9)\n\nTests:       1 failed, 1 skipped, 1 passed, 3 total\n";
    let vitest = " FAIL  v.test.ts > cart > adds\nAssertionError: expected 1 to be 2\n ❯ v.test.ts:2:5\n\n      \
                  Tests  1 failed | 1 passed | 1 skipped (3)\n";
    let mocha = "    1) adds\n  1 passing (4ms)\n  1 failing\n\n  1) cart\n       adds:\n     TypeError: no\n      at f (l.js:1:4)\n";
    for (text, failure) in [
        (tap, "assertion-mismatch | AssertionError | Not equal://1 !== 2 | /w/n.js | adds"),
        (spec, "exception | TypeError | no | /w/l.js | adds"),
        (jest, "snapshot-mismatch | - | expect(received).toMatchSnapshot() | j.test.js | cart › draws"),
        (vitest, "assertion-mismatch | AssertionError | expected 1 to be 2 | v.test.ts | cart > adds"),
        (mocha, "exception | TypeError | no | l.js | cart adds"),
    ] {
        assert_eq!(summary(text), [failure]);
        assert_eq!(JavaScript.read_output(text).tests_run, Some(2), "{text}");
    }
}

#[test]
fn vitests_merged_tests_each_get_the_error_and_expected_failures_count() {
    let text = " FAIL  a.test.ts > one\n FAIL  |unit| a.test.ts > two\nTypeError: no\n ❯ f l.ts:2:5\n\n FAIL  a.test.ts > three\n\
                RangeError: far\n ❯ l.ts:3:5\n\n      Tests  3 failed | 1 passed | 1 expected fail | 2 skipped (7)\n";
    let failed = ["TypeError | no | l.ts | one", "TypeError | no | l.ts | two", "RangeError | far | l.ts | three"];
    assert_eq!(summary(text), failed.map(|failure| format!("exception | {failure}")));
    assert_eq!(JavaScript.read_output(text).tests_run, Some(5));
}

#[test]
fn a_json_report_is_preferred_to_the_text_beside_it() {
    let test = |name: &str, status: &str, messages: &[&str]| serde_json::json!({"fullName": name, "status": status, "failureMessages": messages});
    let tests = [
        test("cart adds", "failed", &["TypeError: no\n    at f (/w/l.js:1:4)"]),
        test(
            "cart sums",
            "failed",
            &["Error: \u{1b}[2mexpect(\u{1b}[22mreceived).toBe(expected)\n    at /w/a.test.js:2:1"],
        ),
        test("cart is empty", "passed", &[]),
    ];
    let unloaded = "  ● Test suite failed to run\n\n    Cannot find module 'tiny' from 'b.test.js'\n";
    let report = serde_json::json!({"numFailedTests": 2, "numPassedTests": 1, "testResults": [
        {"name": "a.test.js", "status": "failed", "assertionResults": tests},
        {"name": "b.test.js", "status": "failed", "message": unloaded, "assertionResults": []},
    ]});
    let text = format!("{report}\n  ● cart › adds\n\n    TypeError: no\n\nTests:       2 failed, 1 passed, 3 total\n");
    assert_eq!(
        summary(&text),
        [
            "exception | TypeError | no | /w/l.js | cart adds",
            "assertion-mismatch | - | expect(received).toBe(expected) | /w/a.test.js | cart sums",
            "failing-test | - | Cannot find module 'tiny' from 'b.test.js' |  | b.test.js",
        ]
    );
    let printed = JavaScript.read_output(&text);
    assert_eq!((printed.tests_run, printed.obstacle), (Some(3), Some(Obstacle::MissingDependency("tiny".into()))));
}

#[test]
fn compiler_errors_and_missing_modules_are_read() {
    let printed = JavaScript.read_output("src/a.ts(3,7): error TS2322: No.\nsrc/b.ts:4:1 - error TS2345: Nor.\n");
    assert!(printed.failures.iter().all(|failure| failure.kind == FailureKind::CompilerError));
    assert_eq!(printed.failures.iter().map(|failure| failure.frames[0].line).collect::<Vec<_>>(), [Some(3), Some(4)]);
    let missing =
        "Error: Cannot find module '@a/b/c'\nRequire stack:\n- /w/a.js\n    at M._load (node:internal/x:1:1)\n";
    assert_eq!(JavaScript.read_output(missing).obstacle, Some(Obstacle::MissingDependency("@a/b".into())));
}

#[test]
fn workspaces_and_their_manager_are_found() {
    let files = MemoryFiles::new(&[
        ("package.json", r#"{"name": "all", "workspaces": ["packages/*", "!packages/old"]}"#),
        ("packages/cli/package.json", r#"{"name": "@shop/cli", "bin": "cli.js"}"#),
        ("packages/cli/test/package.json", r#"{"name": "fixture"}"#),
        ("packages/old/package.json", r#"{"name": "old"}"#),
        ("yarn.lock", ""),
    ]);
    let project = JavaScript.detect(&files).unwrap();
    assert_eq!(
        [project.packages, project.commands, project.tools],
        [vec!["all", "@shop/cli"], vec!["cli"], vec!["yarn"]]
    );
}

#[test]
fn the_image_is_one_that_the_project_supports() {
    let files = MemoryFiles::new(&[("package.json", r#"{"engines": {"node": "^18.17 || >= 24"}}"#)]);
    let chosen = |reported| JavaScript.image(&files, Some(reported)).name;
    assert_eq!(["v24.1.0", "20", "Chrome 120"].map(chosen), ["node:24-slim", "node:18-slim", "node:18-slim"]);
}

#[test]
fn the_image_has_a_node_that_the_package_manager_runs_on() {
    let files = MemoryFiles::new(&[("package.json", r#"{"packageManager": "pnpm@11.1.0"}"#)]);
    assert_eq!(
        ["20", "24"].map(|reported| JavaScript.image(&files, Some(reported)).name),
        ["node:22-slim", "node:24-slim"]
    );
}

#[test]
fn a_build_that_calls_make_gets_the_full_image() {
    let image = |manifest| JavaScript.image(&MemoryFiles::new(&[("package.json", manifest)]), None).name;
    assert_eq!(image(r#"{"scripts": {"build": "tsc && make dist"}}"#), "node:22");
    assert_eq!(image(r#"{"scripts": {"build": "node make.js"}}"#), "node:22-slim");
}

#[test]
fn only_plain_packages_of_others_are_installed() {
    let files = MemoryFiles::new(&[("package.json", r#"{"name": "shop"}"#)]);
    let packages = ["shop@1", "--global", "a/b", "x@npm:shop", "../x", "x.tgz", "@a/b@2.0"].map(Into::into).to_vec();
    let request = SetupRequest { online: true, installs: Installs { packages, extras: vec![] }, ..Default::default() };
    let steps = JavaScript.setup(&files, &request).dependencies;
    assert_eq!(steps[0].line.lines().last(), Some("install_apart '@a/b' @a/b@2.0"));
    assert_eq!(JavaScript.setup(&files, &SetupRequest { online: false, ..request }).dependencies, []);
}

#[test]
fn only_a_function_that_needs_nothing_is_called() {
    let added = |code: &str| {
        let snippet = Snippet { cells: vec![Cell { code: code.into(), echo: false }], ..Snippet::default() };
        JavaScript.program(&MemoryFiles::default(), &snippet, &Drive::default()).added_lines
    };
    assert_eq!(added("const help = (a) => a\nasync function repro(n = 1) { help(n) }"), ["repro();"]);
    assert!(added("function repro(input) {}").is_empty());
    assert!(added("function repro() {}\nrepro()").is_empty());
}

#[test]
fn a_manager_is_installed_unless_the_image_has_a_version_that_will_do() {
    let installs = |accepted: &str| {
        let tools = "pnpm() { echo 10.33.0; }; npm() { echo \"$4\"; }";
        let script = format!("{}{tools}; provide pnpm wanted {accepted}", include_str!("setup.sh"));
        std::process::Command::new("sh").args(["-c", &script]).output().unwrap().stdout == b"wanted\n"
    };
    assert_eq!(["9 10", "10.33.0", "1", "10.3", "9.1.4"].map(installs), [false, false, true, true, true]);
}

#[test]
fn only_a_build_that_lacks_a_tool_is_passed_over() {
    let goes_on = |committed: &str, build: &str| {
        let script = format!("{}build_project '{committed}' sh -c '{build}'", include_str!("setup.sh"));
        std::process::Command::new("sh").args(["-c", &script]).output().unwrap().status.success()
    };
    assert!(goes_on("", "no-such-bundler") && goes_on("", "echo npm ERR! code ENOTCACHED; exit 1"));
    assert!(!goes_on("", "echo SyntaxError; exit 1") && !goes_on("dist/index.js", "no-such-bundler"));
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", " ", "é", "(", ")", "{", "}", ";", "//", "'", "f()", "const a = ", "import ", "a", " from '../é'", "function g", "await ",
    "<A/>", "require(", "not ok 1 - a\n  ---\n", "  error: ", "● a\n", "TypeError: ", "    at ", "a.js:1:1", "1 failing\n1) a\n",
];

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 300,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_text_is_read_and_completed(parts in proptest::collection::vec(proptest::sample::select(PIECES), 0..14), echo: bool) {
        let code = parts.concat();
        proptest::prop_assert!(JavaScript.read_output(&code).failures.len() <= parts.len());
        let snippet = Snippet { cells: vec![Cell { code, echo }], ..Snippet::default() };
        let program = JavaScript.program(&MemoryFiles::default(), &snippet, &Drive::default());
        proptest::prop_assert!(program.added_lines.iter().all(|line| program.files[0].text.contains(line)));
    }
}
