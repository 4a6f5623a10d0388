use super::{Channel, Effect, Probe, ProbeRequest};
use crate::language::go::Go;
use crate::language::javascript::JavaScript;
use crate::language::python::Python;
use crate::language::rust::Rust;
use crate::language::{Cell, CommandOutput, Execution, Language, MemoryFiles, Snippet};
use crate::verdict::{Ending, FailureKind, Obstacle, Origin};

fn checkout() -> MemoryFiles {
    MemoryFiles::new(&[("shop/__init__.py", ""), ("package.json", r#"{"name": "shop"}"#), ("go.mod", "module shop")])
}

fn snippet(cells: &[&str]) -> Snippet {
    Snippet { cells: cells.iter().map(|&code| Cell { code: code.into(), echo: false }).collect(), ..Snippet::default() }
}

fn ran(ending: Ending, stdout: &str, stderr: &str, record: &str) -> Execution {
    let run = vec![CommandOutput { ending, stdout: stdout.into(), stderr: stderr.into() }];
    Execution { run, record: record.into(), ..Execution::default() }
}

fn failed_build(stderr: &str) -> Execution {
    Execution { build: ran(Ending::Exited(1), "", stderr, "").run, ..Execution::default() }
}

fn read(language: &dyn Language, cells: &[&str], execution: &Execution) -> Probe {
    let program = language.probe(&checkout(), &snippet(cells), &ProbeRequest::default());
    language.read_probe(&checkout(), &snippet(cells), &program, execution)
}

fn forms(step: &Effect) -> Vec<(&str, Option<&str>)> {
    step.results.iter().map(|form| (form.text.as_str(), form.cell.as_deref())).collect()
}

#[test]
fn a_python_statement_keeps_its_last_run_and_the_blame_for_a_crash() {
    let record = r#"{"start": 0}
{"code": "print(x)\n"}
{"form": {"text": "first run"}}
{"supplied": {"name": "x", "lines": ["from shop import x"]}}
{"start": 0}
{"form": {"text": "1\n", "is_printed": true}}
{"start": 1}
{"error": {"name": "ModuleNotFoundError", "message": "No module named 'other'", "frames": [], "raised": false}}
{"start": 2}
{"running": true}
Fatal Python error: Segmentation fault

Current thread 0x1 (most recent call first):
  File "/workspace/_reproforge/repro.py", line 3 in <module>
  File "/workspace/_reproforge/probe.py", line 9 in attempt
"#;
    let cells = ["print x", "import other", "crash()", "1"];
    let steps = read(&Python, &cells, &ran(Ending::Exited(139), "", "logged", record)).steps;
    assert_eq!((steps[0].mended.as_deref(), forms(&steps[0])), (Some("print(x)"), vec![("1\n", None)]));
    assert_eq!(steps[0].supplied[0].lines, ["from shop import x"]);
    assert_eq!(steps[1].obstacle, Some(Obstacle::MissingDependency("other".into())));
    assert_eq!(steps[2].failures[0].kind, FailureKind::Crash);
    assert_eq!(steps[2].failures[0].frames.iter().map(|frame| frame.origin).collect::<Vec<_>>(), [Origin::Reproducer]);
    assert_eq!(steps[2].results[0].channel, Channel::Output);
    assert!(!steps[3].ran);
}

#[test]
fn a_limit_that_runs_out_in_an_import_is_no_hang() {
    let record = "Timeout (0:00:10)!\nThread 0x1 (most recent call first):\n  File \"/workspace/shop/__init__.py\", line 1 in <module>\n  \
        File \"<frozen importlib._bootstrap>\", line 219 in _call_with_frames_removed\n";
    let program = Python.program(&checkout(), &snippet(&["import shop"]), &Default::default());
    let seen = Python.observe(&checkout(), &program, &ran(Ending::Exited(1), "", "", record));
    assert!(seen.failures.is_empty() && seen.obstacle.is_some());
    assert_eq!(crate::verdict::judge(&crate::verdict::Claim::Hang, &seen).outcome, crate::verdict::Outcome::Different);
}

#[test]
fn a_name_that_a_repair_binds_gets_no_other_import() {
    let repaired = Snippet { repairs: vec!["from shop.abc import Path".into()], ..snippet(&["Path(1)"]) };
    assert_eq!(Python.program(&checkout(), &repaired, &Default::default()).added_lines, repaired.repairs);
}

#[test]
fn a_failure_belongs_to_the_last_cell_that_was_opened() {
    let record = r#"{"opened": 1}
{"printed": [1, "[ 1 ]\n"]}
{"form": [1, "JSON.stringify", "[1]\n"]}
{"opened": 2}
{"thrown": [{"name": "TypeError", "message": "no", "stack": ""}]}"#;
    let cells = ["", "require('shop').all(); // c", "f()", "g()"];
    let steps = read(&JavaScript, &cells, &ran(Ending::Exited(1), "early\n[ 1 ]\n", "", record)).steps;
    let as_json = "console.log(JSON.stringify(require('shop').all())); // c";
    assert_eq!(forms(&steps[1]), [("[ 1 ]\n", None), ("[1]\n", Some(as_json))]);
    assert_eq!((steps[2].failures[0].message.as_str(), forms(&steps[2])), ("no", vec![("early\n", None)]));
    assert_eq!(steps.iter().map(Effect::ran_clean).collect::<Vec<_>>(), [true, true, false, false]);
}

#[test]
fn rust_has_a_display_form_and_a_failed_build_runs_nothing() {
    let record = "opened 0\ndisplayed 0\u{1f}a\u{1f}\nprinted 0\u{1f}\"a\"\u{1f}\nend 0";
    let steps = read(&Rust, &["name()"], &ran(Ending::Exited(0), "\"a\"\n", "", record)).steps;
    assert_eq!(forms(&steps[0]), [("\"a\"\n", None), ("a\n", Some("println!(\"{}\", name());"))]);
    let steps =
        read(&Rust, &["a();", "b();"], &failed_build("error[E0308]: mismatched types\n --> src/a.rs:1:1\n")).steps;
    assert!(steps.iter().all(|step| !step.ran && step.obstacle.is_some()));
    assert_eq!((steps[0].failures.len(), steps[1].failures.len()), (0, 1));
}

#[test]
fn go_echoes_each_cell_and_a_call_without_a_value_silences_only_itself() {
    let cells = ["one()", "none()"];
    let steps =
        read(&Go, &cells, &ran(Ending::Exited(0), "1 <nil>\n", "", "cell 0 \ncell 0 1 <nil>\u{1f}\ncell 1 \nend"))
            .steps;
    assert_eq!((forms(&steps[0]), forms(&steps[1])), (vec![("1 <nil>\n", None)], vec![]));
    let error = failed_build("_reproforge/reproforge_marked.go:9:2: none() (no value) used as value\n");
    let repaired = Go.repair(&checkout(), &snippet(&cells), &error).unwrap();
    let shown = &Go.probe(&checkout(), &repaired, &ProbeRequest::default()).files[0].text;
    assert!(shown.ends_with("func main() {\n\tfmt.Println(one())\n\tnone()\n}\n"), "{shown}");
}
