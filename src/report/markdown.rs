//! Keeps anyone's text text in Markdown: no markup, no HTML, no mention and no link to an issue.

use super::one_line;

const MAX_INLINE: usize = 1000;
/// GitHub finds mentions and references after it has undone escapes, so only a character between stops them.
const WORD_JOINER: char = '\u{2060}';

/// For prose, on one line. It is safe in a table's cell too.
pub fn text(text: &str) -> String {
    let line = one_line(text, MAX_INLINE);
    let mut escaped = String::new();
    for (at, character) in line.char_indices() {
        let (before, after) = (&line[..at], &line[at + character.len_utf8()..]);
        let starts_a_list = before.chars().all(|c| c.is_ascii_digit()) && "+-.)=".contains(character);
        if r"\`*_[]<>|~&#$".contains(character) || starts_a_list {
            escaped.push('\\');
        }
        escaped.push(character);
        let links = match character {
            '@' | '#' => true,
            ':' => after.starts_with("//"),
            '.' => before.to_lowercase().ends_with("www"),
            '-' => before.to_lowercase().ends_with("gh"),
            _ => false,
        };
        escaped.extend(links.then_some(WORD_JOINER));
    }
    escaped
}

/// For code within a line.
pub fn code(text: &str) -> String {
    let line = one_line(text, MAX_INLINE);
    let ticks = "`".repeat(longest_run_of_ticks(&line) + 1);
    let padding = if line.is_empty() || line.starts_with('`') || line.ends_with('`') { " " } else { "" };
    format!("{ticks}{padding}{line}{padding}{ticks}")
}

/// For code in a table's cell.
pub fn cell_code(text: &str) -> String {
    code(text).replace('|', r"\|")
}

/// A block of at most about `most` characters, with the middle of a longer text left out. `language` is ours.
pub fn fence(language: &str, text: &str, most: usize) -> String {
    let mut kept: Vec<char> = text.trim_end().chars().filter(|&c| !c.is_control() || c == '\n' || c == '\t').collect();
    if kept.len() > most {
        kept.splice(most / 2..kept.len() - most / 2, "\n[…]\n".chars());
    }
    let text = String::from_iter(kept);
    let ticks = "`".repeat((longest_run_of_ticks(&text) + 1).max(3));
    format!("{ticks}{language}\n{text}\n{ticks}")
}

fn longest_run_of_ticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
