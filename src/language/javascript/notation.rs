//! How JavaScript and TypeScript are written in a report.

use regex::Regex;
use tree_sitter::{Node, Tree};

use super::customs::{JAVASCRIPT, TSX, TYPESCRIPT};
use super::{JavaScript, program};
use crate::config::quote;
use crate::language::node::{field, text};
use crate::language::notation::{Margin, Scoping, kind_of_expression, program_name};
use crate::language::parts::children;
use crate::language::{Files, Notation, Piece, PieceKind, Tool};

const SCOPING: Scoping = Scoping {
    names: &["identifier", "type_identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"],
    binders: &[
        ("variable_declarator", "name"),
        ("assignment_expression", "left"),
        ("augmented_assignment_expression", "left"),
        ("for_in_statement", "left"),
        ("pair_pattern", "value"),
        ("catch_clause", "parameter"),
        ("arrow_function", "parameter"),
        ("formal_parameters", ""),
        ("function_declaration", "name"),
        ("generator_function_declaration", "name"),
        ("class_declaration", "name"),
        ("interface_declaration", "name"),
        ("type_alias_declaration", "name"),
        ("enum_declaration", "name"),
        ("import_statement", ""),
    ],
    labels: &[("function_expression", "name")],
    readers: &["member_expression", "subscript_expression"],
    scopes: &[
        "arrow_function",
        "function_declaration",
        "function_expression",
        "generator_function",
        "generator_function_declaration",
        "class_body",
        "catch_clause",
        "for_statement",
        "for_in_statement",
    ],
};

impl Notation for JavaScript {
    fn tags(&self) -> &'static [&'static str] {
        &["js", "javascript", "jsx", "mjs", "cjs", "node", "ts", "typescript", "tsx", "mts", "cts"]
    }

    fn signs(&self) -> &'static Regex {
        pattern!(
            r#"(?m)\brequire\(['"]|console\.\w+\(|^import .* from ['"]|^\s*(?:const|var) [\w{\[].* = |\bfunction\b.*\{"#
        )
    }

    fn prompt(&self) -> Option<&'static Regex> {
        Some(pattern!(r"^>(?: |$)"))
    }

    fn is_session(&self, text: &str) -> bool {
        text.contains("> ") && pattern!(r"(?m)^> +(?:(?:const|let|var|new|await) |[\w$.]+ ?[(=])").is_match(text)
    }

    fn is_one_session(&self) -> bool {
        false
    }

    fn pieces(&self, code: &str) -> Vec<Piece> {
        let margin = Margin {
            tokens: pattern!(r#"`|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|//.*|/\*|\*/|[(\[{}\])]"#),
            continuation: pattern!(r"^\s*(?:\??\.[\w$]|[?:+] |&&|\|\||(?:else|catch|finally)\b)"),
            comment: "//",
            parse,
            describe,
        };
        margin.layout(code).pieces(code)
    }

    fn runs_alone(&self, code: &str) -> bool {
        (code.contains("=>") || code.contains("function")) && program::needs_whole_file(code)
    }

    fn lines_in_trace(&self, text: &str, is_foreign: &dyn Fn(&str) -> bool) -> Vec<String> {
        let shown = pattern!(r"(?m)^(\S+\.[cm]?[jt]sx?):\d+\r?\n(.+)\n\s*\^").captures_iter(text);
        shown.filter(|found| !is_foreign(&found[1])).map(|found| found[2].trim().into()).collect()
    }

    fn literal(&self, text: &str) -> String {
        serde_json::Value::from(text).to_string()
    }

    fn command(&self, words: &[String]) -> Option<Tool> {
        let second = words.get(1).map_or("", String::as_str);
        Some(match (program_name(words)?, second) {
            ("node" | "nodejs" | "ts-node" | "tsx", _) => interpreter(words),
            ("npx" | "pnpx", _) => Tool::launching(words, 1),
            ("npm" | "yarn" | "pnpm", "exec" | "dlx") => Tool::launching(words, 2),
            ("npm" | "yarn" | "pnpm", "run" | "run-script" | "test" | "t" | "start" | "build") => Tool::RunsProject,
            ("yarn" | "pnpm", "" | "install" | "i" | "add" | "init" | "list" | "ls" | "why" | "-v" | "--version")
            | ("npm" | "nvm" | "corepack", _) => Tool::Prepares,
            ("yarn" | "pnpm", _) => Tool::launching(words, 1),
            ("jest" | "vitest" | "mocha", _) => Tool::RunsProject,
            _ => return None,
        })
    }

    fn example(&self, files: &dyn Files, name: &str, input: &str) -> Option<String> {
        let mut paths = ["js", "mjs", "cjs"].iter().map(|suffix| format!("examples/{name}.{suffix}"));
        paths.find(|path| files.has(path)).map(|path| format!("node {} {}", quote(&path), quote(input)))
    }
}

