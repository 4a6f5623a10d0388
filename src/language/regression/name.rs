//! Names a drafted test after its bug, and links it to its issue.

use super::{NOTICE, TestDraft};
use crate::language::{Files, TextFile};

const MOST_WORDS: usize = 6;
const MOST_LETTERS: usize = 48;
/// They say nothing of the bug.
const FILLERS: [&str; 18] = [
    "a",
    "an",
    "the",
    "is",
    "are",
    "of",
    "to",
    "it",
    "its",
    "bug",
    "issue",
    "regression",
    "when",
    "that",
    "on",
    "in",
    "for",
    "with",
];

pub struct BugName {
    /// Lower-case letters and digits of ASCII, which every language and file system takes. The first is a letter.
    words: Vec<String>,
    url: Option<String>,
}

impl BugName {
    /// `title` is a stranger's text.
    pub fn new(title: &str, number: Option<u64>, url: Option<&str>) -> Self {
        let title = pattern!(r"^\s*\[[^\]]*\]|['’]").replace_all(title, "").to_lowercase();
        let (mut words, mut letters) = (Vec::new(), 0);
        for word in
            title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty() && !FILLERS.contains(word))
        {
            letters += word.len() + 1;
            words.extend((words.len() < MOST_WORDS && letters <= MOST_LETTERS).then(|| word.to_owned()));
        }
        // Go builds a file whose name ends in that of a system for that system alone.
        let is_system = pattern!(
            "^(?:aix|android|darwin|dragonfly|[a-z]+bsd|hurd|illumos|ios|js|linux|nacl|plan9|solaris|wasip1|windows|zos|",
            "386|amd64|arm|arm64|loong64|mips.*|ppc.*|riscv.*|s390x?|sparc.*|wasm)$"
        );
        words.extend(words.last().filter(|last| is_system.is_match(last)).map(|_| "bug".to_owned()));
        let front = match number {
            Some(number) => vec!["issue".into(), number.to_string()],
            None if words.is_empty() => vec!["reported".into(), "bug".into()],
            // One word alone may be a keyword, or the name of something that the test uses.
            None if words.len() == 1 || words[0].starts_with(|c: char| c.is_ascii_digit()) => vec!["bug".into()],
            None => Vec::new(),
        };
        let url = url.filter(|url| pattern!(r"^https?://[\w.:/-]+$").is_match(url)).map(Into::into);
        Self { words: [front, words].concat(), url }
    }

    /// `taken` has the project's files, none of which the test may replace.
    pub fn give_to(&self, draft: TestDraft, taken: &dyn Files) -> TestDraft {
        let suffixes = [String::new()].into_iter().chain((2..).map(|number: usize| number.to_string()));
        let suffix =
            suffixes.take(taken.paths().len() + 1).find(|suffix| !taken.has(&self.put_in(&draft.file.path, suffix)));
        let named = |text: &str| self.put_in(text, suffix.as_deref().unwrap_or_default());
        let heading = match &self.url {
            Some(url) => format!("Regression test for {url}"),
            None => format!("Regression test: {}.", self.words.join(" ")),
        };
        let file =
            TextFile { path: named(&draft.file.path), text: named(&draft.file.text).replacen(NOTICE, &heading, 1) };
        TestDraft { file, command: named(&draft.command), ..draft }
    }

    /// In place of each spelling of the stand-in, and of the number that kept it from another file.
    fn put_in(&self, text: &str, suffix: &str) -> String {
        let capital = |word: &String| word[..1].to_uppercase() + &word[1..];
        let pascal = |words: &[String]| words.iter().map(capital).collect::<String>();
        let stand_in = pattern!(r"(reported_bug|reported-bug|ReportedBug|reportedBug|the reported bug is gone)\d*");
        let named = |found: &regex::Captures| {
            let name = match &found[1] {
                "reported_bug" => self.words.join("_"),
                "reported-bug" => self.words.join("-"),
                "ReportedBug" => pascal(&self.words),
                "reportedBug" => self.words[0].clone() + &pascal(&self.words[1..]),
                _ => self.words.join(" "),
            };
            name + suffix
        };
        stand_in.replace_all(text, named).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::MemoryFiles;

    #[test]
    fn any_title_gives_a_name_that_every_language_takes() {
        for (title, number, name) in [
            ("[BUG] `format_span` doesn't take a zero", Some(42), "issue_42_format_span_doesnt_take_zero"),
            ("404 is cached", None, "bug_404_cached"),
            ("Crash on Windows", None, "crash_windows_bug"),
            ("崩溃 \"; */", None, "reported_bug"),
            (&"x".repeat(500), Some(1), "issue_1"),
        ] {
            assert_eq!(BugName::new(title, number, None).words.join("_"), name);
        }
    }

    #[test]
    fn the_file_the_test_and_the_command_get_one_name_that_no_file_has() {
        let text = format!("// {NOTICE}\nfunc TestReportedBug() {{}}\n");
        let file = TextFile { path: "reported_bug_test.go".into(), text };
        let draft = TestDraft { framework: "", file, command: "-run TestReportedBug".into(), folder: String::new() };
        let name = BugName::new("Empty cart", Some(7), Some("https://example.com/o/r/issues/7"));
        let TestDraft { file, command, .. } =
            name.give_to(draft, &MemoryFiles::new(&[("issue_7_empty_cart_test.go", "")]));
        assert_eq!([file.path, command], ["issue_7_empty_cart2_test.go", "-run TestIssue7EmptyCart2"]);
        assert_eq!(
            file.text,
            "// Regression test for https://example.com/o/r/issues/7\nfunc TestIssue7EmptyCart2() {}\n"
        );
    }
}
