use super::*;
use crate::language::{Cell, CommandOutput, Installs, MemoryFiles};
use crate::verdict::{Ending, FailureKind, Obstacle};

fn checkout() -> MemoryFiles {
    MemoryFiles::new(&[
        ("Cargo.toml", "[package]\nname = 'my-shop'\nrust-version = '1.80'\n[workspace]\nmembers = ['crates/*']\n"),
        ("src/lib.rs", ""),
        ("crates/cli/Cargo.toml", "[package]\nname = 'cli'\n[[bin]]\nname = 'shop'\npath = 'src/main.rs'\n"),
        ("crates/cli/src/main.rs", ""),
        ("fuzz/Cargo.toml", "[package]\nname = 'fuzz'\n[lib]\n"),
    ])
}

fn snippet(code: &str) -> Snippet {
    Snippet { cells: vec![Cell { code: code.into(), echo: false }], ..Snippet::default() }
}

#[test]
fn a_workspace_gives_its_libraries_commands_and_image() {
    let project = Rust.detect(&checkout()).unwrap();
    assert_eq!([project.packages, project.commands], [["my_shop"], ["shop"]]);
    let chosen = |reported| Rust.image(&checkout(), Some(reported)).name;
    assert_eq!(["rustc 1.81.0", "1.79"].map(chosen), ["rust:1.81-slim", "rust:1.95-slim"]);
}

#[test]
fn only_plain_crates_of_others_are_installed() {
    let steps = |packages: &[&str]| {
        let installs = Installs { packages: packages.iter().map(|&spec| spec.into()).collect(), extras: vec![] };
        Rust.setup(&checkout(), &SetupRequest { online: true, installs, ..SetupRequest::default() }).dependencies
    };
    assert_eq!(steps(&["my_shop@1", "--git", "a = { path = '/' }"]), []);
    assert!(steps(&["rand@0.8"])[0].line.contains("rand = "));
}

#[test]
fn old_and_new_panics_are_read_alike() {
    let old = "thread 'main' panicked at 'assertion failed: `(left == right)`\n  left: `1`,\n right: `2`', src/a.rs:3:5\nnote: run with";
    let failure = &Rust.read_output(old).failures[0];
    assert_eq!(failure.message, "assertion failed: `(left == right)`\n  left: `1`,\n right: `2`");
    assert_eq!((failure.type_name.as_deref(), failure.frames[0].line), (Some("assertion"), Some(3)));

    let new = "---- t::adds stdout ----\n\nthread 't::adds' (7) panicked at src/a.rs:3:5:\r\nno 'x', here\r\nstack backtrace:\n   \
               0: core::panicking::panic_fmt\n   1: shop::add::h0123456789abcdef\n             at ./src/a.rs:3:5\n\n\
               test result: FAILED. 2 passed; 1 failed; 4 ignored\ntest result: ok. 1 passed; 0 failed\n";
    let printed = Rust.read_output(new);
    let failure = &printed.failures[0];
    assert_eq!((failure.message.as_str(), failure.test.as_deref()), ("no 'x', here", Some("t::adds")));
    assert_eq!(failure.frames.iter().map(|frame| frame.function.as_deref()).collect::<Vec<_>>(), [Some("shop::add")]);
    assert_eq!((printed.failures.len(), printed.tests_run), (1, Some(4)));
}

#[test]
fn aborts_compiler_errors_and_missing_crates_are_read() {
    let kind = |text| Rust.read_output(text).failures[0].kind;
    assert_eq!(kind("thread 'main' (1) has overflowed its stack"), FailureKind::Crash);
    assert_eq!(kind("error: expected `;`\n --> src/a.rs:1:2\n"), FailureKind::CompilerError);
    let lacking = Rust.read_output("error: no matching package named `serde` found\n").obstacle;
    assert_eq!(lacking, Some(Obstacle::MissingDependency("serde".into())));
    assert_eq!(Rust.read_output("panic: no\nerror: unused\n --> a.py:1:2\nit panicked at noon\n"), Printed::default());
}

#[test]
fn a_main_is_added_only_where_there_is_none() {
    let added = |code| Rust.program(&checkout(), &snippet(code), &Drive::default()).added_lines;
    assert_eq!(added("let a = f();\nassert!(a)"), ["fn main() {", "}"]);
    assert_eq!(added("f()?")[1..], ["Ok(())", "}"]);
    assert_eq!(added("fn help(a: u8) {}\nfn repro() { help(1) }"), ["fn main() { repro(); }"]);
    assert!(added("fn main() { f() }").is_empty());
    assert!(added("#[test]\nfn t() {}").is_empty());
}

#[test]
fn the_projects_export_is_preferred_among_suggestions() {
    let stderr = "\nerror[E0433]: undeclared type `Duration`\n --> /workspace/_reproforge/marked.rs:2:1\n\
                  1 + use std::time::Duration;\n1 + use my_shop::time::Duration;\n1 + use my_shop::Duration;\n";
    let build = vec![CommandOutput { ending: Ending::Exited(101), stdout: String::new(), stderr: stderr.into() }];
    let execution = Execution { build, ..Execution::default() };
    let repaired = Rust.repair(&checkout(), &snippet("Duration::new()"), &execution).unwrap();
    assert_eq!(repaired.repairs, ["use my_shop::Duration;"]);
    assert_eq!(Rust.repair(&checkout(), &repaired, &execution), None);
}

#[test]
fn exports_are_found_through_modules_globs_and_macros() {
    let files = MemoryFiles::new(&[
        ("src/lib.rs", "mod a;\nmod hidden;\npub mod b;\npub use a::*;\npub use b::{c::Deep as Near, Twice};\n"),
        ("src/a.rs", "pub fn globbed() {}\npub(crate) fn inner() {}"),
        ("src/hidden.rs", "pub struct Hidden;\n#[macro_export]\nmacro_rules! made { () => {} }"),
        ("src/b/mod.rs", "pub struct Twice;\npub mod c { pub struct Deep; }"),
    ]);
    let paths: Vec<String> = exports::exports(&files, "x", "src/lib.rs").into_values().collect();
    assert_eq!(paths, ["x::b::c::Deep", "x::Near", "x::Twice", "x::b", "x::b::c", "x::globbed", "x::made"]);
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", " ", "é", "(", ")", "{", "}", ";", "//", "'", "f()", "let a = ", "fn main()", "fn g()", "mod m ", "#[test]", "?", "m!(é)",
    "Ok(())", "# ", "thread 'a' panicked at ", "a.rs:1:1", "stack backtrace:\n", " 0: a\n", "error[E0001]: a\n --> ",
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
        proptest::prop_assert!(Rust.read_output(&code).failures.len() <= parts.len());
        let snippet = Snippet { cells: vec![Cell { code, echo }], ..Snippet::default() };
        let program = Rust.program(&MemoryFiles::default(), &snippet, &Drive::default());
        proptest::prop_assert!(program.added_lines.iter().all(|line| program.files[0].text.contains(line)));
    }
}
