//! The hypothesis for a report that starts a server and sends it requests.

use super::blocks::Content;
use super::cues::{self, Cue};
use super::reading::{Hypothesis, Quote, Setting, Shape, Spot, Statement, Tie};
use super::requests::HttpRequest;
use super::transcript::Exchange;
use super::{Page, commands, inputs, settings, shell, text};
use crate::config::quote;
use crate::language::{REPRODUCER_DIR, TextFile};

const MAX_STEPS: usize = 20;
/// Of one block or line. It is more, so that steps past the limit are noticed.
const MOST_READ: usize = MAX_STEPS * 2;

/// A shell line or a request, where the report has it.
struct Told {
    text: String,
    request: Option<HttpRequest>,
    spot: Spot,
    block: Spot,
    cue: Cue,
}

/// `in_prose` are the commands that stand in sentences. Each status that the prose names becomes a quote.
pub fn find(page: &Page, in_prose: &[(usize, Spot, Exchange)], quotes: &mut Vec<Quote>) -> Option<Hypothesis> {
    let mut told = steps(page, in_prose);
    let is_cut = told.len() > MAX_STEPS;
    told.truncate(MAX_STEPS);
    let first = told.iter().position(|step| step.request.is_some())?;
    let last = told.iter().rfind(|step| step.request.is_some())?;
    let starts = |step: &Told| step.request.is_none() && shell::may_serve(&step.text, page.codebase);
    let own = page.codebase.serve().filter(|_| !told[..first].iter().any(starts));
    let named_port = told.iter().find_map(|step| step.request.as_ref()?.port);
    let in_command =
        || told[..first].iter().find_map(|step| pattern!(r"\b\d{4,5}\b").find(&step.text)?.as_str().parse().ok());
    let port = own
        .map(|serve| serve.port.get())
        .or(named_port)
        .or_else(in_command)
        .or(page.codebase.serve().map(|serve| serve.port.get()))?;
    if own.is_none() && !told[..first].iter().any(starts) {
        return None;
    }

    let client = format!("{REPRODUCER_DIR}/http.sh");
    let start = |line: &str| format!("bash {client} start {port} {}", quote(line.trim_end_matches([' ', '&'])));
    let place = format!("the request in line {}{}", last.spot.line, last.spot.post.suffix());
    let ours =
        |line: &str, column| Statement::line(line, Spot { column, ..last.spot }, &place, Setting::Guess, Cue::None);
    let mut statements = Vec::new();
    for (at, step) in told.iter().enumerate().filter(|(_, step)| step.spot <= last.spot) {
        statements.extend(
            own.filter(|_| at == first)
                .map(|serve| Statement { uses_project: false, ..ours(&start(&serve.command), 2000) }),
        );
        let line = match &step.request {
            Some(request) => format!("bash {client} {}", arguments(request, port)),
            None if at < first && starts(step) => start(&step.text),
            None => step.text.clone(),
        };
        let statement = Statement::line(&line, step.spot, &place, Setting::Typed, step.cue);
        statements.push(Statement { block: step.block, uses_project: step.request.is_some(), ..statement });
    }
    statements.push(Statement { block: last.block, ..ours(&format!("bash {client} log"), 2001) });

    let lines: Vec<String> = told.iter().filter(|step| step.request.is_none()).map(|step| step.text.clone()).collect();
    let given = inputs::of_commands(page, &lines, page.blocks.len(), settings::of_blocks(page));
    if !given.missing.is_empty() {
        return None;
    }
    let mut hypothesis = Hypothesis { folder: None, ..commands::with_inputs(page, statements, given) };
    hypothesis.files.push(TextFile { path: client, text: include_str!("http.sh").into() });
    if told.iter().flat_map(|step| &step.request).any(|request| request.is_partial) {
        hypothesis.lacks = Some("a part of the reporter's request cannot be sent here".into());
    }
    page.document.is_cut.update(|was_cut| was_cut || is_cut);
    quotes.retain(|quote| told.iter().all(|step| step.request.is_none() || step.text != quote.text));
    quote_statuses(page, &told, quotes);
    Some(hypothesis)
}

