//! Reproducers that stand in a sentence: "`parse('1')` returns 2".

use super::claims::{Report, Step};
use super::labels::{self, Role};
use super::pairing::{command_claim, doubted, snippet_claim};
use super::{Candidate, Code, code, errors, inputs, results, shell, text};
use crate::language::Snippet;
use crate::verdict::{Claim, WrongOutput};

const MAX_SPANS: usize = 12;

pub fn find(report: &Report, outputs: &[(Role, &str)]) -> Vec<Candidate> {
    let sentences =
        report.document.lines.iter().flat_map(|line| text::sentences(&line.text).map(move |sentence| (line, sentence)));
    let spans = sentences.flat_map(|(line, sentence)| {
        pattern!(r"`([^`]+)`").find_iter(sentence).map(move |span| (line, sentence, span))
    });
    let runnable = spans.filter(|(_, _, span)| {
        is_call(span.as_str().trim_matches('`')) || is_command(report, span.as_str().trim_matches('`'))
    });
    let (mut said, mut others) = (Vec::<Candidate>::new(), Vec::new());
    for (line, sentence, span) in runnable.take(MAX_SPANS) {
        let (before, after) = (&sentence[..span.start()], &sentence[span.end()..]);
        let is_control = labels::of_words(before) == Role::Control
            || results::marks_control(before)
            || results::marks_control(after.split([',', '`']).next().unwrap_or_default());
        let span = span.as_str().trim_matches('`');
        let lines = if is_call(span) { Vec::new() } else { vec![span.to_owned()] };
        let inputs = inputs::of_commands(&lines, line.blocks_before, report.blocks, report.checkout);
        let read = match lines.is_empty() {
            _ if is_control || !inputs.missing.is_empty() => None,
            true => read_call(report, span, after, outputs),
            false => {
                let is_input = |text: &str| inputs.files.iter().any(|file| file.text.trim_end() == text);
                let outputs: Vec<_> = outputs.iter().copied().filter(|(_, text)| !is_input(text)).collect();
                let claim = command_claim(report, &lines, &inputs, &outputs);
                Some((Code::Shell(lines), claim, says_it_fails(after) || !inputs.files.is_empty()))
            }
        };
        let Some((code, claim, is_said)) = read else { continue };
        let inputs = if is_call(span) { Vec::new() } else { inputs.files };
        let candidate = Candidate {
            code,
            inputs,
            claim,
            place: format!("the code in line {}{}", line.number, line.source.suffix()),
        };
        if !said.iter().chain(&others).any(|known| known.code == candidate.code) {
            if is_said { said.push(candidate) } else { others.push(candidate) }
        }
    }
    // A call that is only mentioned may be any part of the story.
    said.extend(
        others
            .into_iter()
            .filter(|other| matches!(other.claim, Claim::Failure(_)))
            .filter_map(|other| doubted(other, false)),
    );
    said
}

/// A call with something concrete in it, unlike `parse()` or `parse(text)`.
fn is_call(span: &str) -> bool {
    pattern!(r#"^(?:(?:import|from) [^;]+; *)?(?:new )?[\w$.:]+\(.*(?:["'\[{]|\b\d|\b(?:None|null|undefined|nil|[Tt]rue|[Ff]alse)\b).*"#).is_match(span)
        && span.matches('(').count() == span.matches(')').count()
        && !span.contains("...")
}

fn is_command(report: &Report, span: &str) -> bool {
    let checkout = report.checkout;
    let has_arguments =
        pattern!(r"^[\w./-]+ (?:.* )?(?:-|\S+\.\w)").is_match(span) && !pattern!(r"<\w+>|\.\.\.|\d\.\d").is_match(span);
    checkout.is_known() && has_arguments && !shell::is_preparation(span) && shell::runs_project(span, checkout)
}

fn says_it_fails(after: &str) -> bool {
    errors::in_words(after).is_some()
        || errors::symptom_in_words(after).is_some()
        || pattern!(r"^ (?:fails|crashes|raises|throws)").is_match(after)
}

/// The code and its claim, and whether the sentence itself makes that claim.
fn read_call(report: &Report, span: &str, after: &str, outputs: &[(Role, &str)]) -> Option<(Code, Claim, bool)> {
    let fails = says_it_fails(after);
    let language = code::language_of_text(span)
        .or(report.checkout.languages().find_map(code::language_of_tag))
        .unwrap_or("python");
    let compared = pattern!(r"^(.*\)) *(?:===?|[-=]>) *([^=]+)$").captures(span);
    let call = compared.as_ref().and_then(|found| found.get(1)).map_or(span, |call| call.as_str());
    if !report.checkout.is_used_by(call) {
        return None;
    }
    let mut said = results::in_sentence(after, Role::Unlabelled);
    if let Some(value) = compared.map(|found| found[2].to_owned()) {
        // A comparison states the bug when another result is wanted, and states the wish when another is seen.
        let is_wish = said.actual.is_some() || pattern!(r"^ (?:should|must|fails|is [Ff]alse)").is_match(after);
        if is_wish {
            said = results::Results { actual: None, expected: vec![value] }
        } else {
            said.actual = Some(value)
        }
    }
    let statement = match language {
        "rust" => format!("println!(\"{{:?}}\", {call});"),
        "go" => format!("fmt.Println({call})"),
        _ => call.into(),
    };
    let (mut cells, mut claim, _) =
        snippet_claim(report, language, &[Step { code: statement, ..Step::default() }], outputs);
    let output = report
        .wrong_output(said.actual, said.expected)
        .filter(|output| !fails && output.actual.is_some() && output.expected.is_some());
    let is_said = fails || output.is_some();
    if let Some(output) = output {
        let echo = matches!(language, "python" | "javascript");
        cells.iter_mut().for_each(|cell| cell.echo = echo);
        claim = Claim::WrongOutput(WrongOutput { cell: echo.then_some(0), ..output });
    }
    Some((
        Code::Snippet(Snippet { language: crate::language::LanguageId::named(language)?, cells, ..Snippet::default() }),
        claim,
        is_said,
    ))
}
