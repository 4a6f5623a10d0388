//! An integration test for Cargo.

use super::Rust;
use super::customs::GRAMMAR;
use crate::config::quote;
use crate::language::parts::{Grammar, children, edited};
use crate::language::regression::{
    COMMAND_FAILED, NOTICE, OutputCheck, TestDraft, TestRequest, WRONG_RESULT, WritesTests, folder_of, free_path,
    function,
};
use crate::language::{Files, TextFile};

impl WritesTests for Rust {
    fn test_drafts(&self, request: &TestRequest, _grammar: Grammar) -> Option<Vec<TestDraft>> {
        drafts(request)
    }

    fn running_script(&self, files: &dyn Files, script: &str, must_succeed: bool) -> TextFile {
        TextFile { path: "commands.rs".into(), text: of_script(files, script, must_succeed) }
    }
}

fn drafts(request: &TestRequest) -> Option<Vec<TestDraft>> {
    let source = &request.code.text;
    let (folder, name) = home(request.files, source)?;
    let path = free_path(request.files, |suffix| format!("{folder}tests/reported_bug{suffix}.rs"));
    let target = path[folder_of(&path).len()..].trim_end_matches(".rs");
    let mut command = format!("cargo test --offline --package {} --test {target}", quote(&name));
    let features: Vec<&str> = request.repairs.iter().filter_map(|repair| repair.strip_prefix("feature ")).collect();
    if !features.is_empty() {
        command += &format!(" --features {}", quote(&features.join(",")));
    }
    let text = format!("// {NOTICE}\n{}", test(source, request.check)?);
    Some(vec![TestDraft { framework: "cargo test", file: TextFile { path, text }, command, folder }])
}

fn of_script(files: &dyn Files, script: &str, must_succeed: bool) -> String {
    let depth = home(files, "").map_or(0, |(folder, _)| folder.matches('/').count());
    let from_root = if depth > 0 { format!(".current_dir({:?})", "../".repeat(depth)) } else { String::new() };
    let ending = match must_succeed {
        true => format!(
            "let stderr = String::from_utf8_lossy(&ran.stderr);\n    \
             assert!(ran.status.success(), \"{COMMAND_FAILED}{{}}{{}}\", stdout, stderr);"
        ),
        false => "println!(\"{}\", stdout);".into(),
    };
    format!(
        "fn main() {{\n    let script = {script:?};\n    \
         let ran = std::process::Command::new(\"sh\").arg(\"-c\").arg(script){from_root}.output().unwrap();\n    \
         let stdout = String::from_utf8_lossy(&ran.stdout);\n    {ending}\n}}\n"
    )
}

/// The folder and name of the outermost package that the source names, else of the outermost of all.
fn home(files: &dyn Files, source: &str) -> Option<(String, String)> {
    let package = |path: &String| {
        let manifest: toml::Table = files.read(path)?.parse().ok()?;
        Some((folder_of(path).to_owned(), manifest.get("package")?.get("name")?.as_str()?.to_owned()))
    };
    let manifests = files.paths().iter().filter(|path| &path[folder_of(path).len()..] == "Cargo.toml");
    let is_named = |name: &str| {
        source.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name.replace('-', "_"))
    };
    manifests.filter_map(package).min_by_key(|(folder, name)| (!is_named(name), folder.len()))
}

fn test(source: &str, check: Option<&OutputCheck>) -> Option<String> {
    let tree = GRAMMAR.parse(source)?;
    let has_tests = source.contains("#[test]") || source.contains("::test");
    let does_something =
        |main: &tree_sitter::Node| main.child_by_field_name("body").is_some_and(|body| !children(body).is_empty());
    let Some(main) = function(tree.root_node(), "main", source).filter(|main| !has_tests || does_something(main))
    else {
        return (has_tests && check.is_none()).then(|| source.into());
    };
    let name = main.child_by_field_name("name")?.byte_range();
    let Some(OutputCheck { text, is_whole, is_wanted }) = check else {
        let is_async = source[main.start_byte()..name.start].contains("async");
        let attribute = (main.start_byte()..main.start_byte(), if is_async { "" } else { "#[test]\n" }.into());
        return Some(edited(source, vec![attribute, (name, "reported_bug".into())]).replace("::main]", "::test]"));
    };
    // A test cannot read what it has printed, so the macros that print are replaced.
    let mut capture = "thread_local!(static PRINTED: std::cell::RefCell<String> = Default::default());\n".to_owned();
    for (name, line_end) in [("print", ""), ("println", " + \"\\n\"")] {
        if source.contains(&format!("{name}!")) {
            let blank = if source.contains(&format!("{name}!()")) {
                format!("    () => {{ {name}!(\"\") }};\n")
            } else {
                String::new()
            };
            capture += &format!(
                "macro_rules! {name} {{\n{blank}    ($($part:tt)+) => {{{{\n        let text = format!($($part)+){line_end};\n        \
                 crate::PRINTED.with(|printed| printed.borrow_mut().push_str(&text))\n    }}}};\n}}\n"
            );
        }
    }
    let top = children(tree.root_node()).into_iter().find(|item| item.kind() != "inner_attribute_item")?.start_byte();
    let code = edited(source, vec![(top..top, capture + "\n"), (name, "reported_code".into())]);
    let unwrap = if main.child_by_field_name("return_type").is_some() { ".unwrap()" } else { "" };
    let holds = match is_whole {
        true => format!("printed.trim() {} {text:?}", if *is_wanted { "==" } else { "!=" }),
        false => format!("{}printed.contains({text:?})", if *is_wanted { "" } else { "!" }),
    };
    Some(format!(
        "{code}\n#[test]\nfn reported_bug() {{\n    reported_code(){unwrap};\n    \
         let printed = PRINTED.with(|printed| printed.take());\n    \
         assert!({holds}, \"{WRONG_RESULT}{{}}\", printed.trim());\n}}\n"
    ))
}
