//! Splits a report into prose and blocks.
//!
//! Blocks are found line by line, because reporters break the rules that a Markdown parser keeps: fences are left
//! open, closed on a line of code, glued to HTML or left out.

use std::borrow::Cow;
use std::cell::Cell;

use serde::{Deserialize, Serialize};

use super::IssueText;
use super::reading::Spot;
use super::text::{dedent, plain, plain_spaces};

/// Real reports have a dozen at most. The limit bounds the work of relating blocks to each other.
const MAX_BLOCKS: usize = 100;
/// Only the start of the paragraph after a block speaks of that block.
const MAX_TRAIL_CHARS: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Post {
    Body,
    /// From 1.
    Reply(usize),
    Maintainer,
}

#[derive(Debug, Clone)]
pub struct Line {
    pub source: Post,
    pub number: usize,
    /// Without Markdown.
    pub text: String,
    /// As it was written: Markdown would take the stars out of `a*b*c`.
    pub raw: String,
    /// The heading above it, or its own text if it is one.
    pub heading: String,
    pub is_heading: bool,
    /// How many blocks come before it.
    pub blocks_before: usize,
}

#[derive(Debug, Clone)]
pub struct Block {
    pub source: Post,
    pub first_line: usize,
    pub last_line: usize,
    /// In lower case; empty for none.
    pub tag: String,
    /// At the left margin.
    pub text: String,
    /// With the indentation that it has inside its fence, which a file must keep.
    pub raw: String,
    pub heading: String,
    /// The line of prose that introduces it.
    pub lead: String,
    /// The line of prose after it, unless that introduces the next block.
    pub trail: String,
}

#[derive(Debug, Default)]
pub struct Document {
    pub title: String,
    pub lines: Vec<Line>,
    pub blocks: Vec<Block>,
    pub has_image: bool,
    pub has_attachment: bool,
    /// Whether code of the reporter's was passed over at a limit.
    pub is_cut: Cell<bool>,
}

impl Post {
    /// Words to follow a line number.
    pub fn suffix(self) -> String {
        match self {
            Self::Body => String::new(),
            Self::Reply(number) => format!(" of reply {number}"),
            Self::Maintainer => " of the maintainer's comment".into(),
        }
    }
}

impl Block {
    pub fn spot(&self) -> Spot {
        Spot::at(self.source, self.first_line)
    }

    pub fn place(&self) -> String {
        match self.first_line == self.last_line {
            true => format!("line {}{}", self.first_line, self.source.suffix()),
            false => format!("lines {} to {}{}", self.first_line, self.last_line, self.source.suffix()),
        }
    }
}

impl Document {
    /// The first of the reporter's steps. The bug may be in the rest, so their loss is noted.
    pub fn at_most<T>(&self, most: usize, steps: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut steps = steps.into_iter().fuse();
        let first = steps.by_ref().take(most).collect();
        self.is_cut.update(|is_cut| is_cut || steps.next().is_some());
        first
    }

    /// With the files that it links to.
    pub fn parse(text: &IssueText) -> Self {
        Self::as_written(&text.with_links())
    }

    pub fn as_written(text: &IssueText) -> Self {
        let mut document = Self::default();
        let replies = text.replies.iter().enumerate().map(|(at, reply)| (Post::Reply(at + 1), reply));
        let note = text.maintainer_note.iter().map(|note| (Post::Maintainer, note));
        for (source, text) in [(Post::Body, &text.body)].into_iter().chain(replies).chain(note) {
            let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{feff}', "");
            // Beside ordinary spaces, an odd one in a block may be the very input that the report is about.
            let text = if text.contains(' ') { text } else { plain_spaces(&text) };
            let lines: Vec<&str> = text.lines().collect();
            Scanner { document: &mut document, source, lines, at: 0, heading: String::new() }.scan();
        }
        for after in document.lines.chunk_by(|a, b| a.blocks_before == b.blocks_before) {
            let (line, count) = (&after[0], document.blocks.len());
            let leads_next = after.len() == 1 && line.blocks_before < count && !line.text.ends_with('.');
            let block = line.blocks_before.checked_sub(1).and_then(|at| document.blocks.get_mut(at));
            if let Some(block) = block.filter(|block| block.source == line.source && !line.is_heading && !leads_next) {
                block.trail = line.text.chars().take(MAX_TRAIL_CHARS).collect();
            }
        }
        document
    }
}

