//! Whether a report is a bug report at all, and what to ask when it cannot be run.

use super::blocks::Content;
use super::candidates::Found;
use super::claims::Report;
use super::document::Source;
use super::{Candidate, labels};
use crate::verdict::Claim;

pub fn why_invalid(report: &Report, candidates: &[Candidate], claim: &Claim) -> Option<String> {
    let document = report.document;
    let title = document.title.as_str();
    let says = |words: &regex::Regex| document.lines.iter().any(|line| words.is_match(&line.text));
    let trouble = pattern!(
        r"(?i)\b(?:bug|regression|crash\w*|fail\w*|broken?|breaks|wrong\w*|incorrect\w*|unexpected\w*|errors?|exception|panic\w*|hangs?",
        r"|no longer|not work\w*)\b|n't work"
    );
    let is_empty = document.blocks.is_empty()
        && !document.has_image
        && !document.has_attachment
        && document.lines.iter().all(|line| line.is_heading);
    if is_empty && *claim == Claim::Unstated && !trouble.is_match(title) {
        return Some("The report is empty.".into());
    }
    if document.blocks.iter().any(|block| block.source == Source::Maintainer) {
        return None;
    }
    let is_titled_request = pattern!(r"(?i)^\W*(?:feature|feat|enhancement|proposal|rfc|suggestion|idea|request)(?: request)?\s*[\]):]|feature request").is_match(title)
        || says(pattern!(r"(?i)^(?:is your feature request|describe the (?:solution|feature) you)"));
    let is_worded_request = || {
        pattern!(r"(?i)^(?:please )?(?:add|support|allow|provide|implement|expose)\b").is_match(title)
            || says(pattern!(
                r"(?i)(?:would|'d) be (?:\w+ )?(?:nice|great|useful|helpful|good|cool|handy)|would you (?:be open|consider|accept)|feature request",
                r"|(?:could|can) (?:you|we) (?:please )?(?:add|support)|please add|i(?: would|'d) (?:like|love) (?:to (?:see|have|propose|request|be able)|an? )"
            ))
    };
    let shows_failure = matches!(claim, Claim::Failure(_) | Claim::Hang)
        || (*claim != Claim::Unstated && !candidates.is_empty())
        || says(trouble);
    if is_titled_request || (!shows_failure && is_worded_request()) {
        return Some("It asks for a feature, and reports nothing that goes wrong.".into());
    }
    let is_question = || {
        pattern!(r"(?i)^\W*(?:question\b|how (?:do|to|can|should)\b|(?:is|are) there\b|is it possible|can i\b|what(?:'s| is) the)").is_match(title)
        || says(pattern!(r"(?i)^(?:how (?:do|can|should) i|is there (?:a|any) way|is it possible to)\b.*\?"))
    };
    (!shows_failure && is_question()).then(|| "It asks a question, and reports nothing that goes wrong.".into())
}

pub fn questions(report: &Report, found: &Found, claim: &Claim) -> Vec<String> {
    let document = report.document;
    let mut questions: Vec<String> = Vec::new();
    if found.candidates.is_empty() {
        questions.extend(
            found
                .missing_files
                .iter()
                .map(|path| format!("Your command reads `{path}`. Could you paste that file's text?")),
        );
        questions.dedup();
        let has_input = report
            .blocks
            .iter()
            .any(|one| one.role == labels::Role::Input || matches!(one.content, Content::Script { .. }));
        let for_code = if document.has_attachment {
            "Could you paste the code into the report as text? Attachments and links are not opened."
        } else if document.has_image {
            "Could you paste the code and its output as text? A screenshot cannot be run."
        } else if has_input {
            "Which command or call do you run on the code or data that you show? Please paste it."
        } else {
            "Could you paste a short piece of code, or a command, that shows the problem when it is run?"
        };
        if questions.is_empty() {
            questions.push(for_code.into());
        }
    }
    let for_claim = match claim {
        Claim::Unstated => Some(
            "What happens when it runs? Please paste the whole error, or the output that you get and the one that you expect.",
        ),
        Claim::WrongOutput(output) if output.actual.is_none() => {
            Some("Which result is the wrong one? Please paste it exactly as you get it.")
        }
        Claim::WrongOutput(output) if output.expected.is_none() => Some("What output do you expect in its place?"),
        _ => None,
    };
    questions.extend(for_claim.map(String::from));
    questions
}
