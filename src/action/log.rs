//! The step's log. The runner obeys commands that it finds there, so all other text is defused on its way in.

use std::io::{self, Write};

/// The runner cuts an annotation at 4,096 characters.
const MAX_ANNOTATION_CHARS: usize = 4000;

#[derive(Debug, Clone, Copy)]
pub enum Annotation {
    Notice,
    Warning,
    Error,
}

/// Logs text of any origin.
pub fn say(text: &str) {
    emit(&defuse(text));
}

pub fn annotate(level: Annotation, properties: &[(&str, &str)], text: &str) {
    emit(&annotation(level, properties, text));
}

pub fn mask(secret: &str) {
    if !secret.is_empty() {
        emit(&format!("::add-mask::{}\n", escape(secret)));
    }
}

fn emit(lines: &str) {
    // A log that cannot be written is no reason to lose the result.
    let _ = io::stdout().write_all(lines.as_bytes());
}

/// `::` counts at the start of a line, even after spaces, and `##[` anywhere. A lone CR ends a line too.
fn defuse(text: &str) -> String {
    let line = |line: &str| format!("| {}\n", printable(line));
    text.split(['\n', '\r']).filter(|line| !line.is_empty()).map(line).collect()
}

fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !"\t\r\n".contains(c), "\u{fffd}").replace("##[", "## [")
}

fn annotation(level: Annotation, properties: &[(&str, &str)], text: &str) -> String {
    let name = match level {
        Annotation::Notice => "notice",
        Annotation::Warning => "warning",
        Annotation::Error => "error",
    };
    let property = |(key, value): &(&str, &str)| {
        format!("{key}={}", escape(&printable(value)).replace(':', "%3A").replace(',', "%2C"))
    };
    let properties = properties.iter().map(property).collect::<Vec<_>>().join(",");
    let text: String = text.chars().take(MAX_ANNOTATION_CHARS).collect();
    format!("::{}::{}\n", format!("{name} {properties}").trim_end(), escape(&printable(&text)))
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

/// Gathers one tracing event, and logs it whole.
#[derive(Default)]
pub struct EventWriter(Vec<u8>);

impl Write for EventWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for EventWriter {
    fn drop(&mut self) {
        say(&String::from_utf8_lossy(&self.0));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_text_makes_a_command(text in "(::|#|##\\[|\\[|error|[ \t\r\n\u{1b}\u{85}%,=a]){0,30}") {
            let logged = defuse(&text);
            prop_assert!(!logged.contains("##["));
            prop_assert!(logged.split(['\r', '\n']).all(|line| !line.trim_start().starts_with("::")));

            let command = annotation(Annotation::Error, &[("file", &text)], &text);
            prop_assert_eq!(command.matches(['\r', '\n']).count(), 1);
            prop_assert!(!command.contains("##["));
            prop_assert!(!command.split("::").nth(1).unwrap().contains(','));
        }
    }

    #[test]
    fn an_annotation_has_the_runners_form() {
        let command = annotation(Annotation::Warning, &[("file", "a,b:c.py"), ("line", "3")], "50%\nmore");
        assert_eq!(command, "::warning file=a%2Cb%3Ac.py,line=3::50%25%0Amore\n");
        assert_eq!(annotation(Annotation::Notice, &[], "text"), "::notice::text\n");
    }
}