struct Scanner<'a> {
    document: &'a mut Document,
    source: Post,
    lines: Vec<&'a str>,
    at: usize,
    heading: String,
}

impl<'a> Scanner<'a> {
    fn scan(mut self) {
        while let Some(&line) = self.lines.get(self.at) {
            // A heading is no paragraph, so an indented line below it does not go on with one.
            let after_gap =
                self.at == 0 || self.lines[self.at - 1].trim().is_empty() || self.lines[self.at - 1].starts_with('#');
            if line.trim().is_empty() || (matches!(self.source, Post::Reply(_)) && line.starts_with("> ")) {
                self.at += 1;
            } else if let Some(start) = comment_start(line) {
                self.comment(start);
            } else if let Some(fence) = opening_fence(line) {
                self.fenced(fence);
            } else if after_gap && is_indented(line) && !is_list_item(line) {
                self.unfenced(|line, _| line.trim().is_empty() || (is_indented(line) && opening_fence(line).is_none()));
            } else if starts_bare_block(line) {
                self.unfenced(continues_bare_block);
            } else if !self.spans() {
                self.prose(line);
                self.at += 1;
                self.bare_output(line);
            }
        }
    }

    /// Lines that are each one span of code, or one span over several lines, stand in for a fence.
    fn spans(&mut self) -> bool {
        let rest = &self.lines[self.at..];
        if !rest[0].trim_start().starts_with('`') {
            return false;
        }
        let whole = |line: &&'a str| Some(pattern!(r"^\s*`+([^`]+)`+\s*$").captures(line)?.get(1)?.as_str());
        let mut body: Vec<&str> = rest.iter().map_while(whole).collect();
        if body.is_empty() && pattern!(r"^`[^`]+$").is_match(rest[0]) {
            let end = rest.iter().take(100).skip(1).position(|line| line.contains('`'));
            let end = end.filter(|end| pattern!(r"^[^`]*`\s*$").is_match(rest[end + 1]));
            body = end.map_or(Vec::new(), |end| rest[..end + 2].iter().map(|line| line.trim_matches('`')).collect());
        }
        self.push_block(self.at, "", &body, None);
        self.at += body.len();
        !body.is_empty()
    }

    /// What follows "Output:" with no fence, up to the next blank line.
    fn bare_output(&mut self, label: &str) {
        let is_label = pattern!(
            r"(?i)^\W*(?:(?:actual|expected|the|this|which|it) )?(?:outputs?|results?|prints|produces)(?: is)?\**:\W*$",
            r"|^(?:(?:and|this|which|it) )?(?:prints|outputs|produces)$"
        );
        let first = self.at + usize::from(self.lines.get(self.at).is_some_and(|line| line.trim().is_empty()));
        let is_output = |line: &&&str| !pattern!(r"^\s*$|^[#*<\s]|[`|]|~~~").is_match(line) && !is_surely_prose(line);
        if is_label.is_match(label) && !self.lines.get(first).is_some_and(|line| starts_bare_block(line)) {
            let body: Vec<&str> =
                self.lines[first..].iter().take_while(is_output).map(|line| line.trim_start_matches("> ")).collect();
            self.push_block(first, "", &body, None);
            self.at = first + body.len();
        }
    }

    fn comment(&mut self, start: usize) {
        let line = self.lines[self.at];
        self.prose(&line[..start]);
        self.lines[self.at] = &line[start..];
        // As on GitHub, a comment that is never closed hides the rest.
        while let Some(line) = self.lines.get(self.at) {
            if let Some((_, rest)) = line.split_once("-->") {
                self.lines[self.at] = rest.trim_start();
                return;
            }
            self.at += 1;
        }
    }

