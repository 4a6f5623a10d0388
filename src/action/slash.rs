//! Finds `/repro` in a comment.

use pulldown_cmark::{Event, Parser, Tag};

const COMMAND: &str = "/repro";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Slash {
    pub revision: Option<String>,
}

/// The command counts at the start of a line of plain text: not in a quote, a fence, a list, a code span or HTML.
pub fn find(comment: &str) -> Option<Slash> {
    let comment = comment.trim_start_matches('\u{feff}');
    let (mut depth, mut in_paragraph) = (0, false);
    for (event, range) in Parser::new(comment).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                in_paragraph = if depth == 0 { tag == Tag::Paragraph } else { in_paragraph };
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            Event::Text(_) if depth == 1 && in_paragraph => {
                let before = comment[..range.start].rsplit(['\n', '\r']).next().unwrap_or_default();
                let line = comment[range.start..].split(['\n', '\r']).next().unwrap_or_default();
                if let Some(slash) = read_line(line).filter(|_| before.trim().is_empty()) {
                    return Some(slash);
                }
            }
            _ => {}
        }
    }
    None
}

/// One word after the command is a revision. More make a sentence, which is talk about the command.
fn read_line(line: &str) -> Option<Slash> {
    let words: Vec<_> = line.split_whitespace().take(3).collect();
    let (command, rest) = words.split_first()?;
    (command.eq_ignore_ascii_case(COMMAND) && rest.len() <= 1)
        .then(|| Slash { revision: rest.first().map(|word| word.trim_matches('`').to_owned()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_is_found_with_its_revision() {
        let cases = [
            ("/repro", None),
            ("\u{feff} /Repro \r\n\r\nPlease.", None),
            ("Thanks!\n/repro v1.4.2", Some("v1.4.2")),
            ("> quoted\n\n/repro `fix/__init__`\n```python\nprint(1)\n```", Some("fix/__init__")),
            ("/repro fix/*a*_b", Some("fix/*a*_b")),
        ];
        for (comment, revision) in cases {
            assert_eq!(find(comment), Some(Slash { revision: revision.map(Into::into) }), "{comment:?}");
        }
    }

    #[test]
    fn a_mention_of_the_command_is_none() {
        let comments = [
            "> /repro",
            "> quoted\n/repro",
            "```\n/repro\n```",
            "~~~\n/repro",
            "    /repro",
            "`/repro`",
            "`a\n/repro\nb`",
            "- /repro",
            "<!--\n/repro\n-->",
            "Type /repro",
            "*Type* /repro",
            "/reproduce",
            "/repro does not work",
            "",
        ];
        for comment in comments {
            assert_eq!(find(comment), None, "{comment:?}");
        }
    }
}
