//! Small tools for prose and code.

use pulldown_cmark::{Event, Parser};

/// A line of Markdown as it is read: no bullet, emphasis or link target. Code keeps its backticks.
pub fn plain(line: &str) -> String {
    let is_marked_up = line.contains(['*', '_', '`', '[', '<', '&', '\\', '\0']);
    if !is_marked_up && line.starts_with(|first: char| first.is_alphabetic() || first == '|') {
        return line.trim().into();
    }
    let mut text = String::new();
    for event in Parser::new(line.trim()) {
        match event {
            Event::Text(part) => text.push_str(&part),
            Event::Code(code) => text.extend(["`", &code, "`"]),
            Event::Html(html) | Event::InlineHtml(html) => {
                let layout = pattern!(r"(?i)</?(?:details|summary|b|i|p|br|em|strong|sub|sup|div|img|a|h\d)\b[^>]*>");
                text.push_str(&layout.replace_all(&html, "").replace("<code>", "`").replace("</code>", "`"));
            }
            _ => {}
        }
    }
    text.trim().to_owned()
}

/// Splits after a full stop, but never inside backticks.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let marks = pattern!(r"`[^`\n]*`|\b(?:e\.g|i\.e|vs)\. |[.!?](?: |$)|\n").find_iter(text);
    let mut start = 0;
    marks
        .filter(|mark| mark.as_str().starts_with(['.', '!', '?', '\n']))
        .map(|mark| mark.end())
        .chain([text.len()])
        .map(move |end| text[std::mem::replace(&mut start, end)..end].trim())
        .filter(|sentence| !sentence.is_empty())
}

/// Without blank lines at either end, and without the indentation that all lines share.
pub fn dedent(lines: &[&str]) -> String {
    let filled = |line: &&str| !line.trim().is_empty();
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = lines.iter().copied().filter(filled).map(indent).min().unwrap_or(0);
    let kept = lines.iter().skip_while(|line| !filled(line)).map(|line| line.get(shared..).unwrap_or_default());
    kept.collect::<Vec<_>>().join("\n").trim_end().to_owned()
}

pub fn identifiers(code: &str) -> impl Iterator<Item = &str> {
    pattern!(r"[A-Za-z_$][\w$]*").find_iter(code).map(|name| name.as_str())
}

/// Whether two names are one package's, as `My-Lib` and `my_lib` are.
pub fn is_same_name(one: &str, other: &str) -> bool {
    let plain = |byte: u8| if matches!(byte, b'-' | b'.') { b'_' } else { byte.to_ascii_lowercase() };
    one.len() == other.len() && one.bytes().map(plain).eq(other.bytes().map(plain))
}

/// In lower case, with `§` for each span of code, quoted text or value, and with the marks that part clauses.
pub fn words(text: &str) -> Vec<String> {
    let text = text[text.floor_char_boundary(text.len().saturating_sub(400))..].to_lowercase().replace('’', "'");
    let text = text.replace("can't", "can not").replace("n't", " n't").replace("'d ", " would ");
    let token = pattern!(r#"`+[^`]*`+|"[^"]*"|\B'[^']*'\B|[-=]>|[,;]|[^\s,;`"]+"#);
    let word = |token: &str| {
        let bare = token.trim_matches(['*', '_', '#', ':', '.', '?', '!', '(', ')', '-', '|', '>', '：']);
        let is_word = bare.chars().all(|c| c.is_alphabetic() || c == '\'') && !bare.starts_with('\'');
        let is_name = bare.split('-').all(|part| part.len() > 1 && part.chars().all(char::is_alphabetic));
        match token {
            "," | ";" | "->" | "=>" => Some(token.to_owned()),
            _ if bare.is_empty() => None,
            _ if is_word || is_name => Some(bare.replace("work-around", "workaround")),
            _ => Some("§".to_owned()),
        }
    };
    token.find_iter(&text).filter_map(|token| word(token.as_str())).collect()
}

/// A word processor's quotes and spaces, where they stand in for code's own. Within a string they are data.
pub fn as_typed(code: &str) -> String {
    if code.is_ascii() {
        return code.into();
    }
    let part = pattern!(
        r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`|([“”][^“”\n]*[“”]|[‘’][^‘’\n]*[‘’]|[\u{a0}\u{202f}\u{200b}])"#
    );
    let typed = |found: &regex::Captures| match found.get(1) {
        Some(odd) => plain_spaces(odd.as_str()).replace(['“', '”'], "\"").replace(['‘', '’'], "'"),
        None => found[0].to_owned(),
    };
    part.replace_all(code, typed).into_owned()
}

pub fn plain_spaces(text: &str) -> String {
    text.replace(['\u{a0}', '\u{202f}'], " ").replace('\u{200b}', "")
}
