//! Regular expressions that are written in the source.

use regex::Regex;

/// Spaces, punctuation, arrows and emoji. The letters of other scripts are neither this nor `\w`.
const SIGN: &str =
    r"(?-i:[\x00-/:-@\[-^`{-\u{bf}\u{2000}-\u{2bff}\u{3000}-\u{303f}\u{fe0f}\u{ff01}-\u{ff0f}\u{1f000}-\u{1faff}])";

/// A first branch that matches nothing. Having no literal and over 30 states, it keeps the regex crate from building
/// prefilters and a full DFA. They were most of the time of compiling, and never pay on texts as short as ours.
const LEAN: &str = r"\A\z[\x0e-\x1f]{30}\z|";

/// Joins its parts to a regular expression that is compiled once, when it is first matched against.
///
/// `\w`, `\d`, `\s` and `\b` know only ASCII, which compiles many times faster and keeps matching fast on any text.
/// Where a name may be in any script, write `[\w[:^ascii:]]`.
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| $crate::pattern::compile(&[$($part),+]));
        &PATTERN
    }};
}

pub fn compile(parts: &[&str]) -> Regex {
    let mut narrowed = String::from(LEAN);
    let mut letters = parts.iter().flat_map(|part| part.chars());
    while let Some(letter) = letters.next() {
        match (letter == '\\').then(|| letters.next()).flatten() {
            Some('w') => narrowed += "[[:word:]]",
            Some('W') => narrowed += SIGN,
            Some('d') => narrowed += "[0-9]",
            Some('s') => narrowed += "[[:space:]]",
            Some('S') => narrowed += "[^[:space:]]",
            Some('b') => narrowed += r"(?-u:\b)",
            Some('B') => narrowed += r"(?-u:\B)",
            escaped => narrowed.extend([letter].into_iter().chain(escaped)),
        }
    }
    Regex::new(&narrowed).expect("a valid pattern")
}

#[cfg(test)]
mod tests {
    #[test]
    fn classes_are_narrowed_and_nothing_else_changes() {
        assert_eq!(pattern!(r"\w+", r"\d").find("é a1٣").map(|found| found.as_str()), Some("a1"));
        assert!(pattern!(r"^C:\\data$").is_match(r"C:\data"));
        assert!(pattern!(r"(?i)^\W+$").is_match("❌ - ") && !pattern!(r"\W").is_match("版本"));
        assert!(!pattern!("a").is_match("") && !pattern!("a").is_match(&"\x0e".repeat(30)));
    }
}
