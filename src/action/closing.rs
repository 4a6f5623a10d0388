//! Finds the issues that a pull request says it closes.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::Regex;

use crate::github::{IssueRef, RepoName, Server};

static CLOSES: LazyLock<Regex> = LazyLock::new(|| {
    let address = r"(?:[\w.-]+/[\w.-]+)?#\d+|https?://\S+?/issues/\d+";
    Regex::new(&format!(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+(?:({address})|GH-(\d+))\b"))
        .expect("a valid pattern")
});

/// Those after one of GitHub's keywords, in their order. Code and the HTML comments of a template do not count.
pub fn find(description: &str, here: &RepoName, server: &Server) -> Vec<IssueRef> {
    let (mut prose, mut in_code) = (String::new(), false);
    for event in Parser::new(description.trim_start_matches('\u{feff}')) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) if !in_code => prose += &text,
            Event::Start(Tag::Link { dest_url, .. }) => prose += &format!("{dest_url} "),
            Event::Start(Tag::Emphasis | Tag::Strong) | Event::End(TagEnd::Emphasis | TagEnd::Strong) => {}
            _ => prose.push('\n'),
        }
    }
    let mut issues = Vec::new();
    for address in CLOSES.captures_iter(&prose).filter_map(|found| found.get(1).or(found.get(2))) {
        if let Ok((issue, web)) = IssueRef::parse(address.as_str(), Some(here))
            && web.is_none_or(|web| server.serves(&web))
            && !issues.contains(&issue)
        {
            issues.push(issue);
        }
    }
    issues
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_keyword_in_prose_closes_an_issue() {
        let server = Server::configured(|_| None, None).unwrap();
        let cases = [
            ("\u{feff}Fixes #1, closes: o/r#2\r\n- RESOLVED GH-3 and fix #1", "o/r#1 o/r#2 o/r#3"),
            ("**Fixes** https://github.com/o/r/issues/4#issuecomment-1.", "o/r#4"),
            ("Closes [the crash](https://github.com/o/other/issues/5)", "o/other#5"),
            ("Fixes #1, #2", "o/r#1"),
            ("See #1. Prefixes #2. Fixes #3x. Fixes #\n\n4", ""),
            ("<!-- Fixes #1 -->\n`fixes #2`\n```\nfixes #3\n```\nFixes # (issue)", ""),
            ("Fixes https://example.com/o/r/issues/1", ""),
        ];
        for (description, expected) in cases {
            let found: Vec<_> =
                find(description, &"o/r".parse().unwrap(), &server).iter().map(ToString::to_string).collect();
            assert_eq!(found.join(" "), expected, "{description}");
        }
    }
}
