//! Tells code from transcripts, output, data, diffs and quoted source.

use std::cell::LazyCell;

use super::checkout::Checkout;
use super::document::{Block, Document};
use super::labels::{self, Role};
use super::transcript::{self, Exchange};
use super::{code, errors, rows, shell};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    /// Statements, and the output that was pasted below them.
    Script {
        language: &'static str,
        code: String,
        output: String,
    },
    Session {
        language: &'static str,
        exchanges: Vec<Exchange>,
    },
    Shell(Vec<Exchange>),
    /// Output, a trace or data.
    Text,
    /// A diff, or a quotation from the project's source.
    Quotation,
}

#[derive(Debug)]
pub struct Classified<'a> {
    pub block: &'a Block,
    pub role: Role,
    pub content: Content,
}

pub fn classify<'a>(document: &'a Document, checkout: &Checkout) -> Vec<Classified<'a>> {
    let mut searches = 0;
    let classified = |block| {
        let rows = rows::in_block(block).filter(|_| searches < rows::MAX_SEARCHES).inspect(|_| searches += 1);
        if let Some((language, code)) = rows.and_then(|rows| rows.test(document, checkout)) {
            let content = Content::Script { language, code, output: String::new() };
            return Classified { block, role: Role::Actual, content };
        }
        let role = labels::of_block(block);
        Classified { block, role, content: content_of(block, role, checkout) }
    };
    document.blocks.iter().map(classified).collect()
}

fn content_of(block: &Block, role: Role, checkout: &Checkout) -> Content {
    let (text, tag) = (block.text.as_str(), block.tag.as_str());
    let session = |language| {
        let mut exchanges = transcript::parse(text, language);
        exchanges.iter_mut().for_each(|exchange| exchange.input = code::with_straight_quotes(&exchange.input));
        Content::Session { language, exchanges }
    };
    // A docstring's examples are part of the code around them.
    if transcript::is_python(text)
        && !(text.contains("def ") && pattern!(r#"(?s)\bdef \w[^>]*"{3}.*>>>"#).is_match(text))
    {
        return session("python");
    }
    let may_be_node = !checkout.is_known() || checkout.languages().any(|language| language == "javascript");
    if may_be_node && transcript::is_node(text) && !errors::starts_trace(text) {
        return session("javascript");
    }
    let commands = shell::parse(&code::with_straight_quotes(text), tag, checkout);
    if !commands.is_empty() {
        return Content::Shell(commands);
    }
    if matches!(tag, "diff" | "patch")
        || text.lines().any(|line| line.starts_with("@@ -") || line.starts_with("diff --git "))
    {
        return Content::Quotation;
    }
    let (source, output) = split_off_output(text);
    let Some(language) = language_of(source, tag, checkout) else { return Content::Text };
    let imports_project = source.lines().any(|line| code::is_import(line) && checkout.is_named_in(line));
    // The project's own source does not call it by its name, whatever the words above the block say.
    let is_called_source = role == Role::Source && !checkout.is_called_in(source);
    if !imports_project && (is_called_source || code::is_excerpt(source) || checkout.holds(source)) {
        return Content::Quotation;
    }
    Content::Script { language, code: code::with_straight_quotes(source), output: output.into() }
}

fn split_off_output(text: &str) -> (&str, &str) {
    let label = pattern!(r"(?mi)^(?:output|result|prints|out):?[ \t]*\n").find(text).map(|at| (at.start(), at.end()));
    let trace = errors::trace_start(text).map(|at| (at, at));
    trace.into_iter().chain(label).min().map_or((text, ""), |(end, start)| (text[..end].trim_end(), &text[start..]))
}

fn language_of(source: &str, tag: &str, checkout: &Checkout) -> Option<&'static str> {
    let is_neutral =
        matches!(tag, "" | "text" | "txt" | "plain" | "plaintext" | "console" | "sh" | "bash" | "shell" | "code");
    let (tagged, shown) = (code::language_of_tag(tag), LazyCell::new(|| code::language_of_text(source)));
    if source.is_empty() || (tagged.is_none() && !is_neutral) {
        return None;
    }
    let unquoted = pattern!(r#"(?s)"{3}.*?"{3}|'{3}.*?'{3}|`[^`]*`"#).replace_all(source, "''");
    let is_code =
        code::looks_like_code(&unquoted) || (shown.is_some() && (tagged.is_some() || source.lines().count() > 2));
    if !is_code {
        return None;
    }
    let own = || checkout.languages().filter_map(code::language_of_tag);
    let is_own = |language: &&str| !checkout.is_known() || own().any(|own| own == *language);
    // Code in a language that the project is not written in is its input or its output.
    match tagged.or_else(|| *shown) {
        Some(_) => tagged.filter(is_own).or_else(|| shown.filter(is_own)),
        None => {
            own().next().or(Some(if source.contains("//") || source.ends_with(';') { "javascript" } else { "python" }))
        }
    }
}
