//! Regular expressions that are written in the source.

use regex::Regex;

/// Spaces, punctuation, arrows and emoji. The letters of other scripts are neither this nor `\w`.
const SIGN: &str =
    r"(?-i:[\x00-/:-@\[-^`{-\u{bf}\u{2000}-\u{2bff}\u{3000}-\u{303f}\u{fe0f}\u{ff01}-\u{ff0f}\u{1f000}-\u{1faff}])";

/// The regex crate builds prefilters for a pattern whose every branch has a literal, and a full DFA for one of up to 30
/// states. They were most of the time of compiling, and never pay on texts as short as ours. This branch matches
/// nothing, has no literal, and adds the states that a short pattern lacks.
fn idle_branch(length: usize) -> String {
    format!(r"\A\z[\x0e-\x1f]{{{}}}\z|", if length < 60 { 24 } else { 1 })
}

/// Joins its parts to a regular expression that is compiled once, when it is first matched against.
///
/// `\w`, `\d`, `\s` and `\b` know only ASCII, which compiles many times faster and keeps matching fast on any text.
/// Compiling still costs as much as matching a thousand lines, so a cheap test goes before a pattern that is seldom needed.
/// `Captures::extract` panics on these patterns, since their idle branch has no groups.
/// Where a name may be in any script, write `[\w[:^ascii:]]`.
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| $crate::pattern::compile(&[$($part),+]));
        &PATTERN
    }};
}

pub fn compile(parts: &[&str]) -> Regex {
    let mut narrowed = idle_branch(parts.iter().map(|part| part.len()).sum());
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
        assert!(!pattern!("a").is_match("") && !pattern!("a").is_match(&"\x0e".repeat(24)));
    }
}
