//! Whether a quoted text is one that a probe showed.

use crate::issue::{Cue, Quote, Shape, Stance};
use crate::verdict::{holds_part, is_gap, is_mistyped, same_value, steady_lines};

/// Longer texts are compared by their start, which bounds the work.
const MOST_LINES: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    /// The quote is a part of what came out.
    Part,
    /// The same but for what a printer or a typist chooses: spacing in brackets, quotes, the order of a set.
    Value,
    /// The same but for the left margin.
    Aligned,
    Exact,
}

pub struct Fit {
    pub closeness: Closeness,
    /// What came out, as far as the quote speaks of it.
    pub text: String,
}

/// Without blank lines or volatile parts.
pub fn lines(text: &str) -> Vec<String> {
    steady_lines(text).into_iter().filter(|line| !line.is_empty()).take(MOST_LINES).collect()
}

fn at_margin(lines: &[String]) -> Vec<&str> {
    let margin = lines.iter().map(|line| line.len() - line.trim_start_matches(' ').len()).min().unwrap_or(0);
    lines.iter().map(|line| &line[margin..]).collect()
}

pub fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

/// `is_command` says that the output holds more than a result: banners, paths and timings.
pub fn fit(observed: &str, quote: &Quote, stance: &Stance, is_command: bool) -> Option<Fit> {
    let (seen, quoted) = (lines(observed), lines(&quote.text));
    let whole = |closeness| Some(Fit { closeness, text: observed.trim_end().into() });
    let part = |text: String| Some(Fit { closeness: Closeness::Part, text });
    if seen.is_empty() || quoted.iter().all(|line| is_gap(line)) {
        return None;
    } else if seen == quoted {
        return whole(Closeness::Exact);
    } else if at_margin(&seen) == at_margin(&quoted) {
        return whole(Closeness::Aligned);
    }
    let is_reflowed = !stance.is_about_spacing
        && (quote.shape != Shape::Pasted
            || seen.len() == 1
            || quoted.len() == 1
            || quote.text.trim_end().ends_with([']', ')', '}']))
        && without_spaces(&seen.concat()) == without_spaces(&quoted.concat())
        && !quote.text.trim().starts_with(['"', '\'']);
    if is_reflowed || same_value(observed, &quote.text) {
        return whole(Closeness::Value);
    }
    if is_command {
        return telling_lines(&seen, &quoted, quote).and_then(part);
    }
    let mut rest = &seen[..];
    let mut found = Vec::new();
    for run in quoted.split(|line| is_gap(line)).filter(|run| !run.is_empty()) {
        let is_same = |window: &[String]| window.iter().zip(run).all(|(seen, quoted)| is_same_line(seen, quoted));
        let Some(at) = rest.windows(run.len()).position(is_same) else {
            return within_a_line(&seen, quote).and_then(part);
        };
        found.push(rest[at..at + run.len()].join("\n"));
        rest = &rest[at + run.len()..];
    }
    part(found.join("\n...\n"))
}

/// People type the wanted result themselves, and slip. What came out must then be far from every wrong result.
pub fn as_mistyped(observed: &str, quote: &Quote, all: &[Quote]) -> Option<Fit> {
    let mut wrong = all.iter().filter(|other| other.is_result && other.is_suspect()).peekable();
    let is_slip = quote.cue == Cue::Wanted
        && wrong.peek().is_some()
        && wrong.all(|other| is_mistyped(observed, &quote.text, &other.text));
    is_slip.then(|| Fit { closeness: Closeness::Value, text: observed.trim_end().into() })
}

pub fn is_same_line(seen: &str, quoted: &str) -> bool {
    let is_cut = || {
        let (start, end) = quoted.split_once("...").or_else(|| quoted.split_once('…'))?;
        Some(start.len() + end.len() >= 12 && seen.starts_with(start.trim_end()) && seen.ends_with(end.trim_start()))
    };
    seen.trim_start() == quoted.trim_start()
        || (quoted.len() < 300 && same_value(seen, quoted))
        || is_cut() == Some(true)
}

/// A phrase of several words, or a long one, may be a part of a line. Every formula has parts, so it must be no formula.
fn within_a_line(seen: &[String], quote: &Quote) -> Option<String> {
    let text = quote.text.trim().trim_matches(['"', '\'']);
    let is_message = pattern!(r"[A-Za-z]{2}:? \w").is_match(text) || quote.shape == Shape::Maintainers;
    seen.iter().find(|line| is_message && !text.contains('\n') && holds_part(line, text)).cloned()
}

/// The lines of a command's output that the quote shows, if it shows no other. Folders, positions and spacing may differ.
fn telling_lines(seen: &[String], quoted: &[String], quote: &Quote) -> Option<String> {
    let is_noise = |line: &&String| {
        let banner = pattern!(
            r"^\W*$|^(?:\*{5,}|={5,}|-{5,}|_{5,}|!{5,}) |^[a-z]+: [/~.A-Z]|^plugins?:|\d+\.\d+\.\d+|\d+\.\d+ ?(?:s\b|seconds|/10)"
        );
        banner.is_match(line.trim())
    };
    let plain = |line: &str| {
        let line = pattern!(r"(?:[A-Za-z]:)?[\w.~\[\]-]*(?:[/\\][\w.-]+)*[/\\]([\w.-]+\.\w+)").replace_all(line, "$1");
        without_spaces(&pattern!(r"^\s*[\w.-]+\.\w+:\d+(?::\d+)?:|\[ *\d+%\]").replace_all(&line, ""))
    };
    let mut rest = seen.iter();
    let mut found = Vec::new();
    for line in quoted.iter().filter(|line| !is_noise(line)) {
        let wanted = plain(line);
        let Some(same) = rest.find(|seen| plain(seen) == wanted) else { return within_a_line(seen, quote) };
        found.push(same.as_str());
    }
    (!found.is_empty()).then(|| found.join("\n...\n"))
}

/// Whether a result is not met by chance. One that is counts only where it is tied to its statement.
pub fn is_distinctive(text: &str) -> bool {
    let text = text.trim().trim_matches(['"', '\'']);
    text.chars().count() >= 3 && !pattern!(r"^(?:-?\d{1,3}(?:\.\d)?|[A-Za-z]{1,9}|\W*)$").is_match(text)
}

/// Whether two texts could be the wrong and the right result of one statement.
pub fn are_alike(one: &str, other: &str) -> bool {
    let is_number = |text: &str| text.trim().parse::<f64>().is_ok();
    let is_truth = |text: &str| ["true", "false"].contains(&text.trim().to_lowercase().as_str());
    let start = |text: &str| text.trim().trim_matches(['"', '\'']).chars().take(300).collect::<String>();
    (is_number(one) && is_number(other))
        || (is_truth(one) && is_truth(other))
        || strsim::normalized_levenshtein(&start(one), &start(other)) >= 0.5
}
