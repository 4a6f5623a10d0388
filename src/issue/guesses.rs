//! An input with no call is tried through the project's entry points. The probe shows whether a guess was right.

use super::blocks::{Classified, Content};
use super::cues::Cue;
use super::inputs::{self, Inputs};
use super::reading::{Hypothesis, Quote, Setting, Shape, Spot, Statement};
use super::scaffold::Scaffold;
use super::{Page, commands, errors, files, settings, snippets, text};
use crate::config::quote;
use crate::language::Language;
use crate::verdict::Origin;

const MAX_FUNCTIONS: usize = 3;
const LACKS: &str = "the report does not say how its input is run, so that was guessed";

pub fn find(page: &Page, known: &[Hypothesis], quotes: &[Quote]) -> Vec<Hypothesis> {
    let Some(language) = page.codebase.languages().next().filter(|_| page.codebase.is_known()) else {
        return Vec::new();
    };
    let is_command = |one: &Hypothesis| one.snippet.is_none() && !one.files.is_empty();
    if known.iter().any(is_command) || !quotes.iter().any(|quote| quote.is_result) {
        return Vec::new();
    }
    if let Some(built) = page.usage.and_then(Scaffold::of).and_then(|scaffold| through_builder(page, &scaffold)) {
        return built;
    }
    let names_project = |one: &Hypothesis| one.snippet.is_none() || names_project(page, one);
    if known.iter().any(names_project) && page.codebase.test_command().is_none() {
        return Vec::new();
    }
    let settings = settings::of_blocks(page);
    let holds_test = pattern!(r"\b(?:def|func|fn|class) [tT]est|\b(?:it|test)\(");
    let is_test = |one: &Classified| page.codebase.test_command().is_some() && holds_test.is_match(&one.block.text);
    let is_input = |(at, one): &(usize, &Classified)| match &one.content {
        _ if settings.blocks.contains(at) => false,
        Content::Script { .. } => {
            (is_test(one) || !page.codebase.is_named_in(&one.block.text))
                && !matches!(one.cue, Cue::Fine | Cue::Wanted | Cue::Aside)
        }
        Content::Text => {
            listed_code(page, language, one).is_some()
                || matches!(one.cue, Cue::None | Cue::Input) && errors::trace_start(&one.block.text).is_none()
        }
        _ => false,
    };
    let candidates = || page.blocks.iter().enumerate().filter(is_input);
    let is_code = |one: &Classified| matches!(one.content, Content::Script { .. });
    let input = candidates().min_by_key(|(_, one)| (!(is_code(one) && is_test(one)), !is_test(one), !is_code(one)));
    let mut found = input.map(|(at, _)| through_commands(page, language, at, &settings)).unwrap_or_default();
    // Each listing is the account of a run of its own.
    let is_listing = |one: &Classified| listed_code(page, language, one).is_some();
    let listings = candidates().filter(|(_, one)| input.is_some_and(|(_, first)| is_listing(first)) && is_listing(one));
    found.extend(listings.skip(1).flat_map(|(at, _)| through_commands(page, language, at, &settings)).take(4));
    let has_no_code =
        known.iter().all(|one| one.statements.iter().all(|statement| statement.setting == Setting::Guess));
    if has_no_code && page.codebase.test_command().is_none() {
        let is_literal = |quote: &&Quote| {
            quote.shape == Shape::Phrase && quote.text.starts_with(['"', '\'', '[', '{']) && quote.is_suspect()
        };
        let literal = quotes.iter().find(is_literal).map(|quote| (quote.text.clone(), quote.spot));
        let block = input.map(|(_, one)| (language.notation().literal(&one.block.raw), one.block.spot()));
        let calls = block
            .or(literal)
            .into_iter()
            .flat_map(|(argument, spot)| through_functions(page, language, quotes, &argument, spot));
        found.extend(calls.map(guessed));
    }
    found
}

