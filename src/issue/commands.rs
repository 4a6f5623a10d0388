//! Hypotheses made of the reporter's shell commands, with the files that they read.

use super::blocks::Content;
use super::cues::Cue;
use super::inputs::Inputs;
use super::reading::{Folder, Hypothesis, Quote, Setting, Shape, Spot, Statement};
use super::scaffold::Scaffold;
use super::transcript::Exchange;
use super::{Page, errors, files, inputs, settings, shell, snippets};

const MAX_COMMANDS: usize = 40;
const MAX_TRANSCRIPTS: usize = 12;

/// Also gives the files that a command reads and the report lacks. `told` are the commands in sentences.
pub fn find(page: &Page, told: &[(usize, Spot, Exchange)], quotes: &[Quote]) -> (Vec<Hypothesis>, Vec<String>) {
    let typed = page.blocks.iter().enumerate().filter_map(|(at, one)| {
        let Content::Shell(commands) = &one.content else { return None };
        Some((
            at,
            one.block.spot(),
            one.cue,
            Setting::Typed,
            format!("the commands at {}", one.block.place()),
            commands.as_slice(),
        ))
    });
    let in_prose = told.iter().map(|(at, spot, command)| {
        let place = format!("the command in line {}{}", spot.line, spot.post.suffix());
        (*at, *spot, Cue::None, Setting::Prose, place, std::slice::from_ref(command))
    });
    let (mut found, mut missing) = (Vec::<Hypothesis>::new(), Vec::new());
    let typed = page.document.at_most(MAX_TRANSCRIPTS, typed).into_iter();
    for (at, block, cue, setting, place, commands) in typed.chain(in_prose).take(MAX_TRANSCRIPTS) {
        let statement = |command: &Exchange| Statement {
            spot: Spot { line: block.line + command.line, ..block },
            uses_project: shell::runs_project(&command.input, page.codebase),
            ..Statement::line(&command.input, block, &place, setting, cue)
        };
        let statements: Vec<Statement> = steps(page, commands).iter().map(statement).collect();
        let lines: Vec<String> = statements.iter().map(|statement| statement.code().to_owned()).collect();
        let is_known =
            |one: &Hypothesis| setting == Setting::Prose && one.statements.iter().any(|known| lines == [known.code()]);
        if !statements.iter().any(|statement| statement.uses_project) || found.iter().any(is_known) {
            continue;
        }
        let scaffold = page.usage.and_then(Scaffold::of);
        let mut inputs = inputs::of_commands(page, &lines, at, settings::of_blocks(page));
        if let Some(scaffold) = &scaffold {
            // The reporter's Makefile is one that a builder wrote for them, and the checkout's is another.
            if lines.iter().any(|line| pattern!(r"\bmake\b").is_match(line)) {
                continue;
            } else if lines.iter().any(|line| scaffold.is_run_by(page, line)) {
                scaffold.complete(page, &lines, &mut inputs);
            }
        }
        if inputs.missing.is_empty() {
            found.push(with_inputs(page, statements, inputs));
        } else {
            missing.extend(inputs.missing.clone());
            // A crash over an option or a setting comes before any input is read.
            if quotes.iter().any(|quote| quote.shape == Shape::Pasted && quote.error.is_some()) {
                found.push(without_input(page, statements, inputs));
            }
        }
    }
    (found, missing)
}

fn without_input(page: &Page, statements: Vec<Statement>, inputs: Inputs) -> Hypothesis {
    let guess = |statement| Statement { setting: Setting::Guess, ..statement };
    let missing_files = inputs.missing.clone();
    let lacks = Some(format!("it was run without `{}`, which the report does not give", missing_files.join("`, `")));
    Hypothesis { lacks, missing_files, ..with_inputs(page, statements.into_iter().map(guess).collect(), inputs) }
}

pub fn with_inputs(page: &Page, statements: Vec<Statement>, mut inputs: Inputs) -> Hypothesis {
    page.usage.into_iter().for_each(|usage| settings::complete(page, usage, &mut inputs));
    let file_blocks: Vec<Spot> = inputs.blocks.iter().map(|&at| page.blocks[at].block.spot()).collect();
    let is_offered = |one: &&super::Classified| {
        let comes_first = statements.iter().all(|statement| one.block.spot() < statement.spot)
            && errors::trace_start(&one.block.text).is_none();
        let is_needed =
            one.cue == Cue::Input || (one.cue == Cue::None && (comes_first || files::name_of(one).is_some()));
        is_needed
            && one.block.text.contains(['=', ':', '\n'])
            && files::in_drawing(&one.block.text).is_empty()
            && matches!(one.content, Content::Text | Content::Script { .. })
    };
    let left_out = page.blocks.iter().filter(is_offered).find(|one| !file_blocks.contains(&one.block.spot()));
    let lacks = left_out.map(|one| format!("it was run without the block at {}", one.block.place()));
    let folder = folder_for(page, &statements, &inputs);
    let Inputs { files, repairs, .. } = inputs;
    Hypothesis { statements, files, file_blocks, lacks, folder, repairs, ..Hypothesis::default() }
}

/// Installed commands are run away from the checkout, if it would change what they do.
fn folder_for(page: &Page, statements: &[Statement], inputs: &Inputs) -> Option<Folder> {
    let (usage, paths) = (page.usage?, page.codebase.files()?.paths());
    let is_given = |word: &str| inputs.files.iter().any(|file| file.path.starts_with(word));
    let is_the_checkouts = |word: &String| {
        let word = word.split("::").next().unwrap_or_default().trim_matches(['.', '/']);
        let is_there =
            |path: &String| path.strip_prefix(word).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        !word.is_empty() && !is_given(word) && paths.iter().any(is_there)
    };
    let stands_alone = |statement: &Statement| {
        let words = shell::words(statement.code().rsplit("&& ").next().unwrap_or_default());
        let at = words.iter().position(|word| page.codebase.is_named(word));
        at.is_some_and(|at| (at == 0 || words[at - 1] == "-m") && !words[at + 1..].iter().any(is_the_checkouts))
    };
    let scaffold = Scaffold::of(usage);
    let runs_starter = statements.iter().any(|one| usage.starter().is_some_and(|line| one.code().contains(&line)));
    let has_settings = inputs.files.iter().any(|file| usage.settings.contains(&file.path));
    let starter =
        usage.starter().filter(|_| scaffold.is_none() && !runs_starter && !has_settings && usage.needs_starter());
    let is_needed = usage.is_set_up_for_itself() || scaffold.is_some() || starter.is_some() || runs_starter;
    let search_path = page.codebase.languages().find_map(|language| language.notation().search_path());
    (is_needed && statements.iter().filter(|one| one.uses_project).all(stands_alone)).then(|| Folder {
        starter,
        search_path: search_path.filter(|_| scaffold.is_some()),
        binding: Vec::new(),
    })
}

/// Without what prepares the reporter's machine, shows an input or runs the reporter's own code.
fn steps(page: &Page, commands: &[Exchange]) -> Vec<Exchange> {
    let mut has_run = false;
    let is_step = |one: &&Exchange| {
        let is_snippet = shell::script_of(&one.input).is_some_and(|(_, path)| snippets::is_reporters(page, &path));
        let is_step = !shell::is_preparation(&one.input) && !is_snippet && shell::inline_program(&one.input).is_none();
        has_run |= is_step && shell::runs_project(&one.input, page.codebase);
        is_step && (has_run || inputs::shown_file(one).is_none())
    };
    shell::standalone(&page.document.at_most(MAX_COMMANDS, commands.iter().filter(is_step)))
}
