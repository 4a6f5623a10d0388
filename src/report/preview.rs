//! What a dry run shows: all that a run would do, with nothing done.

use serde::{Deserialize, Serialize};

use super::markdown::{code, fence, text};
use super::one_line;
use crate::language::TextFile;

const MAX_LINE: usize = 400;
const MAX_BLOCK: usize = 20_000;
const NOTHING_RAN: &str = "This is a dry run: nothing was run.";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preview {
    /// In the order in which they would be tried.
    pub hypotheses: Vec<PlannedHypothesis>,
    pub quotes: Vec<ListedQuote>,
    /// `None` when none can be chosen. A note says why.
    pub image: Option<PlannedImage>,
    pub setup: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlannedHypothesis {
    pub files: Vec<TextFile>,
    pub steps: Vec<String>,
}

/// A text of the report that might be a result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListedQuote {
    pub text: String,
    pub line: usize,
    /// What the words around it say of it.
    pub role: String,
    /// Whether the report offers it as a result.
    pub is_result: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlannedImage {
    pub name: String,
    pub reason: String,
}

/// Anyone's text, which each form keeps text in its own way.
enum Part {
    Heading(String),
    Sentence(String),
    Named(&'static str, String),
    Block(String),
}

impl Preview {
    pub fn in_text(&self) -> String {
        let indented = |line: &str| {
            let shown: String = line.chars().filter(|&c| !c.is_control() || c == '\t').collect();
            format!("    | {shown}")
        };
        let lines = self.parts().into_iter().map(|part| match part {
            Part::Heading(title) => format!("\n{title}"),
            Part::Sentence(words) => format!("  {}", one_line(&words, MAX_LINE)),
            Part::Named(label, name) => format!("  {label} {}", one_line(&name, MAX_LINE)),
            Part::Block(block) => block.lines().map(indented).collect::<Vec<_>>().join("\n"),
        });
        [NOTHING_RAN.to_owned()].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
    }

    pub fn in_markdown(&self) -> String {
        let parts = self.parts().into_iter().map(|part| match part {
            Part::Heading(title) => format!("## {title}"),
            Part::Sentence(words) => text(&words),
            Part::Named(label, name) => format!("{label} {}", code(&name)),
            Part::Block(block) => fence("text", &block, MAX_BLOCK),
        });
        [format!("# ReproForge\n\n{NOTHING_RAN}")].into_iter().chain(parts).collect::<Vec<_>>().join("\n\n")
    }

    fn parts(&self) -> Vec<Part> {
        let mut parts = Vec::new();
        for (number, PlannedHypothesis { files, steps }) in (1..).zip(&self.hypotheses) {
            parts.push(Part::Heading(format!("Would try, {number} of {}", self.hypotheses.len())));
            for file in files {
                parts.extend([Part::Named("File", file.path.clone()), Part::Block(file.text.clone())]);
            }
            parts.extend([Part::Sentence("Steps".into()), Part::Block(steps.join("\n"))]);
        }
        let quote = |quote: &ListedQuote| {
            let offered = if quote.is_result { ", offered as a result" } else { "" };
            [Part::Sentence(format!("Line {}: {}{offered}", quote.line, quote.role)), Part::Block(quote.text.clone())]
        };
        let image = |image: &PlannedImage| {
            [Part::Named("Name:", image.name.clone()), Part::Sentence(format!("Why: {}", image.reason))]
        };
        let sections: [(&str, Vec<Part>); 4] = [
            ("Quotes", self.quotes.iter().flat_map(quote).collect()),
            ("Image", self.image.iter().flat_map(image).collect()),
            ("Set-up", Vec::from_iter((!self.setup.is_empty()).then(|| Part::Block(self.setup.join("\n"))))),
            ("Notes", self.notes.iter().cloned().map(Part::Sentence).collect()),
        ];
        for (title, body) in sections.into_iter().filter(|(_, body)| !body.is_empty()) {
            parts.push(Part::Heading(title.into()));
            parts.extend(body);
        }
        parts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_show_every_part_and_keep_text_text() {
        let files = vec![TextFile { path: "a`b.txt".into(), text: "  one\r\n```\n# two\u{1b}[2J\n".into() }];
        let preview = Preview {
            hypotheses: vec![PlannedHypothesis { files, steps: vec!["shop add".into(), "shop total".into()] }],
            quotes: vec![ListedQuote { text: "<b>0</b>".into(), line: 7, role: "wrong".into(), is_result: true }],
            image: Some(PlannedImage { name: "shop:1".into(), reason: "named by --image".into() }),
            setup: vec!["make".into()],
            notes: vec!["Ask @team.".into()],
        };
        insta::assert_snapshot!([preview.in_text(), preview.in_markdown()].join("\n=====\n"));
    }
}
