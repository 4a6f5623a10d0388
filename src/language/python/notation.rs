//! How Python is written in a report.

use regex::Regex;
use tree_sitter::{Node, Tree};

use super::syntax::{self, children, field, text};
use super::{Python, complete};
use crate::config::quote;
use crate::language::notation::{Margin, Scoping, kind_of_expression, program_name};
use crate::language::{Files, Notation, Piece, PieceKind, Tool};

const SCOPING: Scoping = Scoping {
    names: &["identifier"],
    binders: &[
        ("assignment", "left"),
        ("augmented_assignment", "left"),
        ("named_expression", "name"),
        ("for_statement", "left"),
        ("for_in_clause", "left"),
        ("as_pattern", "alias"),
        ("except_clause", "alias"),
        ("function_definition", "name"),
        ("function_definition", "parameters"),
        ("lambda", "parameters"),
        ("class_definition", "name"),
        ("import_statement", "name"),
        ("import_from_statement", "name"),
    ],
    labels: &[
        ("keyword_argument", "name"),
        ("attribute", "attribute"),
        ("aliased_import", "name"),
        ("import_from_statement", "module_name"),
    ],
    readers: &["attribute", "subscript"],
    scopes: &[
        "function_definition",
        "class_definition",
        "lambda",
        "list_comprehension",
        "set_comprehension",
        "dictionary_comprehension",
        "generator_expression",
    ],
};

impl Notation for Python {
    fn tags(&self) -> &'static [&'static str] {
        &["py", "python", "python3", "py3", "python2", "pycon", "ipython", "ipython3", "python-repl"]
    }

    fn signs(&self) -> &'static Regex {
        pattern!(
            r"(?m)^\s*(?:from [\w.]+ import |import [\w., ]+$|(?:async )?def \w+\(|class \w+.*:$|print\(|with .*:$)"
        )
    }

    fn prompt(&self) -> Option<&'static Regex> {
        Some(pattern!(r"^\s*(?:>>> ?|>> |In ?\[[\d ]*\]: ?)"))
    }

    fn is_session(&self, text: &str) -> bool {
        (text.contains(">>") || text.contains("]:"))
            && pattern!(r"(?m)^\s*(?:>>> ?\w|>>> +\S|>> (?:import |from |[\w.]+\()|In ?\[[\d ]*\]:)").is_match(text)
    }

    fn is_one_session(&self) -> bool {
        true
    }

    fn pieces(&self, code: &str) -> Vec<Piece> {
        let margin = Margin {
            tokens: pattern!(r#""""|'''|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|#.*|[(\[{}\])]"#),
            continuation: pattern!(r"^\s*(?:else|elif|except|finally)\b"),
            comment: "#",
            parse,
            describe,
        };
        if !code.contains(['%', '!']) || parse(code).is_some() {
            return margin.layout(code).pieces(code);
        }
        let untimed = pattern!(r"(?m)^([ \t]*)%time(?:it)? +([^-\s])").replace_all(code, "$1$2");
        margin.layout(&pattern!(r"(?m)^([ \t]*)(?:%%?|!)[a-z].*").replace_all(&untimed, "${1}pass")).pieces(code)
    }

    fn runs_alone(&self, code: &str) -> bool {
        (code.contains("def ") || code.contains("class ")) && complete::needs_whole_file(code)
    }

    fn lines_in_trace(&self, text: &str, is_foreign: &dyn Fn(&str) -> bool) -> Vec<String> {
        let frame = pattern!(
            r#"^\s*File "(?<path>[^"]+)", line \d+|^(?:File )?(?<notebook>\S+\.pyx?|<ipython-input-[\w-]+>)(?::\d+,?)? in "#,
            r"|^(?:Cell|Input) In ?\[\d+\]"
        );
        let (mut found, mut is_own, mut comes_next) = (Vec::new(), false, false);
        for line in text.lines() {
            if let Some(frame) = frame.captures(line) {
                let path = frame.name("path").or(frame.name("notebook"));
                is_own = path.is_none_or(|path| !is_foreign(path.as_str()));
                comes_next = frame.name("path").is_some();
                continue;
            }
            let pointed = pattern!(r"^-*> *\d+ (.*)").captures(line).and_then(|found| found.get(1));
            let below = (std::mem::take(&mut comes_next) && line.starts_with([' ', '\t'])).then_some(line);
            found.extend(pointed.map(|code| code.as_str()).or(below).filter(|_| is_own).map(|code| code.trim().into()));
        }
        found
    }

    fn code_in_listing(&self, text: &str) -> Option<String> {
        let listing =
            pattern!(r"(?m)^    (?:@.*\n    )*(?:async )?def test.*\n(?:(?:[ >]   .*)?\n)*E ").find(text)?.as_str();
        Some(
            listing
                .lines()
                .filter(|line| !line.starts_with('E'))
                .map(|line| line.get(4..).unwrap_or_default())
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }

    fn search_path(&self) -> Option<&'static str> {
        Some("PYTHONPATH")
    }

    fn literal(&self, text: &str) -> String {
        serde_json::Value::from(text).to_string()
    }

    fn command(&self, words: &[String]) -> Option<Tool> {
        let second = words.get(1).map_or("", String::as_str);
        Some(match program_name(words)? {
            name if pattern!(r"^(?:i?python|pypy|py)[\d.]*$").is_match(name) => interpreter(words),
            "uv" | "poetry" | "pipenv" | "pdm" | "hatch" | "pipx" if second == "run" => Tool::launching(words, 2),
            "uvx" => Tool::launching(words, 1),
            "uv" | "poetry" | "pipenv" | "pdm" | "hatch" | "pipx" | "conda" | "mamba" | "virtualenv" | "pyenv" => {
                Tool::Prepares
            }
            name if pattern!(r"^pip[\d.]*$").is_match(name) => Tool::Prepares,
            "pytest" | "py.test" | "unittest" | "tox" | "nox" if ["--version", "-V"].contains(&second) => {
                Tool::Prepares
            }
            "pytest" | "py.test" | "unittest" | "tox" | "nox" => Tool::RunsProject,
            _ => return None,
        })
    }

    fn example(&self, files: &dyn Files, name: &str, input: &str) -> Option<String> {
        let path = format!("examples/{name}.py");
        files.has(&path).then(|| format!("python3 {} {}", quote(&path), quote(input)))
    }
}