fn guessed(hypothesis: Hypothesis) -> Hypothesis {
    Hypothesis { lacks: Some(LACKS.into()), ..hypothesis }
}

fn names_project(page: &Page, hypothesis: &Hypothesis) -> bool {
    hypothesis.statements.iter().any(|statement| statement.is_in_block() && page.codebase.is_named_in(statement.code()))
}

/// Code that may be a command's input runs clean by itself whether or not the bug is there.
pub fn doubt_what_is_input(page: &Page, guessed: &[Hypothesis], known: &mut [Hypothesis]) {
    let is_input = |statement: &Statement| {
        guessed.iter().any(|one| one.snippet.is_none() && one.file_blocks.contains(&statement.block))
    };
    for one in known.iter_mut().filter(|one| one.snippet.is_some() && one.statements.iter().any(is_input)) {
        if !names_project(page, one) || one.statements.iter().all(|statement| !statement.piece.binds.is_empty()) {
            one.lacks.get_or_insert("its code may be the input of a command that it does not give".into());
        }
    }
}

fn says(page: &Page, name: &str) -> bool {
    page.texts().any(|text| {
        text.to_lowercase().split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).any(|word| word == name)
    })
}

/// A report on a test runner may give its test only within the runner's account of it.
fn listed_code(page: &Page, language: &dyn Language, one: &Classified) -> Option<String> {
    page.codebase.test_command().and_then(|_| language.notation().code_in_listing(&one.block.raw))
}

fn command_on(page: &Page, line: &str, at: usize, given: Inputs) -> Hypothesis {
    let block = page.blocks[at].block;
    let place = format!("`{line}` on the block at {}", block.place());
    commands::with_inputs(page, vec![Statement::line(line, block.spot(), &place, Setting::Guess, Cue::None)], given)
}

fn through_builder(page: &Page, scaffold: &Scaffold) -> Option<Vec<Hypothesis>> {
    let mut given = inputs::of_commands(page, &[], page.blocks.len(), settings::of_blocks(page));
    let at = scaffold.complete(page, &[], &mut given).then(|| given.blocks.iter().max().copied()).flatten()?;
    let built = |line: &String| guessed(command_on(page, &scaffold.aimed(line, &given), at, given.clone()));
    Some(scaffold.lines(page).iter().map(built).collect())
}

/// The project's command, as it is and as its documents use it, and an example program that the report names.
fn through_commands(page: &Page, language: &dyn Language, at: usize, settings: &Inputs) -> Vec<Hypothesis> {
    let (one, codebase) = (&page.blocks[at], page.codebase);
    let listed = listed_code(page, language, one);
    let is_code = matches!(one.content, Content::Script { .. }) || one.block.tag.is_empty() || listed.is_some();
    let suffix = if is_code { language.notation().tags()[0] } else { &one.block.tag };
    let stem = if codebase.test_command().is_some() { "test_example" } else { "example" };
    let path = files::name_of(one)
        .or_else(|| name_in_output(page, suffix))
        .map_or_else(|| format!("{stem}.{suffix}"), String::from);
    let named = codebase.test_command().or_else(|| codebase.commands().find(|command| says(page, command)));
    let sole = codebase.commands().next().filter(|_| codebase.commands().count() == 1);
    let mut lines: Vec<String> = Vec::new();
    if let Some(command) = named.or(sole) {
        lines.push(format!("{} {}", quote(command), quote(&path)));
        lines.extend(match codebase.test_command() {
            // Editors and build servers ask a runner for its long account.
            Some(_) => Some(format!("{} -v {}", quote(command), quote(&path))),
            None => page.usage.and_then(|usage| usage.on_file(command, &path)),
        });
        lines.dedup();
    }
    // With one command that is used in one way, nothing is left to guess.
    let has_options = || page.texts().any(|text| pattern!(r"(?:^|[ `])--[a-z]{2}").is_match(text));
    let is_sure = named.is_some() && named == sole && lines.len() == 1 && !has_options();
    let spans = page.document.lines.iter().filter(|line| line.text.contains("example"));
    let mut names = spans.flat_map(|line| text::identifiers(&line.text)).take(100);
    lines.extend(names.find_map(|name| language.notation().example(codebase.files()?, name, &quote(&path))));

    let mut given = inputs::of_commands(page, &[], at, settings.clone());
    given.add(&path, listed.as_ref().unwrap_or(&one.block.raw), codebase);
    given.blocks.extend(listed.is_none().then_some(at));
    let guess = |line: &String| {
        let hypothesis = command_on(page, line, at, given.clone());
        if is_sure { hypothesis } else { guessed(hypothesis) }
    };
    lines.iter().filter(|_| given.has(&path)).map(guess).collect()
}

