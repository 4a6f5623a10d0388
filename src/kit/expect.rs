//! `repro_kit.expect`: `key: value` lines, as we write them and as people do. It is not YAML, since an unquoted
//! `KeyError: 'a'` is a value.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What is true while the bug is present. Each list takes its key any number of times.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Expect {
    pub remote: Option<String>,
    pub sha: Option<String>,
    /// The project's folder in the repository.
    pub folder: Option<String>,
    pub command: Vec<String>,
    pub expected_exit: Option<Exit>,
    pub expected_stderr_contains: Vec<String>,
    pub expected_stdout_contains: Vec<String>,
    /// The name of a file of the project that the failure's trace passes through.
    pub expected_frame: Option<String>,
    pub forbidden_stderr: Vec<String>,
    /// The right result, which stands where the wrong one did once the bug is fixed.
    pub fixed_output: Vec<String>,
    pub matching: Matching,
    pub last_known_good_tag: Option<String>,
    pub image: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Exit {
    Code(u8),
    NonZero,
}

/// How the markers are looked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Matching {
    /// Each anywhere.
    #[default]
    Parts,
    /// As whole lines in a row.
    Lines,
    /// As all of the output.
    Whole,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line} of repro_kit.expect {problem}")]
pub struct ExpectError {
    pub line: usize,
    pub problem: String,
}

/// A slip in one of these would silently change what counts as the bug.
const DECIDING_KEYS: [&str; 6] =
    ["command", "expected_exit", "expected_stderr_contains", "expected_stdout_contains", "forbidden_stderr", "remote"];

impl Expect {
    /// A key may be missing, and people's own keys are passed over.
    pub fn parse(text: &str) -> Result<Self, ExpectError> {
        let mut expect = Self::default();
        let mut lines = (1..).zip(text.trim_start_matches('\u{feff}').lines()).peekable();
        while let Some((number, line)) = lines.next() {
            let failed = |problem: String| ExpectError { line: number, problem };
            let trimmed = line.trim();
            if trimmed.is_empty() || trimmed.starts_with('#') || trimmed == "---" {
                continue;
            }
            let (key, value) =
                trimmed.split_once(':').ok_or_else(|| failed("has no colon; write it as `key: value`".into()))?;
            let (key, value) = (key.trim().to_lowercase().replace(['-', ' '], "_"), value.trim());
            let margin = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
            let is_block = ["|", "|-", ">", ">-"].contains(&value);
            let belongs = |(_, next): &(usize, &str)| match is_block {
                true => next.trim().is_empty() || margin(next) > margin(line),
                false => value.is_empty() && next.trim_start().starts_with("- "),
            };
            let below: Vec<&str> = std::iter::from_fn(|| lines.next_if(belongs)).map(|(_, line)| line).collect();
            let values = if is_block {
                let shared = below.iter().filter(|line| !line.trim().is_empty()).map(|line| margin(line)).min();
                let block: Vec<&str> = below.iter().map(|line| line.get(shared.unwrap_or(0)..).unwrap_or("")).collect();
                vec![block.join(if value.starts_with('|') { "\n" } else { " " }).trim_end().to_owned()]
            } else if value.is_empty() {
                below.iter().map(|item| unquoted(item.trim()[1..].trim())).collect()
            } else {
                vec![unquoted(value)]
            };
            values.into_iter().try_for_each(|value| expect.set(&key, value)).map_err(failed)?;
        }
        // Only within a run of lines does an empty marker say anything.
        let markers = [&mut expect.expected_stderr_contains, &mut expect.expected_stdout_contains];
        for list in markers.into_iter().filter(|_| expect.matching == Matching::Parts) {
            list.retain(|marker| !marker.is_empty());
        }
        Ok(expect)
    }

    fn set(&mut self, key: &str, value: String) -> Result<(), String> {
        let word = value.split(" #").next().unwrap_or_default().trim();
        let name = Some(word.to_owned()).filter(|word| !["", "~", "null"].contains(&&**word) && !word.starts_with('#'));
        let filled = Some(value.clone()).filter(|value| !value.is_empty());
        match key {
            "remote" => self.remote = name,
            "sha" => self.sha = name,
            "folder" => self.folder = name,
            "image" => self.image = name,
            "last_known_good_tag" => self.last_known_good_tag = name,
            "expected_frame" => self.expected_frame = name,
            "command" => self.command.extend(filled),
            "forbidden_stderr" => self.forbidden_stderr.extend(filled),
            "expected_stderr_contains" => self.expected_stderr_contains.push(value),
            "expected_stdout_contains" => self.expected_stdout_contains.push(value),
            "fixed_output" => self.fixed_output.push(value),
            "expected_exit" => self.expected_exit = name.map(|code| Exit::parse(&code)).transpose()?,
            "matching" => {
                self.matching = serde_json::from_value(word.to_lowercase().into())
                    .map_err(|_| format!("has the matching `{word}`; use parts, lines or whole"))?;
            }
            _ => {
                let is_near =
                    |known: &&&str| (known.starts_with(key) && key.len() > 8) || strsim::levenshtein(known, key) < 2;
                if let Some(known) = DECIDING_KEYS.iter().find(is_near).filter(|_| key.len() > 5) {
                    return Err(format!("has the unknown key `{key}`; did you mean `{known}`?"));
                }
            }
        }
        Ok(())
    }

