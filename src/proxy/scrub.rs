//! Takes a key out of a stream, however the stream is cut.

const MASK: u8 = b'*';

pub(super) struct Scrubber {
    key: Vec<u8>,
    /// The end of what came so far, if the key could begin with it. Nothing else waits, so events stay live.
    held: Vec<u8>,
}

impl Scrubber {
    pub fn new(key: &str) -> Self {
        Self { key: key.into(), held: Vec::new() }
    }

    pub fn push(&mut self, chunk: &[u8]) -> Vec<u8> {
        let mut text = [&self.held, chunk].concat();
        let mut at = 0;
        while at < text.len() && (text.len() - at >= self.key.len() || !self.key.starts_with(&text[at..])) {
            if text[at..].starts_with(&self.key) {
                text[at..at + self.key.len()].fill(MASK);
            }
            at += 1;
        }
        self.held = text.split_off(at);
        text
    }

    pub fn finish(self) -> Vec<u8> {
        self.held
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_is_masked_at_every_cut_and_the_rest_is_kept() {
        let text = "sk-sk-a sk-ask-a, sk-";
        for size in 1..=text.len() {
            let mut scrubber = Scrubber::new("sk-a");
            let mut clean: Vec<u8> = text.as_bytes().chunks(size).flat_map(|chunk| scrubber.push(chunk)).collect();
            clean.extend(scrubber.finish());
            assert_eq!(String::from_utf8(clean).unwrap(), "sk-**** ********, sk-");
        }
    }

    #[test]
    fn a_whole_event_is_not_held_back() {
        assert_eq!(Scrubber::new("sk-a").push(b"data: ask\n\n"), b"data: ask\n\n");
    }
}
