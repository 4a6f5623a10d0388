//! Whether a run shows the wrong result that a report gives, or the right one.

use super::wording::{are_one_sum, contains_run, page_text, sets_in_order, steady_output, without_draws};
use super::{Observation, WrongOutput};

/// A result this long is not printed by chance.
const DISTINCTIVE_CHARS: usize = 12;
const EXCERPT_CHARS: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shown {
    Actual,
    Expected,
    Both,
    Neither,
}

/// How much may differ between a quoted result and the real one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Leeway {
    /// Whole lines, but for volatile parts and spaces at their ends.
    Lines,
    /// A value, however it is spaced, quoted or labelled, and with its sets in any order.
    Value,
    /// The same, where the reporter left out the quotes of strings that hold numbers.
    Digits,
    /// A part of a line.
    Part,
}

pub fn compare(claimed: &WrongOutput, seen: &Observation) -> Shown {
    if claimed.is_whole {
        return compare_whole(claimed, seen);
    }
    let printed = places(claimed, seen);
    if claimed.numbers_vary {
        let steady = |text: &Option<String>| text.as_deref().map(without_draws);
        let claimed =
            WrongOutput { actual: steady(&claimed.actual), expected: steady(&claimed.expected), ..claimed.clone() };
        return printed.first().map_or(Shown::Neither, |text| shown_in(&without_draws(text), &claimed));
    }
    let decoded = printed
        .iter()
        .filter_map(|text| from_bytes(text).or_else(|| page_text(text)))
        .map(|text| shown_in(&text, claimed));
    let shown =
        printed.iter().map(|text| shown_in(text, claimed)).chain(decoded).find(|&shown| shown != Shown::Neither);
    let changed = claimed.other_cells.iter().find_map(|other| {
        let result = WrongOutput { actual: Some(other.text.clone()), ..claimed.clone() };
        let shown = seen.echoes.get(&other.cell).map_or(Shown::Neither, |text| shown_in(text, &result));
        let is_same = seen.echoes.get(&other.cell).is_some_and(|text| holds(text, &other.text, Leeway::Lines));
        (shown != Shown::Actual && !is_same).then_some(shown)
    });
    match (shown, changed) {
        (Some(Shown::Actual), Some(other)) => other,
        (shown, _) => shown.unwrap_or(Shown::Neither),
    }
}

fn compare_whole(claimed: &WrongOutput, seen: &Observation) -> Shown {
    let own = claimed.cell.zip(claimed.actual.as_deref());
    let results = own.into_iter().chain(claimed.other_cells.iter().map(|other| (other.cell, other.text.as_str())));
    let now = |cell: usize| seen.echoes.get(&cell).map_or("", String::as_str);
    let steady = |text: &str| sets_in_order(&if claimed.numbers_vary { without_draws(text) } else { text.into() });
    let is_same = |one: &str, other: &str| {
        lines(&steady(one)) == lines(&steady(other)) || claimed.terms_vary && are_one_sum(one, other)
    };
    let changed: Vec<&str> =
        results.filter(|(cell, before)| !is_same(now(*cell), before)).map(|(cell, _)| now(cell)).collect();
    // A block of expected output may hold the results of several cells.
    let is_right = |text: &&str| {
        let mut expected = claimed.expected.iter().chain(&claimed.also_expected);
        expected.any(|right| same_value(text, right) || contains_run(&lines(&steady(right)), &lines(&steady(text))))
    };
    match (changed.is_empty(), changed.iter().all(is_right)) {
        (true, _) => Shown::Actual,
        (_, true) => Shown::Expected,
        _ => Shown::Neither,
    }
}

/// Whether two texts are one value, however it is spaced, quoted or labelled.
pub fn same_value(text: &str, result: &str) -> bool {
    let is_one = |text: &str| {
        let is_all = !text.trim().contains('\n')
            || value_of(text) == value_of(result)
            || lines(text).len() == lines(result).len();
        is_all && holds(text, result, Leeway::Value)
    };
    text.len() <= 4 * result.len() + 80 && (is_one(text) || from_bytes(text).is_some_and(|text| is_one(&text)))
}

