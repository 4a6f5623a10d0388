//! Sessions at the prompts of Python, IPython and Node.

use super::text::dedent;

/// What was typed, and what came back.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Exchange {
    pub input: String,
    pub output: String,
}

pub fn is_python(text: &str) -> bool {
    (text.contains(">>") || text.contains("In ["))
        && pattern!(r"(?m)^\s*(?:>>> ?\w|>>> \S|>> (?:import |from |[\w.]+\()|In \[\d*\]: )").is_match(text)
}

pub fn is_node(text: &str) -> bool {
    text.contains("> ") && pattern!(r"(?m)^> +(?:(?:const|let|var|new|await) |[\w$.]+ ?[(=])").is_match(text)
}

pub fn parse(text: &str, language: &str) -> Vec<Exchange> {
    let prompt = match language {
        "python" => pattern!(r"^\s*(?:>>> ?|>> |In \[\d*\]: ?)"),
        _ => pattern!(r"^>(?: |$)"),
    };
    let mut typed: Vec<(Vec<&str>, Vec<&str>)> = Vec::new();
    let mut opening = Vec::new();
    for line in text.lines() {
        let continuation = line.contains("...").then(|| pattern!(r"^\s*\.{3,}:?(?: |$)").find(line)).flatten();
        match (prompt.find(line), typed.last_mut()) {
            (Some(prompt), Some((input, output))) if output.is_empty() && continues(input, &line[prompt.end()..]) => {
                input.push(&line[prompt.end()..]);
            }
            (Some(prompt), _) => typed.push((vec![&line[prompt.end()..]], Vec::new())),
            (None, Some((input, output))) => match continuation {
                Some(dots) if output.is_empty() => input.push(&line[dots.end()..]),
                None if output.is_empty() && !line.is_empty() && continues(input, line) => input.push(line),
                _ => output.push(pattern!(r"^Out ?\[\d*\]: ?").find(line).map_or(line, |out| &line[out.end()..])),
            },
            (None, None) => opening.push(line),
        }
    }
    let exchanges = typed.iter().map(|(input, output)| {
        let output = output.join("\n").trim_start_matches('\n').trim_end().to_owned();
        Exchange { input: dedent(input), output: if output == "undefined" { String::new() } else { output } }
    });
    let is_runnable =
        |exchange: &Exchange| !pattern!(r"^(?:$|[%!?]|(?:exit|quit|help)\(|\.exit)").is_match(&exchange.input);
    opening_code(&opening).into_iter().chain(exchanges.filter(is_runnable)).collect()
}

/// People leave out the dots of a continuation, or type the first prompt in their place.
fn continues(input: &[&str], line: &str) -> bool {
    let recent = &input[input.len().saturating_sub(50)..];
    let count = |marks: [char; 3]| recent.iter().map(|line| line.matches(marks).count()).sum::<usize>();
    let is_open = count(['(', '[', '{']) > count([')', ']', '}']);
    let in_suite = input[0].trim_end().ends_with(':') || input[0].starts_with('@');
    let goes_on = line.starts_with([' ', '\t']) || (is_open && line.starts_with([')', ']', '}']));
    (goes_on && (is_open || in_suite) && recent.last().is_some_and(|last| !last.trim().is_empty()))
        || recent.last().is_some_and(|last| last.starts_with('@'))
}

/// Code above the first prompt: plain statements, or those of `python -ic "..."`.
fn opening_code(lines: &[&str]) -> Option<Exchange> {
    let text = dedent(lines);
    let passed =
        pattern!(r#"python[\d.]* +-\w*(?: +-)?c +["'](.*)["']"#).captures(&text).map(|found| found[1].to_owned());
    let input = passed.or(super::code::looks_like_code(&text).then_some(text))?;
    Some(Exchange { input, output: String::new() })
}

/// Whether the result only describes the reporter's machine or the moment.
pub fn is_incidental(exchange: &Exchange) -> bool {
    let describes = pattern!(
        r"(?i)__version__|\.version(?:_info)?(?:\(\))?\)?$|__file__|\bsys\.(?:version|platform|path|exec)|\bplatform\.",
        r"|\bid\(|\.now\(\)|getcwd"
    );
    describes.is_match(&exchange.input) && super::errors::trace_start(&exchange.output).is_none()
}
