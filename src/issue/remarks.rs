//! Results in comments that name their expression, or that stand apart at the end of the code.

use super::claims::Step;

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
