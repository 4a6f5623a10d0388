//! Removes secret values from text, in the forms that programs print them in.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::bytes::{Regex, RegexBuilder};
use serde::Serialize;
use serde_json::Value;

pub const PLACEHOLDER: &str = "[redacted]";
/// A shorter value is found in ordinary words, and taking it out of them would change what a run is judged on.
pub const MIN_SECRET_BYTES: usize = 6;
pub const MAX_SECRET_BYTES: usize = 16 << 10;
/// A shorter line of a secret, such as a JSON key's `"type": "token",`, gives nothing away.
const MIN_LINE_BYTES: usize = 20;
/// The longest form is base64 that was then URL-encoded, or a `\u00XX` for each byte.
const MAX_GROWTH: usize = 6;

#[derive(Clone, Default)]
pub struct Redactor {
    /// One for each value, so that values that overlap are both found.
    patterns: Vec<Regex>,
    reach: usize,
}

impl Redactor {
    /// Each value must be within [`MAX_SECRET_BYTES`].
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let values: Vec<&str> = values.into_iter().filter(|value| value.trim().len() >= MIN_SECRET_BYTES).collect();
        let compile = |value: &&str| {
            let mut pattern = RegexBuilder::new(&forms(value).join("|"));
            pattern.unicode(false).size_limit(256 << 20).build().expect("a pattern of escaped bytes")
        };
        let reach = values.iter().map(|value| value.len() * MAX_GROWTH).max().unwrap_or(0);
        Self { patterns: values.iter().map(compile).collect(), reach }
    }

    /// How far a secret can reach across a place where text was cut.
    pub fn reach(&self) -> usize {
        self.reach
    }

    pub fn finds(&self, text: &str) -> bool {
        self.patterns.iter().any(|pattern| pattern.is_match(text.as_bytes()))
    }

    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let found = self.patterns.iter().flat_map(|pattern| pattern.find_iter(bytes));
        let mut found: Vec<(usize, usize)> = found.map(|found| (found.start(), found.end())).collect();
        if found.is_empty() {
            return bytes.into();
        }
        found.sort_unstable();
        let (mut clean, mut done) = (Vec::with_capacity(bytes.len()), 0);
        for (start, end) in found {
            if start >= done {
                clean.extend([&bytes[done..start], PLACEHOLDER.as_bytes()].concat());
            }
            done = done.max(end);
        }
        clean.extend(&bytes[done..]);
        clean.into()
    }

    pub fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned()
    }

    /// The value with each of its strings redacted. Working on the written form could break the JSON.
    pub fn json(&self, value: &impl Serialize) -> serde_json::Result<Value> {
        let mut value = serde_json::to_value(value)?;
        let mut pending = Vec::from_iter((!self.patterns.is_empty()).then_some(&mut value));
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) => *text = self.text(text),
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values_mut()),
                _ => {}
            }
        }
        Ok(value)
    }
}

impl std::fmt::Debug for Redactor {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Redactor({} secrets)", self.patterns.len())
    }
}

/// Patterns for a value, the longer of two that start alike first.
fn forms(value: &str) -> Vec<String> {
    let value = value.trim();
    let lines = value.lines().map(str::trim).filter(|line| *line != value && line.len() >= MIN_LINE_BYTES);
    let plain = [value].into_iter().chain(lines).map(|text| text.bytes().map(spellings).collect());
    let in_base64 = (0..3).map(|offset| base64_at(value.as_bytes(), offset));
    plain.chain(in_base64).chain([format!("(?i:{})", hex::encode(value))]).collect()
}

/// A byte as it is, URL-encoded or escaped in a string. Encoders differ in which bytes they leave alone.
fn spellings(byte: u8) -> String {
    let more = match byte {
        b' ' => r"|\+",
        b'\n' => r"|\\n|\r\n",
        b'\r' => r"|\\r",
        b'\t' => r"|\\t",
        _ => "",
    };
    match byte.is_ascii_alphanumeric() {
        true => format!("(?:{}|%(?i:{byte:02x}))", char::from(byte)),
        false => format!(r"(?:\\?\x{byte:02x}|(?:%|\\u00|\\x)(?i:{byte:02x}){more})"),
    }
}

