//! Reports whose bug must not become public.

use super::IssueText;

/// A label such as `security`, `type: Security` or `vulnerability`.
pub fn is_security_label(label: &str) -> bool {
    let marks = |word: &str| matches!(word, "security" | "cve") || word.starts_with("vuln");
    label.to_lowercase().split(|c: char| !c.is_alphabetic()).any(marks)
}

impl IssueText {
    /// A report in a file has its labels in its front matter.
    pub fn has_security_label(&self) -> bool {
        let labels: &regex::Regex = pattern!(r"(?i)\A\s*---\r?\n(?:[^\n]*\n)*?labels?:([^\n]*(?:\n *- [^\n]*)*)");
        let front_matter = self.body.split("\n---").next().unwrap_or_default();
        self.security_label || labels.captures(front_matter).is_some_and(|found| is_security_label(&found[1]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_label_counts() {
        let has = |body: &str| IssueText { body: body.into(), ..IssueText::default() }.has_security_label();
        assert!(
            has("---\ntitle: A\nlabels: [bug, Security]\n---\n") && has("---\r\nlabels:\r\n  - vulnerability\r\n---")
        );
        assert!(!has("---\nlabels: bug\ntitle: security page\n---\nlabels: security") && !has("labels: security"));
    }
}
