//! The hidden first line by which ReproForge knows its comments, and the questions that each has asked.

use std::fmt;

use sha2::{Digest, Sha256};

use crate::github::Comment;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Result,
    Questions,
}

#[derive(Debug, Clone)]
pub struct Marker {
    pub kind: Kind,
    /// A short hash of each question.
    asked: Vec<String>,
}

impl Marker {
    pub fn new(kind: Kind, questions: &[String]) -> Self {
        Self { kind, asked: questions.iter().map(|question| hash(question)).collect() }
    }

    pub fn of(comment: &Comment) -> Option<Self> {
        let line = comment.text().lines().next()?.strip_prefix("<!-- reproforge:")?.strip_suffix("-->")?;
        let mut words = line.split_whitespace();
        let kind = match words.next()? {
            "result" => Kind::Result,
            "questions" => Kind::Questions,
            _ => return None,
        };
        Some(Self { kind, asked: words.filter_map(|word| word.strip_prefix("asked=")).map(Into::into).collect() })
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
        };
        write!(f, "<!-- reproforge:{kind} ")?;
        self.asked.iter().try_for_each(|hash| write!(f, "asked={hash} "))?;
        f.write_str("-->")
    }
}

fn hash(question: &str) -> String {
    hex::encode(&Sha256::digest(question)[..4])
}
