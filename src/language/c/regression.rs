//! A test that is a program of its own, as most C projects write theirs.

use super::customs::GRAMMAR;
use super::{C, detect, sanitizers};
use crate::config::quote;
use crate::language::node::{field, text};
use crate::language::parts::{Grammar, children, edited};
use crate::language::regression::{
    COMMAND_FAILED, NOTICE, OutputCheck, TestDraft, TestRequest, WRONG_RESULT, WritesTests, free_path,
};
use crate::language::{Files, Notation, TextFile};

pub const PASSED: &str = "1 test passed";
const BINARY: &str = "/tmp/reported_bug";
/// With more, the command would be no line to read, and would build the project anew.
const MOST_SOURCES: usize = 12;

impl WritesTests for C {
    fn test_drafts(&self, request: &TestRequest, _grammar: Grammar) -> Option<Vec<TestDraft>> {
        drafts(request)
    }

    fn running_script(&self, _files: &dyn Files, script: &str, must_succeed: bool) -> TextFile {
        let ending = match must_succeed {
            true => format!(
                "if (system(script) == 0) return 0;\n    fputs(\"{COMMAND_FAILED}see above\\n\", stderr);\n    return 1;"
            ),
            false => "return system(script) == -1;".into(),
        };
        let text = format!(
            "#include <stdio.h>\n#include <stdlib.h>\n\nint main(void) {{\n    const char *script = {};\n    {ending}\n}}\n",
            C.literal(script)
        );
        TextFile { path: "commands.c".into(), text }
    }
}

fn drafts(request: &TestRequest) -> Option<Vec<TestDraft>> {
    let (files, source) = (request.files, request.code.text.as_str());
    let ending = request.code.path.rsplit('.').next()?;
    let folder = if files.paths().iter().any(|path| path.starts_with("test/")) { "test" } else { "tests" };
    let path = free_path(files, |suffix| format!("{folder}/reported_bug{suffix}.{ending}"));
    let file = TextFile { text: test_program(source, request.check)?, path };

    let compiler = if ending == "c" { "cc" } else { "c++" };
    let sanitizers = sanitizers::flags(request.extras);
    let sanitize = if sanitizers.is_empty() { String::new() } else { format!(" -fsanitize={sanitizers}") };
    let folders: String = detect::include_folders(files).iter().map(|folder| format!(" -I{}", quote(folder))).collect();
    let draft = |code: String| TestDraft {
        framework: "a program of its own",
        command: format!("{compiler} -g{sanitize}{folders} -o {BINARY} {}{code} && {BINARY}", quote(&file.path)),
        file: file.clone(),
        folder: String::new(),
    };
    if request.code.path == "commands.c" {
        return Some(vec![draft(String::new())]);
    }
    let is_library = |path: &&str| files.read(path).is_some_and(|text| !detect::has_main(&text));
    let sources: Vec<String> =
        detect::sources(files).filter(is_library).map(|path| format!(" {}", quote(path))).collect();
    let built = r#" $(cat "$REPROFORGE_C/flags" "$REPROFORGE_C/libraries") -Wl,--allow-multiple-definition"#;
    let ways = [
        (sources.len() <= MOST_SOURCES).then(|| format!("{} -lm", sources.concat())),
        Some(" $(find . -name 'lib*.a') -lm -pthread".into()),
        Some(built.into()),
    ];
    Some(ways.into_iter().flatten().map(draft).collect())
}

/// The code with its `main` under another name, and a `main` that calls and checks it.
fn test_program(source: &str, check: Option<&OutputCheck>) -> Option<String> {
    let tree = GRAMMAR.parse(source)?;
    let is_main = |node: &tree_sitter::Node| {
        node.kind() == "function_definition" && field(*node, "declarator", source).starts_with("main")
    };
    let main = children(tree.root_node()).into_iter().find(is_main)?;
    let (declarator, body) = (main.child_by_field_name("declarator")?, main.child_by_field_name("body")?);
    let mut edits =
        vec![(main.start_byte()..declarator.start_byte() + "main".len(), "static int reported_code".to_owned())];
    // Only `main` returns 0 by itself.
    if children(body).last().is_none_or(|last| last.kind() != "return_statement") {
        edits.push((body.end_byte() - 1..body.end_byte() - 1, "    return 0;\n".into()));
    }
    let takes_words = text(declarator, source).contains(',');
    let (parameters, call) =
        if takes_words { ("int argc, char **argv", "reported_code(argc, argv)") } else { ("void", "reported_code()") };
    let (headers, run) = match check {
        Some(check) => (["ctype.h", "stdio.h", "string.h", "unistd.h"].as_slice(), checking(call, check)),
        None => (["stdio.h"].as_slice(), format!("    if ({call} != 0) return 1;\n")),
    };
    let headers: String =
        headers.iter().map(|name| format!("#include <{name}>\n")).filter(|line| !source.contains(line)).collect();
    Some(format!(
        "/* {NOTICE} */\n\n{headers}{}\n\nint main({parameters}) {{\n{run}    puts(\"{PASSED}\");\n    return 0;\n}}\n",
        edited(source, edits).trim_end()
    ))
}

fn checking(call: &str, OutputCheck { text, is_whole, is_wanted }: &OutputCheck) -> String {
    let holds = if *is_whole {
        format!("strcmp(printed, {}) == 0", C.literal(text))
    } else {
        format!("strstr(printed, {})", C.literal(text))
    };
    let fails = if *is_wanted { format!("!({holds})") } else { holds };
    format!(
        r#"    static char text[1 << 16];
    FILE *captured = tmpfile();
    int real = dup(1);
    dup2(fileno(captured), 1);
    int status = {call};
    fflush(stdout);
    dup2(real, 1);
    rewind(captured);
    size_t size = fread(text, 1, sizeof text - 1, captured);
    while (size > 0 && isspace((unsigned char)text[size - 1])) text[--size] = 0;
    const char *printed = text + strspn(text, " \t\r\n");
    if (status != 0 || {fails}) {{
        fprintf(stderr, "{WRONG_RESULT}%s\n", printed);
        return 1;
    }}
"#
    )
}
