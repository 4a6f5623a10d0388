//! What ReproForge remembers of a bug. It is a lead and never a proof: whatever it says is run again before it counts.

use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::config::Step;
use crate::issue::IssueText;
use crate::language::{Installs, LanguageId, Snippet, TextFile};
use crate::verdict::Claim;

/// A run on a side branch must not push out the one on the default branch.
const MOST_COMMITS: usize = 4;
/// Of the word in a comment.
const MAX_WORD_BYTES: usize = 12_000;
const MAX_JSON_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct KnownBug {
    /// The address of its issue.
    pub issue: Option<String>,
    /// [`gist_of`] the report when the reproducer was frozen.
    pub gist: String,
    /// Where it was reproduced, newest first.
    pub commits: Vec<String>,
    pub was_flaky: bool,
    /// The last commit that was proven to fix it.
    pub fixed_by: Option<String>,
    pub reproducer: Option<KnownReproducer>,
    /// Its issue is closed, and the only question is whether it is back.
    #[serde(skip)]
    pub is_only_watched: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KnownReproducer {
    pub claim: Claim,
    /// The reproducer is this or `commands`.
    pub snippet: Option<Snippet>,
    pub commands: Vec<Step>,
    pub inputs: Vec<TextFile>,
    pub languages: Vec<LanguageId>,
    pub installs: Installs,
    /// A maintainer or an agent had a part in it, so reading the report again would not bring it back.
    pub is_given: bool,
    pub is_agents: bool,
}

/// A hash of the report's body, and of those of its replies that show code, output or a link.
pub fn gist_of(text: &IssueText) -> String {
    let shows_something = |reply: &&String| pattern!(r"(?m)`|https?://|^(?:>>>|\$ |~~~|    |\t)").is_match(reply);
    let posts = [&text.body].into_iter().chain(text.replies.iter().filter(shows_something));
    let lines: Vec<&str> = posts.flat_map(|post| post.trim_start_matches('\u{feff}').trim().lines()).collect();
    hex::encode(&Sha256::digest(lines.join("\n"))[..16])
}

impl KnownBug {
    pub fn seen_at(&mut self, commit: &str) {
        self.commits.retain(|known| known != commit);
        self.commits.insert(0, commit.into());
        self.commits.truncate(MOST_COMMITS);
    }

    /// With what `other` knows besides.
    pub fn joined(mut self, other: Self) -> Self {
        let more: Vec<String> = other.commits.into_iter().filter(|commit| !self.commits.contains(commit)).collect();
        self.commits.extend(more);
        self.was_flaky |= other.was_flaky;
        self.is_only_watched |= other.is_only_watched;
        self.fixed_by = self.fixed_by.or(other.fixed_by);
        if self.reproducer.is_none() {
            (self.gist, self.reproducer) = (other.gist, other.reproducer);
        }
        self
    }

    /// As one word that can stand in an HTML comment. A reproducer that is too large for one is left out.
    pub fn to_word(&self) -> String {
        let json = serde_json::to_vec(self).expect("it is plain data");
        let mut packed = DeflateEncoder::new(Vec::new(), Compression::best());
        let word = STANDARD.encode(packed.write_all(&json).and_then(|()| packed.finish()).unwrap_or_default());
        match self.reproducer.is_some() && (word.len() > MAX_WORD_BYTES || json.len() as u64 > MAX_JSON_BYTES) {
            true => Self { reproducer: None, ..self.clone() }.to_word(),
            false => word,
        }
    }

    pub fn of_word(word: &str) -> Option<Self> {
        let (packed, mut json) = (STANDARD.decode(word).ok()?, Vec::new());
        DeflateDecoder::new(packed.as_slice()).take(MAX_JSON_BYTES).read_to_end(&mut json).ok()?;
        Self::of_json(&json)
    }

    /// Git gets no more of it than full ids, and a sandbox no file outside its workspace.
    pub fn of_json(json: &[u8]) -> Option<Self> {
        let known: Self = serde_json::from_slice(json).ok()?;
        let is_id = |commit: &String| pattern!("^[0-9a-f]{40}$").is_match(commit);
        let is_inside = |file: &TextFile| file.path.split('/').all(|part| !["", ".."].contains(&part));
        let inputs = known.reproducer.iter().flat_map(|reproducer| &reproducer.inputs);
        (known.commits.iter().chain(&known.fixed_by).all(is_id) && inputs.into_iter().all(is_inside)).then_some(known)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_input(path: &str, text: String) -> KnownBug {
        let reproducer = KnownReproducer {
            claim: Claim::CommandFails,
            snippet: None,
            commands: vec![Step::new("make --> x")],
            inputs: vec![TextFile { path: path.into(), text }],
            languages: Vec::new(),
            installs: Installs::default(),
            is_given: false,
            is_agents: false,
        };
        KnownBug { commits: vec!["a".repeat(40)], reproducer: Some(reproducer), ..KnownBug::default() }
    }

    #[test]
    fn it_comes_back_from_a_word_whole_or_without_a_reproducer_that_is_too_large() {
        let small = with_input("in.txt", "<!-- é -->".into());
        assert!(!small.to_word().contains(['-', '>', ' ']));
        assert_eq!(KnownBug::of_word(&small.to_word()), Some(small));
        let noise = std::iter::repeat_with(fastrand::alphanumeric).take(30_000).collect();
        for large in [noise, "a".repeat(2 << 20)].map(|text| with_input("in.txt", text)) {
            assert_eq!(KnownBug::of_word(&large.to_word()), Some(KnownBug { reproducer: None, ..large }));
        }
    }

    #[test]
    fn what_reproforge_would_not_have_written_is_no_memory() {
        let revision = KnownBug { commits: vec!["HEAD~1".into()], ..KnownBug::default() };
        for word in ["", "AAAA", &revision.to_word(), &with_input("../x", String::new()).to_word()] {
            assert_eq!(KnownBug::of_word(word), None, "{word}");
        }
    }

    #[test]
    fn only_a_reply_that_shows_something_changes_the_gist() {
        let gist = |body: &str, reply: &str| {
            gist_of(&IssueText { body: body.into(), replies: vec![reply.into()], ..IssueText::default() })
        };
        assert_eq!(gist("a\nb", "Any news?"), gist("\u{feff}a\r\nb\r\n", "Thanks."));
        assert_ne!(gist("a\nb", "Any news?"), gist("a\nb", "I meant `f(2)`."));
    }
}
