//! Tells what each block might be: code, a transcript, commands or text. A probe has the last word.

use super::codebase::Codebase;
use super::cues::{self, Cue};
use super::document::{Block, Document};
use super::text::as_typed;
use super::transcript::{self, Exchange};
use super::{errors, rows, shell};
use crate::language::{LANGUAGES, Language, Piece, PieceKind};

pub enum Content {
    /// Statements, and the output that was pasted below them.
    Script {
        language: &'static dyn Language,
        pieces: Vec<Piece>,
        output: String,
    },
    Session {
        language: &'static dyn Language,
        exchanges: Vec<Exchange>,
    },
    Shell(Vec<Exchange>),
    /// Output, a trace or data.
    Text,
    /// A patch, or a quotation from the project's source.
    Quotation,
}

pub struct Classified<'a> {
    pub block: &'a Block,
    pub cue: Cue,
    pub content: Content,
}

pub fn classify<'a>(document: &'a Document, codebase: &Codebase) -> Vec<Classified<'a>> {
    let mut searches = 0;
    let classified = |block| {
        let rows = rows::in_block(block).filter(|_| searches < rows::MAX_SEARCHES).inspect(|_| searches += 1);
        if let Some((language, code)) = rows.and_then(|rows| rows.test(document, codebase)) {
            let content =
                Content::Script { language, pieces: language.notation().pieces(&code), output: String::new() };
            return Classified { block, cue: Cue::Wrong, content };
        }
        let cue = cues::of_block(block, &|word| codebase.is_named(word));
        Classified { block, cue, content: content_of(block, cue, codebase) }
    };
    let mut all: Vec<Classified> = document.blocks.iter().map(classified).collect();
    // "These work:" speaks for each block of a row.
    for at in 1..all.len() {
        let is_same_kind = std::mem::discriminant(&all[at].content) == std::mem::discriminant(&all[at - 1].content);
        let is_in_row = document.lines.iter().all(|line| line.blocks_before != at)
            && matches!(all[at].content, Content::Session { .. });
        if is_same_kind && is_in_row && all[at - 1].cue == Cue::Fine {
            all[at].cue = Cue::Fine;
        }
    }
    set_versions_apart(&mut all, codebase);
    all
}

/// Blocks that are labelled with two versions of the project set the older one's result against the newer one's.
fn set_versions_apart(blocks: &mut [Classified], codebase: &Codebase) {
    let version = |one: &Classified| {
        let found =
            pattern!(r"(?i)([\w-]+) (?:version |v\.? ?)?(\d+(?:\.\d+)+)[^.]{0,30}:$").captures(&one.block.lead)?;
        let is_ours =
            codebase.is_named(&found[1]) || pattern!("(?i)^(?:in|with|on|using|version)$").is_match(&found[1]);
        found[2].split('.').map(|number| number.parse().ok()).collect::<Option<Vec<u32>>>().filter(|_| is_ours)
    };
    let is_open = |one: &&Classified| matches!(one.cue, Cue::None | Cue::Told | Cue::Heard | Cue::Wrong);
    let Some(newest) = blocks.iter().filter(is_open).filter_map(version).max() else { return };
    for one in blocks.iter_mut().filter(|one| is_open(&&**one) && one.cue != Cue::Wrong) {
        if version(one).is_some_and(|version| version < newest) {
            one.cue = Cue::Wanted;
        }
    }
}

/// By a fence's tag or a file's suffix.
pub fn language_of_tag(tag: &str) -> Option<&'static dyn Language> {
    LANGUAGES.iter().copied().find(|language| language.notation().tags().contains(&tag))
}