fn interpreter(words: &[String]) -> Tool {
    let mut rest = words.iter().map(String::as_str).enumerate().skip(1);
    while let Some((at, word)) = rest.next() {
        let next = words.get(at + 1).map(String::as_str);
        match (word, next) {
            ("--version" | "-V" | "-VV", _) | ("-m", Some("pip" | "venv" | "virtualenv" | "ensurepip")) => {
                return Tool::Prepares;
            }
            ("setup.py", Some("install" | "develop" | "build" | "build_ext")) => return Tool::Prepares,
            ("-W" | "-X", _) => drop(rest.next()),
            (_, Some(_)) if pattern!(r"^-[bBEiIOqsSu]*m$").is_match(word) => return Tool::Launches(at + 1),
            (_, Some(code)) if pattern!(r"^-[bBEiIOqsSu]*c$").is_match(word) => return Tool::Inline(code.into()),
            ("-", _) => break,
            _ if word.starts_with('<') => break,
            _ if !word.starts_with('-') => return Tool::Script(word.into()),
            _ => {}
        }
    }
    Tool::Other
}

/// The grammar lets an expression go on past the end of its line, and a block be empty, where Python does not.
fn parse(source: &str) -> Option<Tree> {
    let tree = syntax::parse(source).filter(|tree| !tree.root_node().has_error())?;
    let is_cut_short = |statement: Node| {
        let mut lines = text(statement, source).lines();
        let first = lines.next().unwrap_or_default().trim_end();
        let dangles = first.ends_with([':', '=', '+', '-', '*', '/', ',', '.'])
            && !first.contains(['(', '[', '{', '"', '\'', '#']);
        let is_empty = |body: Node| body.kind() == "block" && children(body).is_empty();
        (statement.kind() == "expression_statement" && dangles && lines.next().is_some())
            || children(statement).into_iter().any(is_empty)
    };
    let is_sound = !children(tree.root_node()).into_iter().any(is_cut_short);
    is_sound.then_some(tree)
}

fn describe(statement: Node, source: &str) -> Piece {
    if syntax::is_import(statement) {
        return import(statement, source);
    }
    let inner = statement.named_child(0).filter(|_| statement.named_child_count() == 1).unwrap_or(statement);
    let kind = match (statement.kind(), inner.kind()) {
        ("function_definition" | "class_definition" | "decorated_definition", _) => PieceKind::Definition,
        ("assert_statement", _) => PieceKind::Assertion,
        ("print_statement", _) => PieceKind::Expression,
        // `KeyError: 'a'` has the form of an annotation.
        ("expression_statement", "assignment") if inner.child_by_field_name("right").is_none() => {
            return Piece { kind: PieceKind::Broken, ..Piece::default() };
        }
        ("expression_statement", "assignment" | "augmented_assignment") => PieceKind::Assignment,
        ("expression_statement", "call")
            if pattern!(r"(?:^|\.)assert\w*$").is_match(field(inner, "function", source)) =>
        {
            PieceKind::Assertion
        }
        ("expression_statement", _) => kind_of_expression(inner),
        _ => PieceKind::Other,
    };
    let mut piece = SCOPING.piece(kind, statement, source);
    if let Some(variables) = statement.child_by_field_name("left") {
        let own = SCOPING.piece(kind, variables, source).uses;
        piece.uses.retain(|name| !own.contains(name));
    }
    piece
}

fn import(statement: Node, source: &str) -> Piece {
    let imported = syntax::imported(statement, source);
    let star = text(statement, source).ends_with('*').then_some("*");
    let from = statement.child_by_field_name("module_name").map(|module| text(module, source));
    let modules = imported.iter().filter_map(|(_, line)| line.split(' ').nth(1)).chain(from);
    let uses = modules.flat_map(|module| [module, module.split('.').next().unwrap_or(module)]);
    Piece {
        kind: PieceKind::Import,
        binds: imported.iter().map(|(name, _)| *name).chain(star).map(Into::into).collect(),
        uses: uses.filter(|name| !name.is_empty()).map(Into::into).collect(),
        ..Piece::default()
    }
}
