//! How Java is written in a report.

use regex::Regex;
use tree_sitter::Node;

use super::customs::GRAMMAR;
use super::{Java, complete, detect};
use crate::language::braced::{self, Compilation, Slot, Syntax};
use crate::language::node::text;
use crate::language::notation::{Scoping, kind_of_expression, program_name};
use crate::language::project::BUILD_MAY_FAIL;
use crate::language::{Files, Notation, Piece, PieceKind, Tool, TypedCommand};

pub const SYNTAX: Syntax = Syntax { grammar: GRAMMAR, place, place_of_text, describe };

const SCOPING: Scoping = Scoping {
    names: &["identifier", "type_identifier"],
    binders: &[
        ("variable_declarator", "name"),
        ("class_declaration", "name"),
        ("record_declaration", "name"),
        ("enum_declaration", "name"),
        ("interface_declaration", "name"),
        ("method_declaration", "name"),
        ("formal_parameter", "name"),
        ("catch_formal_parameter", "name"),
        ("enhanced_for_statement", "name"),
        ("resource", "name"),
        ("lambda_expression", "parameters"),
    ],
    labels: &[("element_value_pair", "key")],
    readers: &[],
    scopes: &[
        "class_declaration",
        "record_declaration",
        "enum_declaration",
        "interface_declaration",
        "method_declaration",
        "lambda_expression",
        "block",
        "for_statement",
        "enhanced_for_statement",
        "catch_clause",
    ],
};

/// The options of `java` and `javac` that take the next word.
const VALUED: [&str; 8] = ["-cp", "-classpath", "--class-path", "-d", "-p", "--module-path", "--add-opens", "--source"];

impl Notation for Java {
    fn tags(&self) -> &'static [&'static str] {
        &["java", "jshell"]
    }

    fn signs(&self) -> &'static Regex {
        pattern!(
            r"(?m)\bSystem\.out\.|^import (?:static )?\w+\.[\w.*]+;|^\s*@Test\b|^\s*public (?:static |final )*(?:class|void) ",
            r"|^\s*(?:final )?[A-Z][\w.]*(?:<.*>|\[\])? \w+ = "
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
        let starts = |item: &braced::Item| match item.place {
            Slot::Type => complete::entry_in(&item.code).is_some(),
            Slot::Function => complete::entry_in(&item.code).is_some() || complete::idle_method(item, code).is_some(),
            _ => false,
        };
        items.iter().any(starts) && !items.iter().any(|item| item.place.is_statement())
    }

    fn lines_in_trace(&self, _text: &str, _is_foreign: &dyn Fn(&str) -> bool) -> Vec<String> {
        // Its traces hold no source.
        Vec::new()
    }

    fn literal(&self, text: &str) -> String {
        serde_json::Value::from(text).to_string()
    }

    fn command(&self, words: &[String]) -> Option<Tool> {
        let has = |wanted: &[&str]| words[1..].iter().any(|word| wanted.contains(&word.as_str()));
        Some(match program_name(words)? {
            "java" | "javac" | "mvn" | "mvnw" | "gradle" | "gradlew"
                if has(&["-version", "-v"]) && words.len() == 2 =>
            {
                Tool::Prepares
            }
            "java" => match started(words).map(|at| &words[at]) {
                Some(source) if source.ends_with(".java") => Tool::Script(source.clone()),
                // "java version" starts a banner.
                Some(class) if class.contains(char::is_uppercase) || class.ends_with(".jar") => Tool::Builds,
                _ => return None,
            },
            "javac" | "mvn" | "mvnw" | "gradle" | "gradlew" | "ant" => Tool::Builds,
            _ => return None,
        })
    }

    /// Set-up has put the project and its dependencies on `CLASSPATH`, and made no jar.
    fn adapt(&self, files: &dyn Files, transcript: &mut [TypedCommand]) {
        let compilation = |words: &[String]| {
            let mut sources = words.iter().filter(|word| word.ends_with(".java") && !word.contains('*'));
            let source = sources.find(|source| !files.has(source.trim_start_matches("./")));
            let source = source.filter(|_| program_name(words) == Some("javac"))?;
            Some(Compilation { program: source.trim_end_matches(".java").replace('/', "."), source: source.clone() })
        };
        let run_at = |words: &[String]| started(words).filter(|_| program_name(words) == Some("java"));
        braced::fold_compilations(transcript, "java", compilation, run_at);
        let has_build = |command: &TypedCommand| pattern!("error|FAIL").is_match(command.output);
        let runs_java = transcript.iter().any(|command| pattern!(r"(?:^|[ |&])java ").is_match(command.input));
        for command in transcript {
            let is_done = runs_java && !has_build(command);
            braced::rewrite_calls(command.input, |words, call| match program_name(words)? {
                "java" => on_class_path(files, words, call),
                _ if is_done && crate::language::only_builds(call) && self.command(words).is_some() => {
                    Some(String::new())
                }
                "mvn" | "mvnw" => Some(format!("mvn -o{}", &call[call.find(' ')?..])),
                "gradle" | "gradlew" => Some(format!("gradle --offline{}", &call[call.find(' ')?..])),
                _ => None,
            });
        }
    }

    fn extras_in(&self, line: &str) -> Vec<String> {
        let is_error = line.contains(".java:") && pattern!(r"\.java:(?:\d+: error|\[\d+,\d+\])").is_match(line);
        is_error.then(|| BUILD_MAY_FAIL.into()).into_iter().collect()
    }

    fn example(&self, files: &dyn Files, name: &str, input: &str) -> Option<String> {
        let suffix = format!("/{name}.java");
        let path = files.paths().iter().find(|path| path.contains("example") && path.ends_with(&suffix))?;
        Some(format!("java {} {input}", crate::config::quote(path)))
    }
}

