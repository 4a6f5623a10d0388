//! Sessions at a language's prompt.

use super::text::dedent;
use crate::language::{Notation, PieceKind};

/// What was typed, and what came back.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Exchange {
    /// Within its block, from 0.
    pub line: usize,
    pub input: String,
    pub output: String,
    /// The words behind an arrow that points at the input. They were never typed.
    pub remark: String,
}

pub fn parse(text: &str, notation: &dyn Notation) -> Vec<Exchange> {
    let mut typed: Vec<(usize, Vec<&str>, Vec<&str>)> = Vec::new();
    let mut opening = Vec::new();
    for (at, line) in text.lines().enumerate() {
        let dots = line.contains("...").then(|| pattern!(r"^\s*\.{3,}:?(?: |$)").find(line)).flatten();
        match (notation.prompt().and_then(|prompt| prompt.find(line)), typed.last_mut()) {
            (Some(prompt), Some((_, input, output)))
                if output.is_empty() && continues(input, &line[prompt.end()..]) =>
            {
                input.push(&line[prompt.end()..]);
            }
            (Some(prompt), _) => typed.push((at, vec![&line[prompt.end()..]], Vec::new())),
            (None, Some((_, input, output))) => match dots {
                Some(dots) if output.is_empty() => input.push(&line[dots.end()..]),
                None if output.is_empty() && !line.is_empty() && continues(input, line) => input.push(line),
                _ => output.push(pattern!(r"^\s*Out ?\[\d*\]: ?").find(line).map_or(line, |out| &line[out.end()..])),
            },
            (None, None) => opening.push(line),
        }
    }
    let exchanges = typed.iter().map(|(line, input, output)| {
        let filled = output.iter().copied().skip_while(|line| line.trim().is_empty());
        let output = filled.collect::<Vec<_>>().join("\n").trim_end().to_owned();
        let (input, pointer) = (dedent(input), pattern!(r#"(?m) +<-{2,} ([^'"\n]*)$"#));
        Exchange {
            line: *line,
            input: pointer.replace_all(&input, "").into_owned(),
            remark: pointer.captures(&input).map(|found| found[1].into()).unwrap_or_default(),
            output: if output == "undefined" { String::new() } else { output },
        }
    });
    let is_runnable =
        |exchange: &Exchange| !pattern!(r"^(?:$|[!?]|%[^t]|(?:exit|quit|help)\(|\.exit)").is_match(&exchange.input);
    opening_code(&opening, notation).into_iter().chain(exchanges.filter(is_runnable)).collect()
}

/// People leave out the dots of a continuation, or type the first prompt in their place.
fn continues(input: &[&str], line: &str) -> bool {
    let recent = &input[input.len().saturating_sub(50)..];
    let count = |marks: [char; 3]| recent.iter().map(|line| line.matches(marks).count()).sum::<usize>();
    let is_open = count(['(', '[', '{']) > count([')', ']', '}']);
    let in_suite = input[0].trim_end().ends_with(':') || input[0].starts_with('@');
    let goes_on = line.starts_with([' ', '\t']) || is_open;
    (goes_on && (is_open || in_suite) && recent.last().is_some_and(|last| !last.trim().is_empty()))
        || recent.last().is_some_and(|last| last.starts_with('@'))
}

/// Code above the first prompt: plain statements, or those that the interpreter was started with.
fn opening_code(lines: &[&str], notation: &dyn Notation) -> Option<Exchange> {
    let text = dedent(lines);
    let passed = pattern!(r#" -\w*(?: +-)?c +["'](.*)["']"#).captures(&text).map(|found| found[1].to_owned());
    let mut pieces = notation.pieces(passed.as_ref().unwrap_or(&text));
    pieces.retain(|piece| !matches!(piece.kind, PieceKind::Broken | PieceKind::Value));
    let input = pieces.iter().map(|piece| piece.code.as_str()).collect::<Vec<_>>().join("\n");
    pieces.iter().any(|piece| !piece.binds.is_empty()).then_some(Exchange { input, ..Exchange::default() })
}

/// Whether the result only describes the reporter's machine or the moment.
pub fn is_incidental(exchange: &Exchange) -> bool {
    let describes = pattern!(
        r"(?i)__version__|\.version(?:_info)?(?:\(\))?\)?$|__file__|\bsys\.(?:version|platform|path|exec)|\bplatform\.",
        r"|\bid\(|\.now\(\)|getcwd|show_versions|^%time"
    );
    describes.is_match(&exchange.input) && super::errors::trace_start(&exchange.output).is_none()
}
