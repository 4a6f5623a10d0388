//! What can be told about code from its text, in any of the languages and however broken it is.

use std::collections::HashSet;

use super::text::identifiers;

pub fn language_of_tag(tag: &str) -> Option<&'static str> {
    match tag {
        "python" | "py" | "python3" | "py3" | "pycon" | "ipython" | "python-repl" => Some("python"),
        "js" | "javascript" | "jsx" | "mjs" | "cjs" | "node" | "ts" | "typescript" | "tsx" => Some("javascript"),
        "rust" | "rs" => Some("rust"),
        "go" | "golang" => Some("go"),
        _ => None,
    }
}

/// The language whose own syntax shows most often, if any does.
pub fn language_of_text(text: &str) -> Option<&'static str> {
    let signs = [
        (
            "python",
            pattern!(
                r"(?m)^\s*(?:from [\w.]+ import |import [\w., ]+$|(?:async )?def \w+\(|class \w+.*:$|print\(|with .*:$)"
            ),
        ),
        (
            "javascript",
            pattern!(
                r#"(?m)\brequire\(['"]|console\.\w+\(|^import .* from ['"]|^\s*(?:const|var) [\w{\[].* = |\bfunction\b.*\{"#
            ),
        ),
        (
            "rust",
            pattern!(
                r"(?m)^\s*(?:use \w+::|(?:pub )?fn \w+|let mut |#\[\w+|extern crate)|\w!\(|\.unwrap\(\)|^\s*let .*\w::\w"
            ),
        ),
        ("go", pattern!(r"(?m)^package \w+$|^func |\w := |\bfmt\.\w+\(|err != nil")),
    ];
    let counts = signs.into_iter().map(|(language, sign)| (sign.find_iter(text).count(), language));
    counts.filter(|&(count, _)| count > 0).max().map(|(_, language)| language)
}

/// Whether most of its lines are statements.
pub fn looks_like_code(text: &str) -> bool {
    let statement = pattern!(
        r"^(?:await |new |assert )?[\w$.:!\x22']+(?:::<.*>)?\(.*(?:[(){\[,;]|\.\w+|\]|(?:#|//|==).*)$|^\(?[\w$.\[\]'\x22, ]+(?:: \S+)? [-+:]?= \S",
        r"|^(?:'.*'|-?[\d.]+|\[.*\]|True|False)$|^\w+=\w+[.(]|^(?:import|from|def|class|for|if|with|try|let|const|var|fn|func|use|package|async|assert|type)\b.*[^.]$|^[@})\]]"
    );
    let text = if text.contains("/*") { pattern!(r"(?ms)^/\*.*?\*/").replace_all(text, "") } else { text.into() };
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with([' ', '\t', '#', '/']));
    let (statements, all) =
        lines.fold((0, 0), |(yes, all), line| (yes + usize::from(statement.is_match(line.trim_end())), all + 1));
    statements * 2 > all && (text.contains('(') || text.lines().any(is_import))
}

pub fn is_import(line: &str) -> bool {
    pattern!(r"^\s*(?:import [^(]|from \S+ import |use \w.*;|extern crate |(?:const|let|var) .*= *require\([^)]*\)[\w.;]*\s*$)")
        .is_match(line)
}

/// Whether a statement has a value or prints one.
pub fn is_expression(statement: &str) -> bool {
    !pattern!(r"^\s*(?:(?:import|from|def|class|const|let|var|use|assert\w*|func|fn)\b|[\w.\[\]'\x22, ]+ :?= )")
        .is_match(statement)
}

/// A piece from the middle of a function or a class, which cannot be what the reporter ran.
pub fn is_excerpt(code: &str) -> bool {
    let is_method = code.contains("self") || code.contains("cls");
    let is_method = is_method
        && pattern!(r"^(?:@.*\n)*(?:async )?def \w+\((?:self|cls)\b|^(?:pub )?fn \w+[^\n]*\(&(?:mut )?self")
            .is_match(code);
    let uses_self = code.contains("self.")
        && pattern!(r"\bself\.").is_match(code)
        && !pattern!(r"\b(?:class|impl|def test)").is_match(code);
    pattern!(r"^(?:elif|else|except|case|return|\})(?:\b| )").is_match(code)
        || uses_self
        || (is_method && !code.contains("def test"))
}

/// The names that code binds, imports aside.
pub fn defined_names(code: &str) -> HashSet<&str> {
    let binding = pattern!(
        r"(?m)\b(?:def|class|function|fn|func|struct|enum|type|trait|interface) (\w+)",
        r"|^\s*(?:(?:const|let|var|mut) )*([\w$]+(?:, *\w+)*)(?:: [^=\n]+)? *:?= *[^=\s]"
    );
    let lines = code.lines().filter(|line| !is_import(line));
    let bound = lines.flat_map(|line| binding.captures_iter(line)).filter_map(|found| found.get(1).or(found.get(2)));
    bound.flat_map(|names| identifiers(names.as_str())).collect()
}