/// The value inside a longer base64 text, `offset` bytes into a group of three, in either alphabet and wrapped or not.
fn base64_at(value: &[u8], offset: usize) -> String {
    let encoded = STANDARD.encode([&[0; 2][..offset], value].concat());
    // The letters at the two ends also depend on the neighbouring bytes.
    let (first, end) = ((offset * 8).div_ceil(6), (offset + value.len()) * 8 / 6);
    let letter = |letter: char| match letter {
        '+' => r"(?:[+\-]|%2[bB])".to_owned(),
        '/' => r"(?:[/_]|%2[fF]|\\/)".to_owned(),
        letter => letter.into(),
    };
    encoded[first..end].chars().map(letter).collect::<Vec<_>>().join(r"(?:\r?\n|\\n)?")
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::URL_SAFE_NO_PAD;
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

    use super::*;

    const SECRET: &str = "p@ss w/rd+\"é?>>>~~~";

    #[test]
    fn a_secret_is_removed_however_it_is_spelled() {
        let redactor = Redactor::new([SECRET]);
        let in_url = utf8_percent_encode(SECRET, NON_ALPHANUMERIC).to_string();
        let as_form: String = url::form_urlencoded::byte_serialize(SECRET.as_bytes()).collect();
        let in_json = serde_json::to_string(SECRET).unwrap();
        let in_json = in_json.trim_matches('"').to_owned();
        let kept_slash = in_url.replace("%2F", "/");
        for form in [SECRET.into(), in_url.to_lowercase(), in_url, kept_slash, as_form, in_json, hex::encode(SECRET)] {
            assert_eq!(redactor.text(&format!("a={form};")), "a=[redacted];", "{form}");
        }
    }

    #[test]
    fn a_secret_is_removed_from_base64_at_any_offset_and_across_its_line_ends() {
        let long = SECRET.repeat(5);
        let redactor = Redactor::new([long.as_str()]);
        for before in ["", "a", "u:", "me:"] {
            let text = format!("{before}{long}\n");
            let standard = STANDARD.encode(&text);
            let wrapped = standard.as_bytes().chunks(76).collect::<Vec<_>>().join(&b'\n');
            let in_url = utf8_percent_encode(&standard, NON_ALPHANUMERIC).to_string();
            for form in [String::from_utf8(wrapped).unwrap(), in_url, standard, URL_SAFE_NO_PAD.encode(&text)] {
                let left = redactor.text(&form).replace(PLACEHOLDER, "");
                assert!(left.len() <= 14, "{left} is left of {form}");
            }
        }
    }

    #[test]
    fn secrets_that_overlap_and_the_lines_of_a_key_are_all_removed() {
        let key = "{\n  first-line-of-the-key-material\n  second-line-of-the-key-material\n}\n";
        let redactor = Redactor::new(["abcdefgh", "efghijkl", "abcdefgh-longer", key]);
        assert_eq!(redactor.text("<abcdefghijkl> <abcdefgh-longer>"), "<[redacted]> <[redacted]>");
        assert_eq!(redactor.text("{ +second-line-of-the-key-material }"), "{ +[redacted] }");
        assert_eq!(redactor.text(&key.replace('\n', "\r\n")), "[redacted]\r\n");
    }

    #[test]
    fn json_keeps_its_shape() {
        let clean = Redactor::new(["123456"]).json(&serde_json::json!({"ms": 123_456, "log": ["pin 123456"]}));
        assert_eq!(clean.unwrap().to_string(), r#"{"ms":123456,"log":["pin [redacted]"]}"#);
    }

    #[test]
    fn the_largest_secret_is_removed() {
        let mut random = fastrand::Rng::with_seed(1);
        let secret: String = (0..MAX_SECRET_BYTES).map(|_| random.char('!'..='~')).collect();
        assert_eq!(Redactor::new([secret.as_str()]).text(&secret), PLACEHOLDER);
    }
}