    pub fn has_markers(&self) -> bool {
        !self.expected_stderr_contains.is_empty() || !self.expected_stdout_contains.is_empty()
    }
}

impl Exit {
    fn parse(text: &str) -> Result<Self, String> {
        match text.to_lowercase().replace([' ', '-', '_'], "").as_str() {
            "nonzero" | "!=0" => Ok(Self::NonZero),
            _ => text
                .parse()
                .map(Self::Code)
                .map_err(|_| format!("has the exit code `{text}`; use 0 to 255, or non-zero")),
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Code(code) => write!(formatter, "{code}"),
            Self::NonZero => formatter.write_str("non-zero"),
        }
    }
}

/// The file's text. No value may hold a line break.
impl fmt::Display for Expect {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let exit = self.expected_exit.map(|exit| exit.to_string());
        let matching = match self.matching {
            Matching::Parts => None,
            Matching::Lines => Some("lines".to_owned()),
            Matching::Whole => Some("whole".to_owned()),
        };
        let keys: [(&str, &[String]); 13] = [
            ("remote", self.remote.as_slice()),
            ("sha", self.sha.as_slice()),
            ("folder", self.folder.as_slice()),
            ("command", &self.command),
            ("expected_exit", exit.as_slice()),
            ("expected_stderr_contains", &self.expected_stderr_contains),
            ("expected_stdout_contains", &self.expected_stdout_contains),
            ("expected_frame", self.expected_frame.as_slice()),
            ("forbidden_stderr", &self.forbidden_stderr),
            ("fixed_output", &self.fixed_output),
            ("matching", matching.as_slice()),
            ("last_known_good_tag", self.last_known_good_tag.as_slice()),
            ("image", self.image.as_slice()),
        ];
        let mut lines = keys.iter().flat_map(|(key, values)| values.iter().map(move |value| (key, value)));
        lines.try_for_each(|(key, value)| writeln!(formatter, "{key}: {}", quoted(&value.replace(['\n', '\r'], " "))))
    }
}

/// Without the quotes around all of it. Those of `'a' != 'b'` belong to the value.
fn unquoted(value: &str) -> String {
    let mut characters = value.chars();
    let Some(quote) = characters.next().filter(|first| ['"', '\''].contains(first)) else { return value.into() };
    let mut inside = String::new();
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        let escapes = match quote {
            '"' => character == '\\' && rest.starts_with(['"', '\\']),
            _ => character == quote && rest.starts_with(quote),
        };
        if escapes {
            inside.extend(characters.next());
        } else if character != quote {
            inside.push(character);
        } else if rest.is_empty() || (rest.starts_with(' ') && rest.trim_start().starts_with('#')) {
            return inside;
        } else {
            break;
        }
    }
    value.into()
}

fn quoted(value: &str) -> String {
    match value.is_empty() || value.trim() != value || value.starts_with(['"', '\'', '|', '>']) {
        true => format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"")),
        false => value.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hand_written_forms_read_alike() {
        let clean = Expect {
            sha: Some("abc1234".into()),
            command: vec!["python repro.py".into()],
            expected_exit: Some(Exit::Code(1)),
            expected_stderr_contains: vec!["KeyError: 'a'".into()],
            ..Expect::default()
        };
        for text in [
            "sha: abc1234\ncommand: python repro.py\nexpected_exit: 1\nexpected_stderr_contains: KeyError: 'a'",
            "\u{feff}---\r\n# Mine\r\nSHA : 'abc1234'\r\nCommand:python repro.py  \r\n\r\nExpected-Exit: 1 # fails\r\n\
             expected_stderr_contains: \"KeyError: 'a'\" # this\r\nforbidden_stderr:\r\nexpected_stdout_contains: \"\"\r\n",
            "issue: 12\nsha: abc1234\ncommand: |\n  python repro.py\n\nexpected_exit: \"1\"\n\
             expected_stderr_contains:\n  - 'KeyError: ''a'''\nremote: null\n",
        ] {
            assert_eq!(Expect::parse(text), Ok(clean.clone()), "{text}");
        }
    }

    #[test]
    fn a_slip_names_its_line() {
        let problem = |text: &str| Expect::parse(text).unwrap_err().to_string();
        assert!(problem("\nexpected_exit: -1").starts_with("line 2 of repro_kit.expect has the exit code `-1`"));
        assert!(problem("expected_stderr: a").ends_with("did you mean `expected_stderr_contains`?"));
        assert!(problem("python repro.py").contains("has no colon"));
    }

    #[test]
    fn what_is_written_reads_back() {
        let odd = ["'a'", "'a' != 'b'", " \"x\\\" ", "", "|", "a # b", "# c", "\"", "é\\n"];
        let expect = Expect {
            expected_stdout_contains: odd.map(Into::into).into(),
            matching: Matching::Lines,
            ..Expect::default()
        };
        assert_eq!(Expect::parse(&expect.to_string()), Ok(expect));
    }
}