/// Whether a text holds another, apart from the words around it.
pub fn holds_part(text: &str, part: &str) -> bool {
    holds(text, part, Leeway::Part)
}

/// What was seen where the result should be.
pub fn excerpt(claimed: &WrongOutput, seen: &Observation) -> String {
    let place = places(claimed, seen).into_iter().find(|text| !text.trim().is_empty());
    place.unwrap_or_default().chars().take(EXCERPT_CHARS).collect()
}

pub fn is_http(claimed: &WrongOutput, seen: &Observation) -> bool {
    let response = pattern!(
        r"HTTP/[\d.]+ \d{3}|\b[1-5]\d\d (?:",
        "OK|Created|No Content|Found|Moved|Bad|Unauthorized|Forbidden|Not|Method|Internal|Service",
        r")\b|(?i:status(?:_?code)?\W{1,3}[1-5]\d\d\b)"
    );
    let quoted = claimed.actual.iter().chain(&claimed.expected);
    quoted.chain(claimed.actual.is_none().then_some(&seen.stdout)).any(|text| response.is_match(text))
}

/// Whether a text holds a value anywhere, with or without the paths of its names.
pub fn mentions(text: &str, value: &str) -> bool {
    contains_run(&tokens(text), &tokens(value)) || holds(text, value, Leeway::Part)
}

fn places<'a>(claimed: &'a WrongOutput, seen: &'a Observation) -> Vec<&'a str> {
    if let Some(cell) = claimed.cell {
        return seen.echoes.get(&cell).map(String::as_str).into_iter().collect();
    }
    // A tool that prints its result leaves its input as it was, which then says nothing.
    let file = claimed
        .file
        .as_ref()
        .and_then(|file| seen.written.get(&file.path).or(seen.stdout.trim().is_empty().then_some(&file.before)));
    file.into_iter().chain([&seen.stdout, &seen.stderr]).map(String::as_str).collect()
}

/// Go and Rust print a slice of bytes as numbers, and people quote it as text.
fn from_bytes(printed: &str) -> Option<String> {
    let numbers = printed.trim().trim_end_matches(" <nil>").strip_prefix('[')?.strip_suffix(']')?;
    let bytes = numbers.split(' ').map(|number| number.trim_end_matches(',').parse().ok());
    String::from_utf8(bytes.collect::<Option<_>>()?).ok()
}

fn shown_in(text: &str, claimed: &WrongOutput) -> Shown {
    let actual = claimed.actual.as_deref();
    let expected: Vec<&str> = claimed.expected.iter().chain(&claimed.also_expected).map(String::as_str).collect();
    for leeway in [Leeway::Lines, Leeway::Value, Leeway::Digits, Leeway::Part] {
        let within = |inner: &str, outer: &str| holds(outer, inner, leeway);
        let Some(actual) = actual else {
            // With nothing to tell it from, the expected result must be all there is.
            let is_exact = matches!(leeway, Leeway::Lines | Leeway::Value);
            match expected.iter().any(|right| is_exact && within(right, text) && within(text, right)) {
                true => return Shown::Expected,
                false => continue,
            }
        };
        // Leeway that hides the difference between the two results would match the fixed code.
        let hides_difference = expected.iter().any(|right| within(actual, right) && within(right, actual));
        // The quotes may be the very thing that is wrong, unless the report shows neither result with any.
        let quotes_digits = || expected.iter().chain([&actual]).any(|result| bare_digits(result) != *result);
        if leeway == Leeway::Digits && (expected.is_empty() || quotes_digits()) {
            continue;
        }
        if hides_difference {
            break;
        }
        if leeway == Leeway::Part && (expected.is_empty() || actual.len() < DISTINCTIVE_CHARS / 2) {
            break;
        }
        let right = expected.iter().find(|right| within(right, text));
        let is_shorter_than_right = expected.iter().any(|right| within(actual, right));
        let is_commonplace = expected.is_empty() && actual.len() < DISTINCTIVE_CHARS;
        return match (within(actual, text), right) {
            (true, Some(right)) if within(actual, right) => Shown::Expected,
            (true, Some(right)) if within(right, actual) => Shown::Actual,
            (true, Some(_)) if leeway == Leeway::Lines && actual.len() >= DISTINCTIVE_CHARS => Shown::Actual,
            (true, Some(_)) => Shown::Both,
            // What is missing from the wrong result may have come back in another form than the expected one.
            (true, None) if (is_shorter_than_right || is_commonplace) && !is_all_of(text, actual) => Shown::Neither,
            (true, None) => Shown::Actual,
            // A control can print the expected value, and a misquoted wrong result can hold it.
            (false, Some(right)) if is_all_of(text, right) => Shown::Expected,
            (false, Some(right)) if right.len() >= DISTINCTIVE_CHARS && !within(right, actual) => Shown::Expected,
            (false, Some(right)) if !within(right, actual) && ends_with(text, right) => Shown::Expected,
            (false, _) => continue,
        };
    }
    match actual.is_some_and(|actual| expected.iter().any(|right| is_mistyped(text, right, actual))) {
        true => Shown::Expected,
        false => Shown::Neither,
    }
}