/// The reporter's file, where only a tool's messages name it.
fn name_in_output<'a>(page: &Page<'a>, suffix: &str) -> Option<&'a str> {
    let outputs = page.blocks.iter().filter(|one| matches!(one.content, Content::Text));
    let places = outputs
        .flat_map(|one| pattern!(r"(?m)^(?:\.\.?/)*(\w+\.\w+)(?::\d|::| [.FEsx]+\s)").captures_iter(&one.block.text));
    let mut names = places.filter_map(|found| Some(found.get(1)?.as_str()));
    names.find(|name| name.rsplit('.').next() == Some(suffix) && !page.codebase.has(name))
}

/// The functions that the report or its trace names, and the first call in the project's README.
fn through_functions(
    page: &Page,
    language: &dyn Language,
    quotes: &[Quote],
    argument: &str,
    spot: Spot,
) -> Vec<Hypothesis> {
    let frames = quotes
        .iter()
        .flat_map(|quote| &quote.error)
        .filter_map(|error| error.frames.iter().rfind(|frame| frame.origin == Origin::Project));
    let named =
        quotes.iter().filter(|quote| quote.shape == Shape::Phrase).map(|quote| quote.text.trim_end_matches("()"));
    let in_title =
        pattern!(r"[\w.:]+\(\)").find_iter(&page.document.title).map(|call| call.as_str().trim_end_matches("()"));
    let is_function = |name: &&str| {
        pattern!(r"^[\w.:]+$").is_match(name)
            && text::identifiers(name).last().is_some_and(|last| page.codebase.defines(last))
    };
    let mut names: Vec<String> = Vec::new();
    let mentioned =
        in_title.chain(named).chain(frames.filter_map(|frame| frame.function.as_deref())).filter(is_function);
    for name in mentioned.map(String::from).take(20).chain(first_call_in_readme(page)) {
        if !names.contains(&name) && names.len() < MAX_FUNCTIONS {
            names.push(name);
        }
    }
    let call = |(column, name): (usize, &String)| {
        let piece = language.notation().pieces(&format!("{name}({argument})")).pop()?;
        let (spot, place) =
            (Spot { column: column + 1000, ..spot }, format!("`{name}` on the input at line {}", spot.line));
        Some(Statement { piece, spot, block: spot, place, setting: Setting::Guess, cue: Cue::None, uses_project: true })
    };
    let guess =
        |statement| Hypothesis { file_blocks: vec![spot], ..snippets::hypothesis_of(page, language, vec![statement]) };
    names.iter().enumerate().filter_map(call).map(guess).collect()
}

fn first_call_in_readme(page: &Page) -> Option<String> {
    let files = page.codebase.files()?;
    let readme = files.read(files.paths().iter().find(|path| path.to_lowercase().starts_with("readme"))?)?;
    let mut calls = pattern!(r#"([\w.:]+)\(\s*["'`]"#).captures_iter(&readme).take(50);
    calls
        .find(|call| text::identifiers(&call[1]).next().is_some_and(|name| page.codebase.owns(name)))
        .map(|call| call[1].to_owned())
}
