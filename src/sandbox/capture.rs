//! Cuts a stream into sections at the script's markers, in bounded memory.

use std::collections::VecDeque;

use aho_corasick::AhoCorasick;

use super::Tap;
use crate::config::Redactor;

const HEAD_BYTES: usize = 128 << 10;
/// A failure is printed last, so the tail gets more.
const TAIL_BYTES: usize = 384 << 10;
const CODE_DIGITS: usize = 3;

/// The head and the tail of an output of any length.
#[derive(Debug, Default)]
pub(super) struct Clipped {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    left_out: u64,
    /// For data that has no use for its tail: how much of its head to keep.
    whole_up_to: Option<usize>,
}

impl Clipped {
    pub fn whole_up_to(bytes: usize) -> Self {
        Self { whole_up_to: Some(bytes), ..Self::default() }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let (head_limit, tail_limit) = self.whole_up_to.map_or((HEAD_BYTES, TAIL_BYTES), |limit| (limit, 0));
        let (head, rest) = bytes.split_at(bytes.len().min(head_limit - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(tail_limit);
        self.tail.drain(..excess);
        self.left_out += excess as u64;
    }

    pub fn is_whole(&self) -> bool {
        self.left_out == 0
    }

    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// Secrets are looked for here, in the whole of what was kept, so that no chunk's boundary can hide one.
    pub fn into_text(mut self, redactor: &Redactor) -> String {
        if self.is_whole() {
            self.head.extend(self.tail);
            return String::from_utf8_lossy(&redactor.bytes(&self.head)).into_owned();
        }
        // Half a secret cannot be recognised, so whatever lies that close to the cut goes too.
        let (head, tail) = (redactor.bytes(&self.head), redactor.bytes(self.tail.make_contiguous()));
        let (of_head, of_tail) = (redactor.reach().min(head.len()), redactor.reach().min(tail.len()));
        let gap = format!("\n[{} bytes left out]\n", self.left_out + (of_head + of_tail) as u64);
        String::from_utf8_lossy(&[&head[..head.len() - of_head], gap.as_bytes(), &tail[of_tail..]].concat())
            .into_owned()
    }
}

pub(super) struct Splitter {
    marker: AhoCorasick,
    marker_length: usize,
    /// May be the start of a marker.
    pending: Vec<u8>,
    pub sections: Vec<Clipped>,
    /// The exit code of each section that has ended.
    pub codes: Vec<i32>,
    pub tap: Option<Tap>,
}

impl Splitter {
    pub fn new(marker: &str, sections: Vec<Clipped>) -> Self {
        let finder = AhoCorasick::new([marker]).expect("one short pattern");
        Self {
            marker: finder,
            marker_length: marker.len(),
            pending: Vec::new(),
            sections,
            codes: Vec::new(),
            tap: None,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.pending.extend_from_slice(bytes);
        while let Some(found) = self.marker.find(&self.pending) {
            let Some(digits) = self.pending.get(found.end()..found.end() + CODE_DIGITS) else { break };
            let code = String::from_utf8_lossy(digits).parse().unwrap_or(-1);
            self.release(found.start());
            self.pending.drain(..self.marker_length + CODE_DIGITS);
            self.codes.push(code);
        }
        // No marker spans a line's end, and a tap must not wait for the rest of a line.
        let whole_lines = self.pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        self.release(self.pending.len().saturating_sub(self.marker_length + CODE_DIGITS).max(whole_lines));
    }

    pub fn finish(&mut self) {
        self.release(self.pending.len());
    }

    fn release(&mut self, length: usize) {
        if let Some(section) = self.sections.get_mut(self.codes.len()) {
            section.push(&self.pending[..length]);
        }
        if let Some(tap) = self.tap.as_ref().filter(|_| self.codes.len() == Tap::SECTION) {
            tap.hear(&self.pending[..length]);
        }
        self.pending.drain(..length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_are_found_across_any_chunk_boundary() {
        let stream = b"oneMARK000MARK999tMARwo\nMARK137cut sho";
        for size in 1..stream.len() {
            let mut splitter = Splitter::new("MARK", (0..4).map(|_| Clipped::default()).collect());
            stream.chunks(size).for_each(|chunk| splitter.push(chunk));
            splitter.finish();
            assert_eq!(splitter.codes, [0, 999, 137]);
            let texts: Vec<String> =
                splitter.sections.into_iter().map(|section| section.into_text(&Redactor::default())).collect();
            assert_eq!(texts, ["one", "", "tMARwo\n", "cut sho"]);
        }
    }

    #[test]
    fn no_part_of_a_secret_is_left_at_a_chunk_boundary_or_at_the_cut() {
        let redactor = Redactor::new(["ABCDEFGHIJK"]);
        for (repeats, shift) in [(3, 0), (60_000, 0), (60_000, 5)] {
            let mut clipped = Clipped::default();
            let stream = [".".repeat(shift), "ABCDEFGHIJK".repeat(repeats), ".".repeat(shift)].concat();
            stream.as_bytes().chunks(7).for_each(|chunk| clipped.push(chunk));
            let text = clipped.into_text(&redactor);
            assert!(text.contains("[redacted]") && !text.contains(char::is_uppercase));
        }
    }

    #[test]
    fn a_flood_keeps_its_head_and_its_tail() {
        let mut clipped = Clipped::default();
        clipped.push(b"first");
        (0..100).for_each(|_| clipped.push(&[b'.'; 50_000]));
        clipped.push(b"last");
        let text = clipped.into_text(&Redactor::default());
        assert!(text.starts_with("first") && text.ends_with("last") && text.contains("[4475721 bytes left out]"));
        assert!(text.len() < HEAD_BYTES + TAIL_BYTES + 50);
    }
}
