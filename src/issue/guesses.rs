//! An input with no call is tried through the project's entry points. The probe shows whether a guess was right.

use super::blocks::{Classified, Content};
use super::cues::Cue;
use super::inputs;
use super::reading::{Hypothesis, Quote, Setting, Shape, Spot, Statement};
use super::{Page, commands, errors, snippets, text};
use crate::config::quote;
use crate::language::Language;
use crate::verdict::Origin;

const MAX_FUNCTIONS: usize = 3;
const LACKS: &str = "the report does not say how its input is run, so that was guessed";

pub fn find(page: &Page, known: &[Hypothesis], quotes: &[Quote]) -> Vec<Hypothesis> {
    let Some(language) = page.codebase.languages().next().filter(|_| page.codebase.is_known()) else {
        return Vec::new();
    };
    if known.iter().any(|one| one.snippet.is_none()) || !quotes.iter().any(|quote| quote.is_result) {
        return Vec::new();
    }
    let names_project = |one: &Hypothesis| {
        one.statements.iter().any(|statement| statement.is_in_block() && page.codebase.is_named_in(statement.code()))
    };
    if known.iter().any(names_project) && page.codebase.test_command().is_none() {
        return Vec::new();
    }
    let is_input = |one: &&Classified| match &one.content {
        Content::Script { .. } => {
            (page.codebase.test_command().is_some() || !page.codebase.is_named_in(&one.block.text))
                && !matches!(one.cue, Cue::Fine | Cue::Wanted | Cue::Aside)
        }
        Content::Text => matches!(one.cue, Cue::None | Cue::Input) && errors::trace_start(&one.block.text).is_none(),
        _ => false,
    };
    let candidates = || page.blocks.iter().enumerate().filter(|(_, one)| is_input(one));
    let input =
        candidates().find(|(_, one)| matches!(one.content, Content::Script { .. })).or_else(|| candidates().next());
    let mut found: Vec<Hypothesis> = input.map(|(at, _)| through_commands(page, language, at)).unwrap_or_default();
    if known.iter().all(|one| one.statements.iter().all(|statement| statement.setting == Setting::Guess)) {
        let is_literal = |quote: &&Quote| {
            quote.shape == Shape::Phrase && quote.text.starts_with(['"', '\'', '[', '{']) && quote.is_suspect()
        };
        let literal = quotes.iter().find(is_literal).map(|quote| (quote.text.clone(), quote.spot));
        let block = input.map(|(_, one)| (language.notation().literal(&one.block.raw), one.block.spot()));
        found.extend(
            block
                .or(literal)
                .into_iter()
                .flat_map(|(argument, spot)| through_functions(page, language, quotes, &argument, spot)),
        );
    }
    found.into_iter().map(|one| Hypothesis { lacks: Some(LACKS.into()), ..one }).collect()
}

fn says(page: &Page, name: &str) -> bool {
    let texts = page.document.lines.iter().map(|line| &line.text).chain(page.blocks.iter().map(|one| &one.block.text));
    texts.into_iter().any(|text| {
        text.to_lowercase().split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).any(|word| word == name)
    })
}

/// The project's command that the report names, and an example program that it names.
fn through_commands(page: &Page, language: &dyn Language, at: usize) -> Vec<Hypothesis> {
    let one = &page.blocks[at];
    let is_code = matches!(one.content, Content::Script { .. }) || one.block.tag.is_empty();
    let suffix = if is_code { language.notation().tags()[0] } else { &one.block.tag };
    let stem = if page.codebase.test_command().is_some() { "test_example" } else { "example" };
    let path = inputs::name_of(one).map_or_else(|| format!("{stem}.{suffix}"), String::from);
    let command = page.codebase.test_command().or_else(|| page.codebase.commands().find(|command| says(page, command)));
    let spans = page
        .document
        .lines
        .iter()
        .filter(|line| line.text.contains("example"))
        .flat_map(|line| text::identifiers(&line.text));
    let example =
        spans.take(100).find_map(|name| language.notation().example(page.codebase.files()?, name, &quote(&path)));
    let lines = command.map(|command| format!("{} {}", quote(command), quote(&path))).into_iter().chain(example);
    let guess = |line: String| {
        let mut given = inputs::of_commands(&[], at, page.blocks, page.codebase);
        given.add(&path, &one.block.raw, page.codebase);
        given.blocks.push(at);
        let place = format!("`{line}` on the block at {}", one.block.place());
        let statement = Statement::line(&line, one.block.spot(), &place, Setting::Guess, Cue::None);
        given.files.iter().any(|file| file.path == path).then(|| commands::with_inputs(page, vec![statement], given))
    };
    lines.filter_map(guess).collect()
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
