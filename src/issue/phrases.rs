//! Quotes within a sentence, a comment or a label.

use std::ops::Range;

use super::codebase::Codebase;
use super::cues::{self, Cue};
use super::document::Post;
use super::reading::{Quote, Shape, Spot, Tie};
use super::{IssueText, errors};
use crate::verdict::ClaimedFailure;

/// Of one sentence.
const MAX_VALUES: usize = 20;

/// A piece of a sentence that is no ordinary word.
pub struct Phrase<'a> {
    pub text: &'a str,
    pub start: usize,
    /// The rest of its sentence.
    pub after: &'a str,
    pub cue: Cue,
    /// It stands in backticks or has the form of a call.
    pub may_be_code: bool,
}

pub fn phrases<'a>(sentence: &'a str, section: Cue, codebase: &Codebase) -> Vec<Phrase<'a>> {
    let start = pattern!(
        r#"`+[^`]+`+|"[^"\n]*"|\B'[^'\n]*'\B|\]\([^)]*\)|https?://\S+|[A-Za-z_$][\w$.:]*\(|[\[{]"#,
        r"|\b(?:[Tt]rue|[Ff]alse|None|null|undefined|nil|NaN|nan|Infinity)\b|[^\s,;(`*]*(?:\d|\w[-*/+^]{1,2}\w)[^\s,;`]*"
    );
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(first) = start.find_at(sentence, at).filter(|_| found.len() < MAX_VALUES) {
        let (opening, is_span) = (first.as_str(), first.as_str().starts_with('`'));
        let is_open = !is_span && opening.ends_with(['(', '[', '{']) && !opening.starts_with(['"', '\'']);
        let is_bare = !is_span && !opening.starts_with(['"', '\'']);
        let end = if is_open { closed_at(sentence, first.end() - 1) } else { Some(first.end()) };
        at = end.map_or(first.end(), |end| if is_bare { formula_end(sentence, end) } else { end });
        if end.is_none()
            || opening.starts_with("](")
            || opening.contains("://")
            || sentence[first.start()..at].contains("](http")
        {
            continue;
        }
        let range = first.start()..at;
        let text = sentence[range.clone()].trim_matches('`').trim();
        let text = if is_bare && !is_open { text.trim_end_matches(['.', ')', '?', '!', ':', '*']) } else { text };
        let mut cue =
            cues::of_value(&sentence[..range.start], &sentence[at..], section, &|word| codebase.is_named(word));
        // "3 items" is a count, and "off-by-one" a word.
        let goes_on = pattern!(r"^ (?:[a-z]+s|of)\b").is_match(&sentence[at..])
            || pattern!(r"^[A-Za-z]{2,}(?:[-/][A-Za-z]{2,})+$").is_match(text);
        let follows_name = pattern!(r"\S (?:[A-Z][A-Za-z.]+|version) $").is_match(&sentence[..range.start]);
        let is_version =
            pattern!(r"^v?\d+\.\d+\.\d").is_match(text) || follows_name && pattern!(r"^v?\d+\.\d+$").is_match(text);
        if is_bare && !is_open && (goes_on || is_version) {
            cue = Cue::None;
        }
        if (!is_bare || is_open || cue != Cue::None) && !text.is_empty() {
            found.push(Phrase {
                text,
                start: range.start,
                after: &sentence[at..],
                cue,
                may_be_code: is_span || (is_open && opening.len() > 1),
            });
        }
    }
    found
}