/// Which word of a `java` command is its class, its jar or its source file.
fn started(words: &[String]) -> Option<usize> {
    (1..words.len()).find(|&at| !words[at].starts_with('-') && !VALUED.contains(&words[at - 1].as_str()))
}

/// The command without its own class path, and with the main class in place of the project's jar.
fn on_class_path(files: &dyn Files, words: &[String], call: &str) -> Option<String> {
    let at = started(words).filter(|&at| !files.has(&words[at]) && !words[at].ends_with(".java"))?;
    let class = match words[at].ends_with(".jar") {
        true => detect::main_class(files).filter(|_| is_the_projects(files, &words[at]))?,
        false => crate::config::quote(&words[at]),
    };
    let options = words[1..at].iter().filter(|word| pattern!(r"^-(?:D|X|ea$)[\w.=:+-]*$").is_match(word));
    let rest = format!("{call} ").split_once(&format!(" {} ", words[at]))?.1.to_owned();
    Some(
        format!("java {}{class} {rest}", options.map(|option| format!("{option} ")).collect::<String>())
            .trim_end()
            .into(),
    )
}

fn is_the_projects(files: &dyn Files, jar: &str) -> bool {
    let name = detect::project(files).and_then(|project| project.name);
    pattern!(r"(?:^|/)(?:target|build|dist|out)/").is_match(jar)
        || name.is_some_and(|name| jar.to_lowercase().contains(&name.to_lowercase()))
}

fn place(node: Node, source: &str) -> Slot {
    let code = text(node, source);
    match node.kind() {
        "package_declaration" | "import_declaration" => Slot::Head,
        "method_declaration" => Slot::Function,
        "local_variable_declaration" if pattern!(r"^(?:@|(?:public|protected|private|static) )").is_match(code) => {
            Slot::Field
        }
        "local_variable_declaration" => Slot::Variable,
        "expression_statement" => braced::place_of_expression(node, shows_itself(code)),
        kind if kind.ends_with("_declaration") => Slot::Type,
        _ => Slot::Action,
    }
}

fn shows_itself(statement: &str) -> bool {
    pattern!(r"^System\.(?:out|err)\.|^\w+\.printStackTrace").is_match(statement) || is_assertion(statement)
}

fn is_assertion(statement: &str) -> bool {
    pattern!(r"^(?:[\w.]*Assert(?:ions)?\.|assert[A-Z]|fail\()").is_match(statement)
}

fn place_of_text(code: &str) -> Slot {
    if pattern!(r"^\s*(?:import|package) [\w. *]+;\s*$").is_match(code) {
        Slot::Head
    } else if pattern!(r"(?m)^(?:public |final )*class \w").is_match(code) {
        Slot::Type
    } else if pattern!(r"(?m)^\s*(?:public |static )*void \w+\(").is_match(code) {
        Slot::Function
    } else {
        Slot::Action
    }
}

fn describe(statement: Node, source: &str) -> Piece {
    let code = text(statement, source);
    let first = statement.named_child(0).unwrap_or(statement);
    let kind = match place(statement, source) {
        Slot::Head => {
            let path = code.trim_end_matches(';').rsplit(' ').next().unwrap_or_default();
            let name = if code.starts_with("package") { "*" } else { path.rsplit('.').next().unwrap_or_default() };
            return Piece {
                kind: PieceKind::Import,
                binds: [name.into()].into(),
                uses: [path.into()].into(),
                ..Piece::default()
            };
        }
        Slot::Type | Slot::Function => PieceKind::Definition,
        Slot::Field | Slot::Variable => PieceKind::Assignment,
        _ if statement.kind() == "assert_statement" || is_assertion(code) => PieceKind::Assertion,
        _ if first.kind() == "assignment_expression" => PieceKind::Assignment,
        _ if statement.kind() == "expression_statement" => kind_of_expression(first),
        _ => PieceKind::Other,
    };
    let mut piece = SCOPING.piece(kind, statement, source);
    let set =
        first.child_by_field_name("left").filter(|left| kind == PieceKind::Assignment && left.kind() == "identifier");
    piece.binds.extend(set.map(|name| text(name, source).into()));
    let in_full = pattern!(r"\b(?:[a-z]\w*\.){2,}[A-Z]\w*");
    piece.uses.extend(in_full.find_iter(&braced::bare(code)).map(|name| name.as_str().into()));
    piece
}
