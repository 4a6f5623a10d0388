//! How Go is written in a report.

use regex::Regex;
use tree_sitter::{Node, Tree};

use super::Go;
use super::detect::last_name;
use super::syntax::{self, children, descendants, field, text};
use crate::config::quote;
use crate::language::notation::{Layout, Scoping, is_worth_opening, kind_of_expression, prints, program_name, whole};
use crate::language::{Files, Notation, Piece, PieceKind, Tool};

const SCOPING: Scoping = Scoping {
    names: &["identifier", "type_identifier", "package_identifier"],
    binders: &[
        ("short_var_declaration", "left"),
        ("range_clause", "left"),
        ("var_spec", "name"),
        ("const_spec", "name"),
        ("type_spec", "name"),
        ("type_alias", "name"),
        ("function_declaration", "name"),
        ("parameter_declaration", "name"),
        ("variadic_parameter_declaration", "name"),
    ],
    labels: &[],
    readers: &[],
    scopes: &["function_declaration", "method_declaration", "func_literal", "block", "for_statement", "if_statement"],
};

impl Notation for Go {
    fn tags(&self) -> &'static [&'static str] {
        &["go", "golang"]
    }

    fn signs(&self) -> &'static Regex {
        pattern!(r"(?m)^package \w+$|^func |\w := |\bfmt\.\w+\(|err != nil")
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
        let source = format!("{code}\n");
        let Some(tree) = parse(&source) else { return whole(code) };
        match opened_main(&tree, &source) {
            Some((main, inner)) => Layout::opened(&tree, main, &inner, &source, describe).pieces(code),
            None => Layout::of(&tree, &source, describe).pieces(code),
        }
    }

    fn runs_alone(&self, code: &str) -> bool {
        if !code.contains("func ") {
            return false;
        }
        let source = format!("{code}\n");
        let Some(tree) = parse(&source) else { return pattern!(r"(?m)^\s*func \w").is_match(code) };
        let top = children(tree.root_node());
        let functions: Vec<&Node> = top.iter().filter(|node| node.kind() == "function_declaration").collect();
        let is_entry = |function: &&Node| {
            let (name, parameters) = (field(**function, "name", &source), field(**function, "parameters", &source));
            (parameters == "()" || parameters.contains("testing.T")) && code.matches(&format!("{name}(")).count() == 1
        };
        let has_statements =
            top.iter().any(|node| node.kind().ends_with("_statement") || node.kind().starts_with("short_"));
        functions.iter().any(is_entry) && !has_statements && opened_main(&tree, &source).is_none()
    }

    fn lines_in_trace(&self, _text: &str, _is_foreign: &dyn Fn(&str) -> bool) -> Vec<String> {
        // Its traces hold no source.
        Vec::new()
    }

    fn literal(&self, text: &str) -> String {
        serde_json::Value::from(text).to_string().replace('\u{feff}', r"\ufeff")
    }

    fn command(&self, words: &[String]) -> Option<Tool> {
        program_name(words).filter(|name| *name == "go")?;
        Some(match words.get(1).map_or("", String::as_str) {
            "run" => match words.iter().skip(2).find(|word| !word.starts_with('-')).map(String::as_str) {
                Some("." | "./") => Tool::Script(String::new()),
                Some(file) if file.ends_with(".go") => Tool::Script(file.into()),
                _ => Tool::RunsProject,
            },
            "test" => Tool::RunsProject,
            "get" | "install" | "mod" | "version" | "env" | "list" | "work" => Tool::Prepares,
            _ => Tool::Other,
        })
    }

    fn example(&self, files: &dyn Files, name: &str, input: &str) -> Option<String> {
        let mut folders = ["examples", "_examples", "example", "cmd"].iter().map(|parent| format!("{parent}/{name}"));
        let folder = folders.find(|folder| files.has(&format!("{folder}/main.go")))?;
        Some(format!("go run {} {}", quote(&format!("./{folder}")), quote(input)))
    }
}

fn parse(source: &str) -> Option<Tree> {
    syntax::parse(source).filter(|tree| !tree.root_node().has_error())
}

/// A `main` that is to be opened, and its statements.
fn opened_main<'a>(tree: &'a Tree, source: &str) -> Option<(Node<'a>, Vec<Node<'a>>)> {
    let top = children(tree.root_node());
    let at =
        top.iter().position(|node| node.kind() == "function_declaration" && field(*node, "name", source) == "main")?;
    let body = children(top[at].child_by_field_name("body")?);
    let inner: Vec<Node> = body.into_iter().flat_map(children).collect();
    // Below loose statements, these would become local.
    let declares_later = top[at..].iter().any(|node| ["var_declaration", "const_declaration"].contains(&node.kind()));
    let is_plain = !inner.is_empty() && !declares_later && !source.contains("func Test");
    (is_plain && is_worth_opening(top[at], source, prints(text(top[at], source)))).then_some((top[at], inner))
}

fn describe(statement: Node, source: &str) -> Piece {
    let code = text(statement, source);
    let kind = match statement.kind() {
        "package_clause" | "import_declaration" => return import(statement, source),
        "function_declaration" | "method_declaration" | "type_declaration" => PieceKind::Definition,
        "short_var_declaration" | "assignment_statement" | "var_declaration" | "const_declaration" => {
            PieceKind::Assignment
        }
        "expression_statement" if code.starts_with("assert.") || code.starts_with("require.") => PieceKind::Assertion,
        "expression_statement" => kind_of_expression(statement.named_child(0).unwrap_or(statement)),
        _ => PieceKind::Other,
    };
    let mut piece = SCOPING.piece(kind, statement, source);
    // A method is part of its type, and an assignment needs the declaration of what it sets.
    let receiver = field(statement, "receiver", source).trim_matches(['(', ')']).split('[').next().unwrap_or_default();
    piece.binds.extend(receiver.rsplit([' ', '*']).next().filter(|name| !name.is_empty()).map(Into::into));
    let set = statement.child_by_field_name("left").map(children).unwrap_or_default();
    piece.binds.extend(set.iter().filter(|node| node.kind() == "identifier").map(|node| text(*node, source).into()));
    piece.binds.remove("_");
    piece.uses.remove("_");
    piece
}

fn import(statement: Node, source: &str) -> Piece {
    let mut piece = Piece { kind: PieceKind::Import, ..Piece::default() };
    if statement.kind() == "package_clause" && !text(statement, source).ends_with(" main") {
        piece.binds.insert("*".into());
    }
    for spec in descendants(statement, |_| true).into_iter().filter(|node| node.kind() == "import_spec") {
        let path = field(spec, "path", source).trim_matches(['"', '`']);
        piece.uses.insert(path.into());
        piece.binds.insert(match field(spec, "name", source) {
            "" => last_name(path).trim_start_matches("go-").into(),
            "." | "_" => "*".into(),
            alias => alias.into(),
        });
    }
    piece
}