/// The end of the bracket that opens at `open`.
fn closed_at(text: &str, open: usize) -> Option<usize> {
    let mut depth = 0_usize;
    let marks = pattern!(r#""[^"]*"|'[^']*'|[(\[{}\])]"#).find_iter(&text[open..]).take(200);
    marks.into_iter().find_map(|mark| {
        depth = match mark.as_str() {
            "(" | "[" | "{" => depth + 1,
            ")" | "]" | "}" => depth.saturating_sub(1),
            _ => depth,
        };
        (depth == 0).then_some(open + mark.end())
    })
}

/// A value with no quotes goes on through members, calls and operators.
fn formula_end(text: &str, mut end: usize) -> usize {
    while let Some(more) =
        pattern!(r#"^(?:\.[A-Za-z_]\w*| ?(?:[-+*/]{1,2}|==) ?(?:\w(?:[\w.]*\d)?\b|\w+\(|"[^"]*")|[(\[])"#)
            .find(&text[end..])
    {
        let next = if more.as_str().ends_with(['(', '[']) {
            closed_at(text, end + more.end() - 1)
        } else {
            Some(end + more.end())
        };
        let Some(next) = next else { break };
        end = next;
    }
    end
}

impl Phrase<'_> {
    pub fn quote(&self, line: Spot, tie: Tie, codebase: &Codebase) -> Quote {
        let spot = Spot { column: line.column + self.start, ..line };
        let mut quote = Quote::new(self.text, spot, Shape::Phrase, self.cue, tie);
        // A name is seldom a result, and an error's name gets a quote of its own.
        quote.is_result &= self.text != "_"
            && !errors::types_in(self.text).any(|name| self.text.starts_with(name))
            && !(pattern!(r"^[\w.]+(?:\(\))?$").is_match(self.text)
                && self.text.len() > 3
                && codebase.is_known()
                && codebase.owns(self.text.trim_end_matches("()")));
        quote
    }
}

/// The error that a sentence or a comment names.
pub fn named_error(words: &str, spot: Spot, section: Cue, tie: Tie) -> Option<Quote> {
    let error = errors::in_words(words)
        .or_else(|| errors::quoted_in_words(words))
        .or_else(|| errors::symptom_in_words(words))?;
    let is_wanted = section == Cue::Wanted && !pattern!(r"(?i)\bno\b|not\b|n't|instead|without").is_match(words);
    let cue = match cues::of_words(words, &|_| true) {
        _ if is_wanted || errors::is_wanted_in(words) => Cue::Wanted,
        Cue::Fine => Cue::Fine,
        _ if matches!(section, Cue::Fine | Cue::Aside) => section,
        _ => Cue::Told,
    };
    let text =
        [error.type_name.as_deref(), error.message.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(": ");
    Some(Quote {
        error: Some(error),
        ..Quote::new(if text.is_empty() { words } else { &text }, spot, Shape::Named, cue, tie)
    })
}

/// Lines such as `Expected: a b` and `Actual: a  b`, whose values run to the next label.
pub fn labelled(text: &str) -> Vec<(Cue, Range<usize>)> {
    let label = pattern!(
        r"(?mi)^[-#/* ]*(expect(?:ed)?|want(?:ed)?|actual|got|received|result|output)(?: (?:output|result|value|behaviou?r)(?: [a-z]+){0,2})?",
        r#"(?:\** *(?::\**[ \t]*\n?|\n)| +([\[{"'\d]))"#
    );
    let labels: Vec<regex::Captures> = label.captures_iter(text).take(MAX_VALUES).collect();
    let part = |(at, found): (usize, &regex::Captures)| {
        let end = labels.get(at + 1).map_or(text.len(), |next| next.get_match().start());
        let start = found.get(2).map_or(found.get_match().end(), |first| first.start());
        let cue = cues::of_words(&found[1], &|_| true);
        Some((cue, start..start + text[start..end].trim_end().len())).filter(|(_, range)| !range.is_empty())
    };
    labels.iter().enumerate().filter_map(part).collect()
}

/// A comment on a statement may be its result, with or without words around it.
pub fn in_comment(comment: &str, spot: Spot, tie: Tie, codebase: &Codebase) -> Vec<Quote> {
    let parts = labelled(comment);
    if parts.len() > 1 {
        return parts
            .into_iter()
            .map(|(cue, range)| Quote::new(&comment[range], spot, Shape::Phrase, cue, tie))
            .collect();
    }
    let form = pattern!(
        r"(?is)^([-=]*>|(?:prints|outputs?|returns|gives|got|actual|result|expected|should (?:be|print|return|give))\b:?)?\s*(.*?)",
        r"([ ,;(\n-]+(?:(?:but|expected|should|instead|want|not|which|wrong|incorrect|bug|correct|ok|as)\b|<-|#|//|[❌✅]).*)?$"
    );
    let mut quotes: Vec<Quote> = named_error(comment, spot, Cue::None, tie).into_iter().collect();
    let Some(found) = form.captures(comment) else { return quotes };
    let [label, value, remark] = [1, 2, 3].map(|at| found.get(at).map_or("", |part| part.as_str()));
    let is_prose = pattern!(r"^\S* ?[A-Za-z']{2,}[,:]? [A-Za-z]{2,}\b|^[A-Za-z]+\W*$|^\W*$").is_match(value)
        && !pattern!(
            r"^(?:[Tt]rue|[Ff]alse|None|null|undefined|nil|NaN|\[\]|\{\}|''|\x22\x22|[A-Z][a-z]+[A-Z][a-z]+)$|^['\x22]"
        )
        .is_match(value);
    let is_whole =
        !value.is_empty() && !value.contains('`') && (!is_prose || (label.ends_with(['>', ':']) && quotes.is_empty()));
    if is_whole {
        let cue = match cues::of_value(if label.is_empty() { "=>" } else { label }, remark, Cue::None, &|_| true) {
            Cue::Told | Cue::None if cues::of_words(remark, &|_| true) == Cue::Wrong || remark.contains('❌') => {
                Cue::Wrong
            }
            Cue::None => Cue::Told,
            cue => cue,
        };
        // "size = 1" names its expression.
        let value = pattern!(r"^[\w.\[\]]+ ={1,3} ").replace(value, "");
        quotes.push(Quote {
            is_result: quotes.is_empty() && cue != Cue::Wanted,
            ..Quote::new(&value, spot, Shape::Phrase, cue, tie)
        });
    }
    let after = if is_whole { found.get(2).map_or(0, |value| value.end()) } else { 0 };
    let rest = phrases(comment, Cue::None, codebase)
        .into_iter()
        .filter(|phrase| phrase.start >= after && phrase.cue != Cue::None);
    quotes.extend(rest.map(|phrase| phrase.quote(spot, tie, codebase)));
    if quotes.iter().any(|quote| quote.cue == Cue::Wanted) {
        quotes.iter_mut().filter(|quote| quote.cue == Cue::Told).for_each(|quote| quote.cue = Cue::Wrong);
    }
    quotes
}

/// A maintainer's word on either result replaces the reporter's.
pub fn overrule(quotes: &mut Vec<Quote>, text: &IssueText, codebase: &Codebase) {
    let note = text.maintainer_note.as_deref().unwrap_or_default();
    for (given, label, cue) in [(&text.actual, "actual:", Cue::Wrong), (&text.expected, "expected:", Cue::Wanted)] {
        let in_note = || {
            note.lines().find_map(|line| {
                line.split_at_checked(label.len()).filter(|(start, _)| start.eq_ignore_ascii_case(label))
            })
        };
        let Some(result) = given.as_deref().or_else(|| Some(in_note()?.1.trim().trim_matches('`'))) else { continue };
        quotes.retain(|quote| quote.shape == Shape::Maintainers || (quote.cue == Cue::Wanted) != (cue == Cue::Wanted));
        let error: Option<ClaimedFailure> = errors::in_output(result, codebase);
        quotes.push(Quote {
            error,
            ..Quote::new(result, Spot::at(Post::Maintainer, 0), Shape::Maintainers, cue, Tie::Loose)
        });
    }
}
