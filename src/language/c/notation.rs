//! How C and C++ are written in a report.

use regex::Regex;
use tree_sitter::Node;

use super::customs::GRAMMAR;
use super::{C, checks, complete, detect, sanitizers};
use crate::language::braced::{self, Compilation, Slot, Syntax};
use crate::language::node::text;
use crate::language::notation::{Scoping, kind_of_expression, program_name};
use crate::language::project::BUILD_MAY_FAIL;
use crate::language::{Files, LanguageId, Notation, Piece, PieceKind, Tool, TypedCommand};

pub const SYNTAX: Syntax = Syntax { grammar: GRAMMAR, place, place_of_text, describe };
/// Among the extras: a path at which the reporter has one of the project's programs.
pub const PROGRAM_AT: &str = "program-at-";

const SCOPING: Scoping = Scoping {
    names: &["identifier", "type_identifier", "namespace_identifier"],
    binders: &[
        ("declaration", "declarator"),
        ("function_definition", "declarator"),
        ("parameter_declaration", "declarator"),
        ("type_definition", "declarator"),
        ("for_range_loop", "declarator"),
        ("alias_declaration", "name"),
        ("preproc_def", "name"),
        ("preproc_function_def", "name"),
    ],
    labels: &[],
    readers: &["parameter_list", "argument_list"],
    scopes: &[
        "compound_statement",
        "parameter_list",
        "for_statement",
        "for_range_loop",
        "lambda_expression",
        "field_declaration_list",
    ],
};

impl Notation for C {
    fn tags(&self) -> &'static [&'static str] {
        &["c", "cpp", "c++", "c_cpp", "cc", "cxx", "h", "hpp"]
    }

    fn signs(&self) -> &'static Regex {
        pattern!(
            r#"(?m)^\s*# *include *[<"]|\bint main *\(|\bstd::\w+ *(?:<<|<\w.*> \w|\w+ *[=;({])|^\s*printf\(".*\);|^\s*(?:const )?\w+ ?\* ?\w+ = .*;"#
        )
    }

    fn prompt(&self) -> Option<&'static Regex> {
        None
    }

    fn is_session(&self, _text: &str) -> bool {
        false
    }

    fn is_one_session(&self) -> bool {
        false
    }

    fn pieces(&self, code: &str) -> Vec<Piece> {
        SYNTAX.pieces(code)
    }

    fn runs_alone(&self, code: &str) -> bool {
        let items = SYNTAX.outline(code);
        let is_idle = |item: &braced::Item| complete::idle_function(item, code).is_some();
        detect::has_main(code)
            || checks::has_tests(code)
            || (items.iter().any(is_idle) && !items.iter().any(|item| item.place.is_statement()))
    }

    fn lines_in_trace(&self, _text: &str, _is_foreign: &dyn Fn(&str) -> bool) -> Vec<String> {
        Vec::new()
    }

    fn literal(&self, text: &str) -> String {
        let byte = |byte: u8| match byte {
            b'\n' => r"\n".into(),
            b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
            b' '..=b'~' => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        format!("\"{}\"", text.bytes().map(byte).collect::<String>())
    }

    fn command(&self, words: &[String]) -> Option<Tool> {
        Some(match (program_name(words)?, words.get(1).map(String::as_str)) {
            ("cc", Some("-run")) => Tool::Script(words.get(2)?.clone()),
            (_, Some("-v" | "--version")) if is_compiler(words) => Tool::Prepares,
            ("cmake" | "meson" | "ninja" | "ctest" | "autoreconf" | "gdb" | "lldb" | "valgrind", _) => Tool::Builds,
            _ if is_compiler(words) || pattern!(r"^(?:\./|build/|bin/)[\w./-]+$").is_match(&words[0]) => Tool::Builds,
            _ => return None,
        })
    }

    /// Set-up has built the project, and a crash prints its own stack.
    fn adapt(&self, files: &dyn Files, transcript: &mut [TypedCommand]) {
        for command in transcript.iter_mut() {
            let started =
                pattern!(r"(?m)^(?:\((?:gdb|lldb)\) r(?:un)?|Starting program: \S+)(.*)").captures(command.output);
            let started = started.map(|found| found[1].trim_end().to_owned()).unwrap_or_default();
            braced::rewrite_calls(command.input, |words, call| match (program_name(words)?, &words[1..]) {
                ("mkdir", [folder]) if folder.trim_matches(['.', '/']) == detect::BUILD_FOLDER => {
                    Some(format!("mkdir -p {folder}"))
                }
                ("make" | "ninja", [target]) if target == "install" => Some(String::new()),
                ("gdb" | "lldb" | "valgrind", _) => {
                    let is_program =
                        |&at: &usize| !words[at].starts_with('-') && !["-ex", "-o"].contains(&words[at - 1].as_str());
                    let program = &words[(1..words.len()).find(is_program)?];
                    let rest = &call[call.find(&format!(" {program}"))? + 1..];
                    Some(match words[0].as_str() {
                        "valgrind" => format!(
                            "{}{rest}",
                            if sanitizers::needs_valgrind(command.output) { "valgrind " } else { "" }
                        ),
                        _ if words.iter().any(|word| word == "--args" || word == "--") => rest.into(),
                        _ => format!("{program}{started}"),
                    })
                }
                _ => None,
            });
        }
        let compilation = |words: &[String]| {
            let is_reporters = |word: &&String| {
                let is_own = || {
                    files
                        .paths()
                        .iter()
                        .any(|path| detect::file_name(path) == detect::file_name(word) && word.contains(path.as_str()))
                };
                LanguageId::of_path(word) == Some(LanguageId::C)
                    && !word.contains('*')
                    && !detect::is_header(word)
                    && !is_own()
            };
            let source = words.iter().find(is_reporters).filter(|_| is_compiler(words))?.clone();
            let program =
                words.windows(2).find(|pair| pair[0] == "-o").map_or("a.out", |pair| pair[1].trim_start_matches("./"));
            Some(Compilation { source, program: program.into() })
        };
        braced::fold_compilations(transcript, "cc -run", compilation, |words| {
            Some(usize::from(words[0] == "valgrind" && words.len() > 1))
        });
    }

    fn extras_in(&self, line: &str) -> Vec<String> {
        let is_error = pattern!(
            r"\.[ch]\w*:\d+:\d+: (?:fatal )?error: |undefined reference to|multiple definition of|^CMake Error|^make.*\*\*\*"
        );
        let path = pattern!(r"(?:^|[\s`])((?:\./|(?:[\w-]+/)+)(?:[\w-]+/)*[\w+-]+)(?: |$)").captures_iter(line).take(2);
        let is_command = pattern!(r"^\S*[$%>#] |^\./|`|^(?:build|bin|src)/").is_match(line) && !line.contains('(');
        let programs =
            path.filter(|_| is_command).map(|found| format!("{PROGRAM_AT}{}", found[1].trim_start_matches("./")));
        let others = sanitizers::in_line(line).into_iter().chain(is_error.is_match(line).then_some(BUILD_MAY_FAIL));
        others.map(String::from).chain(programs).collect()
    }

    fn example(&self, _files: &dyn Files, _name: &str, _input: &str) -> Option<String> {
        None
    }
}