fn arguments(request: &HttpRequest, port: u16) -> String {
    let HttpRequest { method, path, body, headers, .. } = request;
    let port = port.to_string();
    let rest = [body].into_iter().chain(headers).filter(|_| !body.is_empty() || !headers.is_empty());
    let words: Vec<String> = [method, &port, path].into_iter().chain(rest).map(|word| quote(word)).collect();
    format!("{}{}", if request.shows_head { "-i " } else { "" }, words.join(" "))
}

/// In the report's order, across all its terminals.
fn steps(page: &Page, in_prose: &[(usize, Spot, Exchange)]) -> Vec<Told> {
    let step =
        |text: &str, spot, block, cue| Told { text: text.into(), request: HttpRequest::read(text), spot, block, cue };
    let mut all = Vec::new();
    for one in page.blocks {
        let block = one.block.spot();
        match &one.content {
            Content::Shell(commands) => {
                let typed = commands
                    .iter()
                    .filter(|command| !shell::is_preparation(&command.input) && inputs::shown_file(command).is_none());
                let lines = shell::standalone(&typed.take(MOST_READ).collect::<Vec<_>>());
                all.extend(
                    lines
                        .iter()
                        .map(|line| step(&line.input, Spot { line: block.line + line.line, ..block }, block, one.cue)),
                );
            }
            _ => all.extend(Some(step(&one.block.text, block, block, one.cue)).filter(|step| step.request.is_some())),
        }
    }
    let has_request = all.iter().any(|step| step.request.is_some());
    for line in page.document.lines.iter().filter(|line| !has_request && !line.is_heading) {
        let spot = Spot::at(line.source, line.number);
        let spans =
            pattern!(r"`((?:curl|http) [^`]+)`|\b([A-Z]{3,7}(?:`? to)? `?/[^\s`]*[^\s`.,])").captures_iter(&line.raw);
        let texts = spans.filter_map(|found| {
            Some(found.get(1).or(found.get(2))?.as_str().replace('`', "").replacen(" to /", " /", 1))
        });
        all.extend(
            texts.map(|text| step(&text, spot, spot, Cue::None)).filter(|step| step.request.is_some()).take(MOST_READ),
        );
    }
    let commands = in_prose.iter().map(|(_, spot, command)| step(&command.input, *spot, *spot, Cue::None));
    all.extend(commands.filter(|step| step.request.is_none()));
    all.sort_by_key(|step| step.spot);
    all.dedup_by(|one, other| one.text == other.text && one.spot.column == 0 && one.block == one.spot && !has_request);
    all
}

fn quote_statuses(page: &Page, told: &[Told], quotes: &mut Vec<Quote>) {
    let status = pattern!(r"(?:^|[ `(*])([2-5][0-2]\d)(?:[ `),*]|\.?$)");
    let requests = || told.iter().filter(|step| step.request.is_some());
    for line in page.document.lines.iter().filter(|line| !line.is_heading) {
        let spot = Spot::at(line.source, line.number);
        let Some(request) = requests().rfind(|step| Spot { column: 0, ..step.spot } <= spot).or(requests().next())
        else {
            return;
        };
        let section = cues::of_heading(&line.heading);
        for sentence in text::sentences(&line.text).filter(|_| section != Cue::Environment) {
            for found in status.captures_iter(sentence).filter_map(|found| found.get(1)).take(MAX_STEPS) {
                let before = pattern!(r"(?i)(?:(?:with|an?|the|status|code|http|error)\W+)*`?$")
                    .replace(&sentence[..found.start()], "");
                let cue = match cues::of_value(&before, &sentence[found.end()..], section, &|_| true) {
                    Cue::None | Cue::Heard => Cue::Told,
                    cue => cue,
                };
                quotes.retain(|quote| {
                    (quote.spot.post, quote.spot.line) != (spot.post, spot.line)
                        || !quote.text.starts_with(found.as_str())
                });
                let spot = Spot { column: found.start(), ..spot };
                quotes.push(Quote::new(
                    &format!("status {}", found.as_str()),
                    spot,
                    Shape::Phrase,
                    cue,
                    Tie::Statement(request.spot),
                ));
            }
        }
    }
}