    fn fenced(&mut self, Fence { before, marks, info }: Fence<'a>) {
        self.prose(before);
        let is_tag = info.bytes().all(|byte| byte.is_ascii_alphanumeric())
            || pattern!(r#"^[\w+#.{}-]*(?:[,:][\w./-]+| +\w+=\S+)*$"#).is_match(info);
        let mut body = if is_tag { Vec::new() } else { vec![info] };
        let first = self.at + usize::from(is_tag);
        let quoted = before.trim() == ">";
        self.at += 1;
        let is_closed = self.lines[self.at..].iter().any(|line| line.contains(&marks[..3]));
        while let Some(&line) = self.lines.get(self.at) {
            let line = if quoted { line.strip_prefix("> ").unwrap_or(line.trim_start_matches('>')) } else { line };
            let reopens = line.strip_prefix(marks).is_some_and(|rest| rest.starts_with(char::is_alphabetic));
            let after_gap = body.last().is_some_and(|last| last.trim().is_empty());
            if reopens || (!is_closed && after_gap && is_surely_prose(line)) {
                // The fence was left open, and the prose since then is not part of it.
                let prose = (1..body.len()).find(|&at| body[at - 1].trim().is_empty() && is_surely_prose(body[at]));
                self.at -= prose.map_or(0, |at| body.split_off(at).len());
                break;
            }
            self.at += 1;
            let end = line.trim_end().trim_end_matches("</details>");
            if end.ends_with(marks) && (end.trim().starts_with(marks) || end.matches(marks).count() == 1) {
                body.push(end.trim_end_matches(['`', '~']));
                break;
            }
            body.push(line);
        }
        let tag = info.split([',', ':', ' ']).next().filter(|_| is_tag).unwrap_or_default();
        let margin = if before.trim().is_empty() { before.len() } else { 0 };
        self.push_block(first, tag.trim_matches(['{', '}', '.']), &body, Some(margin));
    }

    fn unfenced(&mut self, continues: fn(&str, &str) -> bool) {
        let first = self.at;
        self.at += 1;
        while self.lines.get(self.at).is_some_and(|line| continues(line, self.lines[self.at - 1])) {
            self.at += 1;
        }
        let body = self.lines[first..self.at].to_vec();
        self.push_block(first, "", &body, None);
    }

    /// `margin` is the indentation of its fence, if it has one.
    fn push_block(&mut self, first: usize, tag: &str, body: &[&str], margin: Option<usize>) {
        let count = self.document.blocks.len();
        if count == MAX_BLOCKS {
            return self.document.is_cut.set(true);
        }
        let Some(text) = Some(dedent(body)).filter(|text| !text.is_empty()) else { return };
        let lead = self.document.lines.last().filter(|line| line.blocks_before == count && line.source == self.source);
        let first_line = first + 1 + body.iter().take_while(|line| line.trim().is_empty()).count();
        let inside = |margin: usize| {
            let indent = |line: &str| margin.min(line.len() - line.trim_start_matches(' ').len());
            body.iter()
                .map(|line| &line[indent(line)..])
                .collect::<Vec<_>>()
                .join("\n")
                .trim_end_matches('\n')
                .to_owned()
        };
        self.document.blocks.push(Block {
            raw: margin.map_or_else(|| text.clone(), inside),
            source: self.source,
            first_line,
            last_line: first_line + text.lines().count() - 1,
            tag: tag.to_lowercase(),
            text,
            heading: self.heading.clone(),
            lead: lead
                .filter(|line| line.text != self.document.title)
                .map(|line| line.text.clone())
                .unwrap_or_default(),
            trail: String::new(),
        });
    }

    fn prose(&mut self, line: &str) {
        if line.is_empty() {
            return;
        }
        let document = &mut *self.document;
        document.has_image |= line.contains("![") || line.contains("<img ");
        document.has_attachment |= pattern!(
            r"https?://\S*(?:/files/\d|gist\.|pastebin|play\.|/play/|playground|colab\.|codesandbox|stackblitz|jsfiddle",
            r"|codepen|runkit|repl\.?it)|\.(?:zip|tar\.gz|ipynb)\b|(?i:\battach(?:ed|ment))"
        )
        .is_match(line);
        let line: Cow<str> = match line.is_ascii() {
            true => line.into(),
            false => plain_spaces(line).replace(['“', '”'], "\"").replace(['‘', '’'], "'").replace('：', ": ").into(),
        };
        let image = pattern!(r"!\[[^\]]*\]\([^)]*\)");
        let text = if document.has_image { plain(&image.replace_all(&line, "")) } else { plain(&line) };
        if text.trim_matches(['-', '=', '|', ':', ' ']).is_empty() || text.eq_ignore_ascii_case("no response") {
            return;
        }
        let is_rule = |next: &&str| next.starts_with(['=', '-']) && pattern!(r"^(?:=+|---+) *$").is_match(next);
        let is_underlined = self.lines.get(self.at + 1).is_some_and(is_rule);
        let is_heading = pattern!(r"^ *(?:#{1,6} |(?:\*\*[^*]+\*\*|__[^_]+__):? *$)").is_match(&line)
            || (is_underlined && !text.contains(':'));
        if self.source == Post::Body && document.lines.is_empty() && line.starts_with("# ") {
            document.title.clone_from(&text);
        } else if is_heading {
            self.heading = text.chars().take(120).collect();
        }
        let (source, number, heading) = (self.source, self.at + 1, self.heading.clone());
        let (raw, blocks_before) = (line.trim_end().to_owned(), document.blocks.len());
        document.lines.push(Line { source, number, text, raw, heading, is_heading, blocks_before });
    }
}

struct Fence<'a> {
    before: &'a str,
    marks: &'a str,
    info: &'a str,
}