fn is_all_of(text: &str, result: &str) -> bool {
    let count = |text: &str| lines(text).len();
    count(text) <= count(result) || tokens(text) == tokens(result) || result.lines().any(is_gap)
}

fn ends_with(text: &str, result: &str) -> bool {
    lines(text).last().is_some_and(|last| holds(last, result, Leeway::Value))
}

/// People type the expected result themselves, and slip.
pub fn is_mistyped(text: &str, expected: &str, actual: &str) -> bool {
    let [text, expected, actual] = [text, expected, actual].map(|text| lines(text).join("\n"));
    if expected.len() < DISTINCTIVE_CHARS || [&text, &expected, &actual].iter().any(|text| text.len() > EXCERPT_CHARS) {
        return false;
    }
    let slips = strsim::levenshtein(&text, &expected);
    slips <= 1 + expected.len() / 50 && strsim::levenshtein(&text, &actual) > 4 * slips
}

fn holds(text: &str, result: &str, leeway: Leeway) -> bool {
    match leeway {
        Leeway::Lines => {
            let (text, result) = (lines(text), lines(result));
            let mut pieces = result.split(|line| is_gap(line)).filter(|piece| !piece.is_empty()).peekable();
            pieces.peek().is_some() && pieces.all(|piece| contains_run(&text, piece))
        }
        Leeway::Value
            if result.contains("{'") && holds(&sets_in_order(text), &sets_in_order(result), Leeway::Lines) =>
        {
            true
        }
        Leeway::Value => {
            let is_value = !result.trim().contains('\n') || result.trim_start().starts_with(['[', '{', '(']);
            // A prompt shows a text of several lines as one string.
            if !is_value && unquoted(text.trim()).len() < text.trim().len() {
                return lines(&unquoted(text.trim()).replace("\\n", "\n")) == lines(result);
            }
            let wanted = value_of(result);
            let is_wanted = |text: &str| value_of(text) == wanted;
            is_value && (is_wanted(text) || text.lines().flat_map(values_in_line).any(is_wanted))
        }
        Leeway::Digits => result.trim_end().ends_with([']', '}']) && holds(&bare_digits(text), result, Leeway::Value),
        Leeway::Part => {
            let (text, part) = (steady_output(text), steady_output(unquoted(result.trim())));
            let joins = |c: char| c.is_alphanumeric() || "._-".contains(c);
            !part.is_empty()
                && text
                    .match_indices(&part)
                    .any(|(at, _)| !text[..at].ends_with(joins) && !text[at + part.len()..].starts_with(joins))
        }
    }
}