fn content_of(block: &Block, cue: Cue, codebase: &Codebase) -> Content {
    let (text, tag) = (as_typed(&block.text), block.tag.as_str());
    if let Some(language) = codebase.languages().find(|language| language.notation().is_session(&text)) {
        return Content::Session { language, exchanges: transcript::parse(&text, language.notation()) };
    }
    if codebase.test_command().is_some()
        && codebase.languages().any(|one| one.notation().code_in_listing(&block.raw).is_some())
    {
        return Content::Text;
    }
    if text.starts_with("diff --git ") {
        return Content::Quotation;
    }
    let commands = shell::parse(&text, tag, codebase);
    if !commands.is_empty() {
        return Content::Shell(commands);
    }
    if text.lines().any(|line| line.starts_with("@@ -") || line.starts_with("diff --git ")) {
        return Content::Quotation;
    }
    let (mut source, mut output) = split_off_output(&text);
    // What looks like the start of an output may stand in a string, or be a line of a valid program.
    if !output.is_empty() && !source.is_empty() && is_unbalanced(source) {
        (source, output) = (&text, "");
    }
    let Some((language, pieces)) = code_in(source, tag, codebase) else {
        return if output.is_empty() && codebase.holds(source) && source.contains('(') {
            Content::Quotation
        } else {
            Content::Text
        };
    };
    let imports_project =
        pieces.iter().any(|piece| piece.kind == PieceKind::Import && codebase.is_named_in(&piece.code));
    // The project's own source does not call it by its name, whatever the words above the block say.
    let is_called_source = cue == Cue::Aside && !codebase.is_called_in(source);
    if !imports_project && (is_called_source || is_excerpt(source, &pieces) || codebase.holds(source)) {
        return Content::Quotation;
    }
    Content::Script { language, pieces, output: output.into() }
}

fn split_off_output(text: &str) -> (&str, &str) {
    let label = pattern!(r"(?mi)^(?:output|result|prints|out):?[ \t]*\n").find(text).map(|at| (at.start(), at.end()));
    let trace = errors::trace_start(text).map(|at| (at, at));
    trace.into_iter().chain(label).min().map_or((text, ""), |(end, start)| (text[..end].trim_end(), &text[start..]))
}

fn is_unbalanced(code: &str) -> bool {
    let count = |marks: [char; 3]| code.matches(marks).count();
    count(['(', '[', '{']) > count([')', ']', '}'])
        || ["\"\"\"", "`"].iter().any(|mark| code.matches(mark).count() % 2 == 1)
}

/// Code in a language that the project is not written in is its input or its output.
fn code_in(source: &str, tag: &str, codebase: &Codebase) -> Option<(&'static dyn Language, Vec<Piece>)> {
    let is_neutral =
        matches!(tag, "" | "text" | "txt" | "plain" | "plaintext" | "console" | "sh" | "bash" | "shell" | "code");
    let configured = codebase.runner().filter(|(_, runner)| runner.is_named_by(tag));
    let tagged = configured.map(|(language, _)| language).or(language_of_tag(tag));
    if !source.contains(['(', '=', '.']) && !source.contains("import ") || (tagged.is_none() && !is_neutral) {
        return None;
    }
    let signs = |language: &dyn Language| language.notation().signs().find_iter(source).take(20).count();
    let is_tagged = |language: &dyn Language| tagged.is_some_and(|tagged| tagged.id() == language.id());
    let fitting =
        codebase.languages().filter(|language| tagged.is_none() || is_tagged(*language) || signs(*language) > 0);
    let language = fitting.min_by_key(|language| (!is_tagged(*language), std::cmp::Reverse(signs(*language))))?;
    let pieces = language.notation().pieces(source);
    let count = |kinds: &[PieceKind]| pieces.iter().filter(|piece| kinds.contains(&piece.kind)).count();
    let (broken, idle) = (count(&[PieceKind::Broken]), count(&[PieceKind::Broken, PieceKind::Value]));
    let is_sure = is_tagged(language) || signs(language) > 0;
    let acts = pieces
        .iter()
        .any(|piece| piece.kind != PieceKind::Broken && (piece.code.contains('(') || !piece.binds.is_empty()));
    // A compiled language's text that does not parse is one piece, which only its signs can vouch for.
    let is_vouched = is_sure || (pieces.len() > count(&[PieceKind::Other]) && broken * 2 < pieces.len());
    (idle < pieces.len() && (acts || is_sure) && is_vouched).then_some((language, pieces))
}

/// A part from the middle of a function or a class, which cannot be what the reporter ran.
fn is_excerpt(code: &str, pieces: &[Piece]) -> bool {
    let is_method =
        || pattern!(r"^(?:@.*\n)*(?:async |pub )?(?:def|fn) \w+[^\n(]*\((?:&|&mut )?(?:self|cls)\b").is_match(code);
    pattern!(r"^(?:elif|else|except|case|return|\})(?:\b| )").is_match(code)
        || (!code.contains("def test") && (is_method() || pieces.iter().any(|piece| piece.uses.contains("self"))))
}
