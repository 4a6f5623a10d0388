//! Whether a quoted text is one that a probe showed.

use crate::issue::{Cue, Quote, Shape, Stance};
use crate::verdict::{
    are_one_sum, gist, holds_part, is_diagnostic, is_gap, is_mistyped, same_value, steady_lines, without_draws,
};

/// Longer texts are compared by their start, which bounds the work.
const MOST_LINES: usize = 400;
/// A formula this long is no part of another by chance, if no more than a few marks are around it.
const LONG_PART: usize = 20;
const WRAPPING: usize = 20;

/// What gave a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Giver {
    Snippet,
    /// Its output holds more than a result: banners, paths and timings.
    Command,
    /// The project is a test runner, and this is its account of the reporter's tests.
    TestRun,
    BuiltFile,
}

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

pub fn fit(observed: &str, quote: &Quote, stance: &Stance, giver: Giver) -> Option<Fit> {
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
    if is_reflowed || same_value(observed, &quote.text) || is_respelt(observed, quote, stance) {
        return whole(Closeness::Value);
    }
    if matches!(giver, Giver::Command | Giver::TestRun) {
        return telling_lines(&seen, &quoted, quote, giver).and_then(part);
    }
    let mut rest = &seen[..];
    let mut found = Vec::new();
    for run in quoted.split(|line| is_gap(line)).filter(|run| !run.is_empty()) {
        let is_same = |window: &[String]| window.iter().zip(run).all(|(seen, quoted)| is_same_line(seen, quoted));
        let Some(at) = rest.windows(run.len()).position(is_same) else {
            return within_a_line(&seen, quote, giver).and_then(part);
        };
        let joined = rest[at..at + run.len()].join("\n");
        let has_blanks = !steady_lines(observed).join("\n").contains(&joined);
        found.push(if has_blanks { joined.replace('\n', "\n...\n") } else { joined });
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
fn within_a_line(seen: &[String], quote: &Quote, giver: Giver) -> Option<String> {
    let text = quote.text.trim().trim_matches(['"', '\'']);
    let is_message = pattern!(r"[A-Za-z]{2}:? \w").is_match(text) || quote.shape == Shape::Maintainers;
    let may_be_part = is_message
        || (giver == Giver::BuiltFile && is_distinctive(text))
        || (giver == Giver::Snippet
            && text.len() >= LONG_PART
            && seen.len() == 1
            && seen[0].len() <= text.len() + WRAPPING);
    seen.iter().find(|line| may_be_part && !text.contains('\n') && holds_part(line, text)).cloned()
}

/// The lines of a command's output that the quote shows, if it shows no other. Folders, positions and spacing may differ.
fn telling_lines(seen: &[String], quoted: &[String], quote: &Quote, giver: Giver) -> Option<String> {
    let is_noise = |line: &&String| {
        let banner = pattern!(
            r"^\W*$|^(?:\*{5,}|={5,}|-{5,}|_{5,}|!{5,})(?: |$)|^[a-z]+:(?: [/~.*A-Z]|$| TEMP)|^plugins?:|^collecting \.|\d+\.\d+\.\d+|\d+\.\d+ ?(?:s\b|seconds|/10)",
            r"|^\S*(?: \S+)?[$%] \w"
        );
        banner.is_match(line.trim()) && !is_diagnostic(line) || gist(line).is_empty()
    };
    let plain = |line: &str| {
        // In a runner's account, a path and a line's number are no part of a message, and may be what is wrong.
        let line = if giver == Giver::TestRun { line.replace("../", "..") } else { gist(line).into() };
        let line = pattern!(r"TEMPORARY|(?:[A-Za-z]:)?(?:[\w~\[\]-][\w.~\[\]-]*)?(?:[/\\][\w.-]+)*[/\\]([\w.-]+\.\w+)")
            .replace_all(&line, "$1");
        without_spaces(&pattern!(r"(\.\w+):\d+|\[ *\d+%\]|0xADDRESS").replace_all(&line, "$1"))
    };
    let (mut next, mut found) = (0, Vec::new());
    let mut may_skip = true;
    for line in quoted.iter().filter(|line| is_gap(line) || !is_noise(line)) {
        if is_gap(line) {
            may_skip = true;
            continue;
        }
        let wanted = plain(line);
        let at = seen[next..].iter().position(|seen| plain(seen) == wanted).map(|at| next + at);
        // What a runner adds to its account may be the cure.
        let at =
            at.filter(|&at| may_skip || giver != Giver::TestRun || seen[next..at].iter().all(|line| is_noise(&line)));
        let Some(at) = at else { return within_a_line(seen, quote, giver) };
        found.push(seen[at].as_str());
        (next, may_skip) = (at + 1, false);
    }
    (!found.is_empty()).then(|| found.join("\n...\n"))
}

/// Whether two texts differ only in what a version of a library, or a draw, chooses.
fn is_respelt(observed: &str, quote: &Quote, stance: &Stance) -> bool {
    let unpadded = |text: &str| pattern!(r"(\.\d*[1-9])0{6,}\b").replace_all(text.trim(), "$1").into_owned();
    let has_draws = stance.draws_at_random && without_draws(&quote.text) != quote.text;
    let drawn = |text: &str| without_spaces(&without_draws(text));
    (quote.is_suspect()
        && (unpadded(observed) == quote.text.trim() || !stance.is_about_order && are_one_sum(observed, &quote.text)))
        || (has_draws
            && !stance.is_about_spacing
            && observed.contains(char::is_alphabetic)
            && drawn(observed) == drawn(&quote.text))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::issue::{Post, Spot, Tie};

    #[test]
    fn random_data_excuses_its_numbers_and_nothing_else() {
        let stance = Stance { draws_at_random: true, ..Stance::default() };
        let fits = |observed: &str, quoted: &str| {
            let quote = Quote::new(quoted, Spot::at(Post::Body, 1), Shape::Pasted, Cue::Told, Tie::Loose);
            fit(observed, &quote, &stance, Giver::Snippet).is_some()
        };
        assert!(fits("Row([0.25731, 0.9114])", "Row([0.8126 , 0.04417])"));
        assert!(!fits("Row([0.25731, nan])", "Row([0.8126 , 0.04417])"));
        assert!(!fits("'two rows'", "'two  rows'"));
    }
}
