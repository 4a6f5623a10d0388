//! Results in comments that name their expression, stand above it, or stand apart at the end of the code.

use super::claims::Step;
use super::{code, errors, results};

const MAX_CLOSING_LINES: usize = 40;

pub fn attach(steps: &mut [Step], source: &str, language: &str) {
    for step in steps.iter_mut() {
        if let Some((_, value)) = equation(&step.comment).filter(|(subject, _)| shows(&step.code, subject)) {
            step.comment = format!("=> {value}");
        }
    }
    let closing = closing_comment(source, language);
    let label = pattern!(r"(?i)^(?:(expected|want)|actual|got|received|outputs?|results?|prints)\b[\w ]{0,12}:");
    if !closing.first().is_some_and(|first| label.is_match(first)) {
        return;
    }
    let (mut is_expected, mut names_any) = (false, false);
    for line in &closing {
        is_expected = label.captures(line).map_or(is_expected, |found| found.get(1).is_some());
        let Some((subject, value)) = equation(line) else { continue };
        let Some(step) = steps.iter_mut().rfind(|step| shows(&step.code, subject)) else { continue };
        let cue = if is_expected { "expected" } else { "actual" };
        let shown = step.comment.strip_prefix("=> ").map_or(step.comment.clone(), |shown| format!("actual: {shown}"));
        step.comment = format!("{shown}\n{cue}: {value}").trim_start().into();
        names_any = true;
    }
    if let Some(last) = steps.last_mut().filter(|last| !names_any && last.comment.is_empty()) {
        last.comment = closing.join("\n");
    }
}

/// A comment above some statements tells of the one among them that shows a value. Most such comments are headings,
/// so a result counts only where it is called wrong, or where the prose gives the right one (`has_expected`).
pub fn attach_from_above(steps: &mut [Step], language: &str, has_expected: bool) {
    let mark = if language == "python" { "#" } else { "//" };
    let mut given = None;
    for at in 1..steps.len() {
        let above = final_comment(&steps[at - 1].code, mark);
        let previous = &steps[at - 1];
        let is_taken = !previous.comment.is_empty() && code::is_expression(&previous.code) && given != Some(at - 1);
        if above.is_empty() || is_taken {
            continue;
        }
        let ends_paragraph = |step: &Step| {
            step.code.lines().next_back().is_some_and(|last| last.trim().is_empty() || last.trim().starts_with(mark))
        };
        let end = steps[at..].iter().position(ends_paragraph).map_or(steps.len(), |length| at + length + 1);
        let is_open = |step: &Step| {
            code::is_expression(&step.code)
                && step.code.contains('(')
                && !step.code.trim_start().starts_with(['}', ')'])
        };
        let calls: Vec<usize> = (at..end).filter(|&at| is_open(&steps[at])).collect();
        let prints: Vec<usize> = calls
            .iter()
            .copied()
            .filter(|&at| code::prints(steps[at].code.lines().next().unwrap_or_default()))
            .collect();
        // What follows a failing statement is not run, so an error is only given to the last of all.
        let target = match (prints.as_slice(), calls.as_slice()) {
            _ if errors::in_words(&above).is_some() => Some(end - 1).filter(|_| end == steps.len()),
            ([only], _) | ([], [only]) if states_result(&above, has_expected) => Some(*only),
            _ => None,
        };
        let is_free = |step: &Step| {
            step.comment.is_empty() || (end < steps.len() && step.comment == final_comment(&step.code, mark))
        };
        let Some(target) = target.filter(|&target| is_free(&steps[target])) else { continue };
        if steps[at - 1].comment == above && given != Some(at - 1) {
            steps[at - 1].comment.clear();
        }
        let cue = pattern!(r"(?i)^(?:this|it|that|the (?:following|next line)) (?:line |call )?");
        steps[target].comment = cue.replace(above.trim_end_matches([':', '.']), "").into_owned();
        given = Some(target);
    }
}

fn states_result(comment: &str, has_expected: bool) -> bool {
    let has_cue = pattern!(r"(?i)\b(?:prints|logs|outputs?|returns|gives|got|actual|results?)\b").is_match(comment);
    has_cue && (has_expected || results::marks_fault(comment)) && results::in_comment(comment).actual.is_some()
}

/// The lines of comment that a statement's text ends in, which stand right above the next.
fn final_comment(code: &str, mark: &str) -> String {
    let mut lines: Vec<&str> =
        code.lines().rev().map_while(|line| line.trim().strip_prefix(mark)).map(str::trim).collect();
    lines.reverse();
    lines.join("\n")
}

/// The two sides of `cart.size = 2`.
fn equation(comment: &str) -> Option<(&str, &str)> {
    let found = pattern!(r"^([A-Za-z_$][\w$.()\[\]]*) (?:={1,3}|[-=]>) (.+)$").captures(comment)?;
    Some((found.get(1)?.as_str(), found.get(2)?.as_str()))
}

/// Whether a statement is that expression, or prints it.
fn shows(code: &str, expression: &str) -> bool {
    let printed = pattern!(r"^\s*(?:console\.log|print|fmt\.Println)\((.*?)\);? *(?:$|#|//)");
    let line = code.lines().next().unwrap_or_default();
    let bare = || line.split([';', '#', '/']).next().unwrap_or_default();
    printed.captures(line).and_then(|found| found.get(1)).map_or_else(bare, |inner| inner.as_str()).trim() == expression
}

/// The lines of a comment that ends the code and has a blank line above it.
fn closing_comment<'a>(source: &'a str, language: &str) -> Vec<&'a str> {
    let mark = if language == "python" { "#" } else { "//" };
    let is_comment = |line: &&str| line.is_empty() || line.starts_with(mark);
    let mut tail: Vec<&str> = source.lines().rev().take(MAX_CLOSING_LINES).take_while(is_comment).collect();
    tail.reverse();
    let apart = tail.into_iter().skip_while(|line| !line.is_empty());
    apart.filter_map(|line| line.strip_prefix(mark)).map(str::trim).filter(|words| !words.is_empty()).collect()
}
