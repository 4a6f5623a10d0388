//! The hidden first line by which ReproForge knows its comments, what each has asked, and what it remembers.

use std::fmt;

use sha2::{Digest, Sha256};

use crate::github::Comment;
use crate::report::{Report, ReproducerOrigin};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Result,
    Questions,
    /// Says that a fixed or closed bug shows.
    Comeback,
}

#[derive(Debug, Clone)]
pub struct Marker {
    pub kind: Kind,
    /// A short hash of each question.
    asked: Vec<String>,
    /// [`reproducer_hash`] of the result.
    pub reproducer: Option<String>,
    /// A `KnownBug`, as a word.
    pub memory: Option<String>,
}

impl Marker {
    pub fn new(kind: Kind, questions: &[String]) -> Self {
        Self { kind, asked: questions.iter().map(|question| hash(question)).collect(), reproducer: None, memory: None }
    }

    pub fn of(comment: &Comment) -> Option<Self> {
        let line = comment.text().lines().next()?.strip_prefix("<!-- reproforge:")?.strip_suffix("-->")?;
        let mut words = line.split_whitespace();
        let kind = match words.next()? {
            "result" => Kind::Result,
            "questions" => Kind::Questions,
            "comeback" => Kind::Comeback,
            _ => return None,
        };
        let values = |key| words.clone().filter_map(move |word| word.strip_prefix(key)).map(String::from);
        Some(Self {
            kind,
            asked: values("asked=").collect(),
            reproducer: values("reproducer=").next(),
            memory: values("memory=").next(),
        })
    }

    pub fn has_asked(&self, question: &str) -> bool {
        self.asked.contains(&hash(question))
    }
}

impl fmt::Display for Marker {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.kind {
            Kind::Result => "result",
            Kind::Questions => "questions",
            Kind::Comeback => "comeback",
        };
        write!(f, "<!-- reproforge:{kind} ")?;
        self.asked.iter().try_for_each(|hash| write!(f, "asked={hash} "))?;
        self.reproducer.iter().try_for_each(|hash| write!(f, "reproducer={hash} "))?;
        self.memory.iter().try_for_each(|word| write!(f, "memory={word} "))?;
        f.write_str("-->")
    }
}

/// Of the report's code and its claim. The lines that were added to the code depend on the checkout, and stay out.
pub fn reproducer_hash(report: &Report) -> Option<String> {
    let reproducer = report.reproducer.as_ref().filter(|reproducer| reproducer.origin == ReproducerOrigin::Report)?;
    let is_written = |line: &&str| {
        !line.trim().is_empty() && !reproducer.added_lines.iter().any(|added| added.trim() == line.trim())
    };
    let lines: Vec<&str> = reproducer.source.lines().filter(is_written).chain(report.claim.as_deref()).collect();
    Some(hex::encode(&Sha256::digest(lines.join("\n"))[..16]))
}

fn hash(question: &str) -> String {
    hex::encode(&Sha256::digest(question)[..4])
}