fn bare_digits(text: &str) -> String {
    pattern!(r#"['"]([0-9]+)['"]"#).replace_all(text, "$1").into_owned()
}

pub fn is_gap(line: &str) -> bool {
    matches!(line.trim(), "..." | "[...]" | "…" | "(...)")
}

pub fn lines(text: &str) -> Vec<String> {
    steady_output(text).lines().map(|line| line.trim_end().to_owned()).skip_while(String::is_empty).collect()
}

/// A line, and what follows its label or stands inside its wrapper.
fn values_in_line(line: &str) -> impl Iterator<Item = &str> {
    let wrapped = pattern!(
        r"^(?:Ok|Some|Decimal)\((.*)\)$|^(.*) <nil>$|^(?:\[[^\]]*\] [^=]*|[A-Za-z][\w ()[:^ascii:]]*)(?::| =| ->) +(.+)$"
    );
    let inner = wrapped.captures(line.trim()).and_then(|found| found.iter().skip(1).flatten().next());
    [line].into_iter().chain(inner.map(|inner| inner.as_str()))
}

fn unquoted(text: &str) -> &str {
    // Python 2 marks its text with a `u`.
    let inside = |quote: char| {
        text.strip_prefix('u')
            .unwrap_or(text)
            .strip_prefix(quote)?
            .strip_suffix(quote)
            .filter(|inner| !inner.contains(quote))
    };
    ['\'', '"', '`'].into_iter().find_map(inside).unwrap_or(text)
}

/// Text keeps its spaces, while a structure's layout is the printer's choice.
fn value_of(text: &str) -> Vec<String> {
    let text = steady_output(text.trim());
    let inner = unquoted(&text);
    match inner.len() == text.len() && text.ends_with([']', '}', ')']) {
        true => with_sorted_sets(tokens(&text)),
        false if ["true", "false"].contains(&inner.to_lowercase().as_str()) => vec![inner.to_lowercase()],
        false => vec![inner.to_owned()],
    }
}

fn tokens(text: &str) -> Vec<String> {
    let token_form =
        pattern!(r#"\bu?'(?:[^'\\\n]|\\.)*'|'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|\w+::|[\w.[:^ascii:]]+|\S"#);
    let mut all: Vec<String> = Vec::new();
    for token in token_form.find_iter(text).map(|token| token.as_str()).filter(|token| !token.ends_with("::")) {
        if matches!(token, "]" | "}") && all.last().is_some_and(|last| last == ",") {
            all.pop();
        }
        // JSON quotes the keys that Node prints bare.
        if let Some(key) =
            all.last_mut().filter(|key| token == ":" && key.trim_matches('\'').starts_with(char::is_alphabetic))
        {
            *key = key.trim_matches('\'').to_owned();
        }
        let string = token.strip_prefix('u').filter(|rest| rest.starts_with('\'')).unwrap_or(token);
        let is_string = string.len() > 1 && string.starts_with(['\'', '"']);
        all.push(if is_string { format!("'{}'", &string[1..string.len() - 1]) } else { token.into() });
    }
    all
}

/// Sets are printed in any order. A map's order can be the bug, so it stays.
fn with_sorted_sets(tokens: Vec<String>) -> Vec<String> {
    let mut outer: Vec<Vec<String>> = Vec::new();
    let mut current = Vec::new();
    for token in tokens {
        if matches!(token.as_str(), "{" | "[" | "(") {
            outer.push(std::mem::take(&mut current));
        } else if matches!(token.as_str(), "}" | "]" | ")") && !outer.is_empty() {
            let mut items: Vec<String> = current.split(|token| token == ",").map(|item| item.join(" ")).collect();
            if token == "}" && !current.iter().any(|token| token == ":") {
                items.sort();
            }
            current = outer.pop().unwrap_or_default();
            current.push(format!("({}{token}", items.join(",")));
        } else {
            current.push(token);
        }
    }
    outer.into_iter().flatten().chain(current).collect()
}
