use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Notation, PieceKind, Tool};
use crate::language::go::Go;
use crate::language::javascript::JavaScript;
use crate::language::python::Python;
use crate::language::rust::Rust;
use crate::language::{Cell, Drive, LANGUAGES, Language, MemoryFiles, Snippet};

fn outline(notation: &dyn Notation, code: &str) -> String {
    let line = |piece: super::Piece| {
        let names = |names: std::collections::BTreeSet<String>| Vec::from_iter(names).join(" ");
        let (binds, uses) = (names(piece.binds), names(piece.uses));
        let comments = [piece.above].into_iter().chain(piece.comments).collect::<Vec<_>>().join("|");
        let length = piece.code.lines().count();
        format!("{} {:?} x{length} [{binds}] <- [{uses}] {comments:?}\n", piece.line, piece.kind)
    };
    notation.pieces(code).into_iter().map(line).collect()
}

#[test]
fn python_is_split_with_its_names_and_comments() {
    let code = "import a.b, c as d\nfrom e import *\n\n# above\n@wrap\ndef f(p, q=r):\n    s = p\n    return s + t\n\
        x = 1; f(x, key=y).z  # beside\n# below\n#  more\n\nx += [i for i in w]\nfor k in x: print k\n%time f(2)\n!ls\n\
        assert x\n[1, 2]\n\n# end";
    insta::assert_snapshot!(outline(&Python, code));
}

#[test]
fn pasted_output_is_broken_and_the_code_around_it_is_not() {
    let code = "f(1,\n2)\nTraceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'a'\n[1, 2, ...\n\
        if x:\n    g()\n\nelse:\n    h()\n# why\ns = '''\nit is so\n'''\ng()\n   it gave this";
    insta::assert_snapshot!(outline(&Python, code));
}

#[test]
fn javascript_is_split_with_its_names_and_comments() {
    let code = "const { a, b: c } = require('shop');\nimport d, { e as f } from \"./x\";\nlet v: T = a(q => q + r)\n  .go();\n\
        /* one\n * two */\nTypeError: v is not it\nfunction g(p) { return p + v.w }\nassert.ok(v) // => 1\nv";
    insta::assert_snapshot!(outline(&JavaScript, code));
}

#[test]
fn a_semicolon_that_guards_a_line_joins_nothing() {
    let pieces = JavaScript.pieces("f() // 1\n;[2].map(f)");
    assert_eq!(pieces.iter().map(|piece| piece.code.as_str()).collect::<Vec<_>>(), ["f() // 1", ";[2].map(f)"]);
}

#[test]
fn a_plain_main_is_opened_when_it_has_a_comment_or_prints_nothing() {
    let go = "package main\n\nimport \"a/shop/v2\"\n\nfunc (c *Cart) M() {}\n\nfunc main() {\n\t// first\n\tv, err := shop.New(n)\n\
        \tfmt.Println(v.X, err) // 1\n}\n";
    let rust = "use shop::{a, b::{self, C}};\n#[derive(Debug)]\nstruct S;\nfn main() {\n    let (v, w) = a::new(S);\n\
        \x20   assert_eq!(v.len(), n, \"{w}\");\n    v.total()\n}";
    insta::assert_snapshot!(outline(&Go, go) + &outline(&Rust, rust));
    assert!(!Go.runs_alone(go) && !Rust.runs_alone(rust));
}

#[test]
fn files_with_a_function_to_start_from_run_alone() {
    let cases: [(&dyn Notation, &str, bool); 11] = [
        (&Go, "func main() {\n\tfmt.Println(1)\n}", true),
        (&Go, "func TestA(t *testing.T) {}", true),
        (&Go, "func f() {}\nf()", false),
        (&Rust, "fn main() -> R {\n    f()?; // 1\n    Ok(())\n}", true),
        (&Rust, "#[test]\nfn a() {}", true),
        (&Rust, "let a = f();\na.b()", false),
        (&Python, "def test_a():\n    assert f()", true),
        (&Python, "def f(): pass\nf()", false),
        (&JavaScript, "test('a', () => {})", true),
        (&JavaScript, "function main() { f() }", true),
        (&JavaScript, "f(() => 1)", false),
    ];
    for (notation, code, alone) in cases {
        assert_eq!(notation.runs_alone(code), alone, "{code}");
    }
}

