//! The bug report that a run is about.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::one_line;
use crate::issue::IssueText;
use crate::verdict::Claim;

const MAX_TITLE: usize = 300;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct IssueFacts {
    pub title: String,
    /// Null for a file, as are the number and the author.
    pub url: Option<String>,
    pub number: Option<u64>,
    pub author: Option<String>,
    /// RFC 3339.
    pub reported_at: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReportedResults {
    /// The error, or the wrong result.
    pub actual: Option<String>,
    pub expected: Option<String>,
}

impl IssueFacts {
    pub fn of(text: &IssueText) -> Self {
        Self {
            title: one_line(title_of(&text.body), MAX_TITLE),
            url: text.url.clone(),
            number: text.url.as_ref().and_then(|url| url.rsplit('/').next()?.parse().ok()),
            author: text.author.clone(),
            reported_at: text.reported_at.clone(),
        }
    }
}

impl ReportedResults {
    pub fn of(claim: &Claim) -> Option<Self> {
        match claim {
            Claim::Failure(error) => {
                let parts = error.type_name.iter().chain(&error.message).cloned();
                Some(Self { actual: Some(parts.reduce(|name, message| format!("{name}: {message}"))?), expected: None })
            }
            Claim::WrongOutput(output) => {
                Some(Self { actual: output.actual.clone(), expected: output.expected.clone() })
            }
            _ => None,
        }
    }
}

/// That of the front matter, else the first line after it.
fn title_of(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let (front_matter, rest) = text.strip_prefix("---").and_then(|text| text.split_once("\n---")).unwrap_or(("", text));
    let stated =
        front_matter.lines().find_map(|line| Some(line.strip_prefix("title:")?.trim().trim_matches(['"', '\''])));
    let mut lines = rest.split(['\n', '\r']).map(|line| line.trim_start_matches('#').trim());
    stated.or_else(|| lines.find(|line| !line.is_empty())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::title_of;

    #[test]
    fn a_file_has_its_title_where_people_put_it() {
        for text in
            ["\r\n# Crash\r\nText", "Crash\rText", "---\r\ntitle: 'Crash'\r\n---\r\n# Bug", "---\na: b\n---\n\nCrash"]
        {
            assert_eq!(title_of(text), "Crash", "{text}");
        }
    }
}