fn is_compiler(words: &[String]) -> bool {
    let is_named = |name| {
        pattern!(r"^(?:afl-)?(?:cc|c\+\+|gcc|g\+\+|clang(?:\+\+)?)(?:-\d+)?$|^\$\{?C(?:C|XX)\}?$").is_match(name)
    };
    program_name(words).is_some_and(is_named)
        && words.get(1).is_some_and(|next| !next.starts_with(['(', '=']) && next != "version")
}

fn place(node: Node, source: &str) -> Slot {
    let code = text(node, source);
    match node.kind() {
        "preproc_include" => Slot::Head,
        "function_definition" => Slot::Function,
        "declaration" if pattern!(r"^(?:extern|static [^=;]*\(|void )").is_match(code) => Slot::Field,
        "declaration" => Slot::Variable,
        "expression_statement" => braced::place_of_expression(node, shows_itself(code)),
        kind if kind.ends_with("_statement") || kind == "for_range_loop" => Slot::Action,
        _ => Slot::Type,
    }
}

fn shows_itself(statement: &str) -> bool {
    pattern!(r"^(?:std::)?(?:f?printf|f?puts|putchar|fwrite|fflush|free|exit|mem\w+|strn?c(?:py|at)|fclose|cout|cerr|delete)\b|^[\w:]*print").is_match(statement)
        || is_assertion(statement)
}

fn is_assertion(statement: &str) -> bool {
    pattern!(r"^(?:assert|(?:EXPECT|ASSERT)_\w+|(?:CHECK|REQUIRE)\w*) *\(").is_match(statement)
}

fn place_of_text(code: &str) -> Slot {
    match pattern!(r"^\s*# *include[^\n]*$").is_match(code) {
        true => Slot::Head,
        false if pattern!(r"(?m)^\w[\w:<>*& ]* \**\w+\([^;]*\)\s*\{").is_match(code) => Slot::Function,
        false => Slot::Action,
    }
}

fn describe(statement: Node, source: &str) -> Piece {
    let code = text(statement, source);
    let first = statement.named_child(0).unwrap_or(statement);
    let kind = match place(statement, source) {
        Slot::Head => {
            let path = text(first, source).trim_matches(['"', '<', '>']);
            let binds = (!super::includes::is_standard_header(path)).then(|| "*".into()).into_iter().collect();
            return Piece { kind: PieceKind::Import, binds, uses: [path.into()].into(), ..Piece::default() };
        }
        Slot::Type if code.starts_with("using namespace") => {
            return Piece { kind: PieceKind::Import, binds: ["*".into()].into(), ..Piece::default() };
        }
        Slot::Type | Slot::Function | Slot::Field => PieceKind::Definition,
        Slot::Variable => PieceKind::Assignment,
        _ if is_assertion(code) => PieceKind::Assertion,
        _ if first.kind() == "assignment_expression" => PieceKind::Assignment,
        _ if statement.kind() == "expression_statement" => kind_of_expression(first),
        _ => PieceKind::Other,
    };
    let mut piece = SCOPING.piece(kind, statement, source);
    let set =
        first.child_by_field_name("left").filter(|left| kind == PieceKind::Assignment && left.kind() == "identifier");
    let named = statement.child_by_field_name("name").filter(|_| kind == PieceKind::Definition);
    piece.binds.extend(set.into_iter().chain(named).map(|name| text(name, source).into()));
    piece
}