#[test]
fn commands_are_known_by_their_own_language() {
    for (line, tool) in [
        ("/env/bin/python3.9 -W error bug.py -x", Some(Tool::Script("bug.py".into()))),
        ("python -ic 'f(1)'", Some(Tool::Inline("f(1)".into()))),
        ("python -m shop a", Some(Tool::Launches(2))),
        ("python -m pip install a", Some(Tool::Prepares)),
        ("uv run --with a shop", Some(Tool::Launches(4))),
        ("pytest -q a.py", Some(Tool::RunsProject)),
        ("node -r a b.js", Some(Tool::Script("b.js".into()))),
        ("npx -y shop", Some(Tool::Launches(2))),
        ("npm i shop", Some(Tool::Prepares)),
        ("cargo +nightly run --release", Some(Tool::Script(String::new()))),
        ("cargo run --example a", Some(Tool::RunsProject)),
        ("go run .", Some(Tool::Script(String::new()))),
        ("go run ./cmd/shop", Some(Tool::RunsProject)),
        ("shop --help", None),
    ] {
        let words = shlex::split(line).unwrap();
        assert_eq!(LANGUAGES.iter().find_map(|language| language.notation().command(&words)), tool, "{line}");
    }
}

#[test]
fn only_the_reporters_lines_are_taken_from_a_trace() {
    let trace = "  File \"bug.py\", line 3, in <module>\n    total(1)\n  File \"/lib/shop.py\", line 9, in total\n    1 / 0\n\
        <ipython-input-2-ab> in <module>\n      1 a = 1\n----> 2 total(a)\n/lib/shop.py in total(a)\n---> 9     1 / 0";
    assert_eq!(Python.lines_in_trace(trace, &|path| path.starts_with("/lib")), ["total(1)", "total(a)"]);
}

#[test]
fn a_go_program_keeps_its_last_brace_however_it_is_cut() {
    let code = "package main\n\nfunc main() {\n\tprintln(1)\n}";
    let cells = code.lines().map(|line| Cell { code: line.into(), echo: false }).collect();
    let program = Go.program(&MemoryFiles::default(), &Snippet { cells, ..Snippet::default() }, &Drive::default());
    assert_eq!(program.files[0].text.trim_end(), code);
}

fn jumble() -> impl Strategy<Value = String> {
    let lines = "fn main() {|func main() {|}|\tf(1);|x = g(|)|# é|// c|/* a|*/|'''|`|  y|@d|def f():|if (a) {|||let a = 1; b()|#[test]|\
        %time f()|Error: it broke|;|else:|package main|import a\r|v := 1 // c|\u{a0}z";
    prop::collection::vec(prop::sample::select(lines.split('|').collect::<Vec<_>>()), 0..10)
        .prop_map(|lines| lines.join("\n"))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_line_is_lost_or_changed(body in jumble(), opening in prop::sample::select(vec!["", "fn main() {", "func main() {"])) {
        let code = if opening.is_empty() { body } else { format!("{opening}\n{body}\n}}") };
        let written = |text: &str| text.split('\n').filter(|line| !line.trim().is_empty()).map(String::from).collect::<Vec<_>>();
        let given = written(&code);
        for language in LANGUAGES {
            let pieces = language.notation().pieces(&code);
            let kept: Vec<String> = pieces.iter().flat_map(|piece| written(&piece.code)).collect();
            let without = |start: usize, end: usize| [&given[..start], &given[start + 1..end], &given[end + 1..]].concat();
            let opens = |start: usize| (start + 1..given.len()).any(|end| given[end] == "}" && without(start, end) == kept);
            let is_opened = || (0..given.len()).any(|start| given[start].ends_with("main() {") && opens(start));
            prop_assert!(kept == given || is_opened(), "{:?} became {:?}", given, kept);
            prop_assert!(pieces.iter().all(|piece| !piece.code.is_empty() || piece.kind == PieceKind::Broken));
        }
    }
}