fn opening_fence(line: &str) -> Option<Fence<'_>> {
    let start = line.find("```").or_else(|| line.find("~~~"))?;
    let (before, rest) = line.split_at(start);
    let (marks, info) = rest.split_at(rest.len() - rest.trim_start_matches(&rest[..1]).len());
    let is_fence = match marks.starts_with('`') {
        true => !before.contains('`') && !info.contains('`'),
        // A longer row of tildes underlines an expression in a trace.
        false => before.trim_matches(' ').is_empty() && marks.len() <= 4 && pattern!(r"^[\w ]*$").is_match(info),
    };
    is_fence.then_some(Fence { before, marks, info: info.trim() })
}

fn comment_start(line: &str) -> Option<usize> {
    line.find("<!--").filter(|&start| line[..start].matches('`').count().is_multiple_of(2))
}

fn is_indented(line: &str) -> bool {
    line.starts_with("    ") || line.starts_with('\t')
}

fn is_list_item(line: &str) -> bool {
    pattern!(r"^\s*(?:[-*+]|\d+\.) ").is_match(line)
}

fn is_surely_prose(line: &str) -> bool {
    pattern!(
        r"^(?:#{2,6} \w|\*\*\w.*\*\*|</details>|[A-Z][a-z]*(?: [\w',`]+)*:$|[A-Z][a-z']*(?: [\w',`]+){3,}[.?]?$",
        r"|(?i:[-*] )?(?i:OS|Runtime|Version): )"
    )
    .is_match(line)
}

/// Code, a transcript or a trace that was pasted with no fence.
fn starts_bare_block(line: &str) -> bool {
    pattern!(
        r#"^(?:>>>? |\w+(?:, \w+)? :?= [\w.]+\(.*\);?$|In \[\d+\]: |\$ \w|Traceback \(most|\s*File ".*", line \d|panic: |thread '.*panicked"#,
        r"|import [\w.]+(?: as \w+)?\s*$|from [\w.]+ import \S|import .* from ['\x22]|package main\s*$|use \w+::.*;",
        r"|fn main\(|(?:const|let|var) (?:.*= ?require\(|\w+ ?= ?\S.*[;({\[]\s*$)|console\.log\(| +>>> \S)"
    )
    .is_match(line)
}

fn continues_bare_block(line: &str, previous: &str) -> bool {
    let is_code = pattern!(
        r"^(?:\s|[})\]]|#[\[ ][a-z]|//|@\w|\.\.\.|(?:def|class|for|if|with|try|async|await|assert|func|fn|let|const|var|import)\b.*[^.]$",
        r"|[\w.\[\], ]+ :?= |[\w.:!]+\(.*[^.]$|goroutine \d)"
    );
    match previous.trim().is_empty() {
        _ if opening_fence(line).is_some() || line.starts_with("<!--") => false,
        true => line.trim().is_empty() || starts_bare_block(line) || is_code.is_match(line),
        false => !is_surely_prose(line),
    }
}