/// The names that code uses and neither binds nor imports.
pub fn free_names(code: &str) -> HashSet<&str> {
    let mut bound = defined_names(code);
    bound.extend(code.lines().filter(|line| is_import(line)).flat_map(identifiers));
    let tokens = pattern!(r#""[^"\n]*"|'[^'\n]*'|(?:# |//).*|\.\w+|[A-Za-z_$][\w$]*"#).find_iter(code);
    let is_free = |token: &&str| !token.starts_with(['"', '\'', '#', '/', '.']) && !bound.contains(token);
    tokens.map(|token| token.as_str()).filter(is_free).collect()
}

pub fn has_assertion(code: &str) -> bool {
    pattern!(r"(?m)^\s*(?:assert\b|(?:self\.)?assert\w+!?\(|expect\(.*\)\.|(?:deep)?[sS]trictEqual\(|require\.\w+\(t|t\.(?:Error|Fatal|is|equal))")
        .is_match(code)
}

pub fn prints(code: &str) -> bool {
    pattern!(r"(?i)print\w*!?\(|console\.|\bdbg!|stdout|\blog\w*\.").is_match(code)
}

/// A word processor's quotes, where they stand in for a string's own. Within a string they are data.
pub fn with_straight_quotes(code: &str) -> String {
    if code.is_ascii() {
        return code.into();
    }
    let quoted = pattern!(r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`|([“”][^“”\n]*[“”]|[‘’][^‘’\n]*[‘’])"#);
    let straightened = |found: &regex::Captures| match found.get(1) {
        Some(curly) => curly.as_str().replace(['“', '”'], "\"").replace(['‘', '’'], "'"),
        None => found[0].to_owned(),
    };
    quoted.replace_all(code, straightened).into_owned()
}

/// A top-level statement of Python or JavaScript, or a line of another language, with the comments on it.
#[derive(Debug, Default)]
pub struct Statement {
    pub code: String,
    /// The comment at the end of its last line and those directly below it.
    pub comment: String,
}

pub fn statements(code: &str, language: &str) -> Vec<Statement> {
    let token = match language {
        "python" => pattern!(r#""""|'''|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|#.*|[(\[{}\])]"#),
        _ => pattern!(r#"`|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|//.*|/\*.*\*/|[(\[{}\])]"#),
    };
    let by_line = !matches!(language, "python" | "javascript");
    let mut all: Vec<Statement> = Vec::new();
    let (mut depth, mut long_string, mut comment_is_below) = (0_usize, None, false);
    let mut lines = code.lines().peekable();
    while let Some(line) = lines.next() {
        let opens_comment = language != "python" && long_string.is_none() && line.trim() == "/*";
        if let Some(last) = all.last_mut().filter(|_| opens_comment) {
            last.code.extend([line, "\n"]);
            for inner in lines.by_ref() {
                last.code.extend([inner, "\n"]);
                let words = inner.trim().trim_end_matches("*/").trim_start_matches("* ").trim_end();
                if comment_is_below && !words.is_empty() {
                    last.comment.extend([if last.comment.is_empty() { "" } else { "\n" }, words]);
                }
                if inner.contains("*/") {
                    break;
                }
            }
            continue;
        }
        let is_open = depth > 0 || long_string.is_some();
        let mut comment = "";
        for token in token.find_iter(line).map(|token| token.as_str()) {
            match token {
                _ if long_string.is_some() => long_string = long_string.filter(|&open| open != token),
                "\"\"\"" | "'''" | "`" => long_string = Some(token),
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth = depth.saturating_sub(1),
                _ if token.starts_with(['#', '/']) => comment = token,
                _ => {}
            }
        }
        let is_bare = line.trim() == comment.trim();
        let continues = is_open || pattern!(r"^(?:\s|[.?:]|(?:else|elif|except|finally|catch)\b)").is_match(line);
        let is_decorated = all.last().is_some_and(|last| last.code.lines().last().is_some_and(|l| l.starts_with('@')));
        if all.is_empty() || (!is_bare && (by_line || !(continues || is_decorated))) {
            all.push(Statement::default());
        }
        let Some(last) = all.last_mut() else { continue };
        last.code.extend([line, "\n"]);
        let words = comment.trim_start_matches(['#', '/', '*']).trim_end_matches("*/").trim();
        // A comment between two statements speaks of the one below, unless it has the form of a result.
        let heads_next = is_bare
            && lines.peek().is_some_and(|next| pattern!(r"^\s*[\w$]").is_match(next))
            && !pattern!(r"(?i)^(?:[-=]?>|output|prints|result|got|actual|expected|[\d'\x22\[{])").is_match(words);
        if !is_bare && (!comment.is_empty() || !pattern!(r"^\s*[})\];]+\s*$").is_match(line)) {
            last.comment = words.into();
        } else if is_bare && comment_is_below && !words.is_empty() && !heads_next {
            last.comment.extend([if last.comment.is_empty() { "" } else { "\n" }, words]);
        }
        comment_is_below = !line.trim().is_empty() && (comment_is_below || !is_bare);
    }
    all
}