fn interpreter(words: &[String]) -> Tool {
    let mut rest = words.iter().map(String::as_str).skip(1);
    while let Some(word) = rest.next() {
        match word {
            "-v" | "--version" => return Tool::Prepares,
            "--test" => return Tool::RunsProject,
            "-e" | "-p" | "-pe" | "--eval" | "--print" => {
                return rest.next().map_or(Tool::Other, |code| Tool::Inline(code.into()));
            }
            "-r" | "--require" | "--import" | "--loader" => drop(rest.next()),
            _ if word == "-" || word.starts_with('<') => break,
            _ if !word.starts_with('-') => return Tool::Script(word.into()),
            _ => {}
        }
    }
    Tool::Other
}

fn parse(source: &str) -> Option<Tree> {
    let may_have_types =
        source.contains([':', '<', '!']) || pattern!(r"\b(?:as|type|enum|interface)\b").is_match(source);
    let grammars = [(JAVASCRIPT, true), (TYPESCRIPT, may_have_types), (TSX, source.contains("</"))];
    let mut trees =
        grammars.into_iter().filter(|(_, is_possible)| *is_possible).filter_map(|(grammar, _)| grammar.parse(source));
    trees.find(|tree| !tree.root_node().has_error())
}

/// The code with its last statement, if that is an expression, put in place of the `{}` of a template.
pub fn with_last_expression(code: &str, template: &str) -> Option<String> {
    let tree = parse(code)?;
    let last = children(tree.root_node()).pop().filter(|last| last.kind() == "expression_statement")?;
    let expression = last.named_child(0).filter(|inner| inner.kind() != "sequence_expression")?;
    let mut code = code.to_owned();
    code.replace_range(expression.byte_range(), &template.replace("{}", text(expression, &code)));
    Some(code)
}

fn describe(statement: Node, source: &str) -> Piece {
    let inner = statement.child_by_field_name("declaration").unwrap_or(statement);
    let expression = inner.named_child(0).filter(|_| inner.kind() == "expression_statement");
    let code = text(statement, source);
    let loads = pattern!(
        r#"^(?:import\b[^'"(]*|(?:(?:const|let|var) )?[^=(]+= *(?:require|await import)\(|require\()['"]([^'"]+)['"]\)?[\w.]*;?$"#
    );
    let loaded = (code.contains("import") || code.contains("require")).then(|| loads.captures(code)).flatten();
    let kind = match (inner.kind(), expression) {
        _ if loaded.is_some() => PieceKind::Import,
        ("import_statement", _) => PieceKind::Import,
        ("lexical_declaration" | "variable_declaration", _) => PieceKind::Assignment,
        (kind, _) if kind.ends_with("_declaration") => PieceKind::Definition,
        // `TypeError: x` has the form of a label.
        ("labeled_statement", _) if !pattern!(r"^(?:for|while|do)\b").is_match(field(inner, "body", source)) => {
            return Piece { kind: PieceKind::Broken, ..Piece::default() };
        }
        (_, Some(expression)) if expression.kind().ends_with("assignment_expression") => PieceKind::Assignment,
        (_, Some(_))
            if pattern!(r"^(?:await )?(?:(?:console\.)?assert\b|expect\(|(?:deepS|s)trictEqual\()").is_match(code) =>
        {
            PieceKind::Assertion
        }
        (_, Some(expression)) => kind_of_expression(expression),
        // A printed object has the form of a block.
        ("statement_block", _) if !code.contains(['(', '=']) => PieceKind::Value,
        _ => PieceKind::Other,
    };
    let mut piece = SCOPING.piece(kind, statement, source);
    if kind == PieceKind::Import {
        let path = loaded.map_or_else(
            || field(statement, "source", source).trim_matches(['"', '\'']).into(),
            |found| found[1].to_owned(),
        );
        piece.uses = [path].into();
        for renamed in pattern!(r"([\w$]+) as ").captures_iter(code) {
            piece.binds.remove(&renamed[1]);
        }
    }
    piece
}
