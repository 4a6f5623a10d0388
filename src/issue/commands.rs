//! Hypotheses made of the reporter's shell commands, with the files that they read.

use super::blocks::Content;
use super::cues::Cue;
use super::reading::{Hypothesis, Setting, Spot, Statement};
use super::transcript::Exchange;
use super::{Page, inputs, shell, snippets};

const MAX_COMMANDS: usize = 40;
const MAX_TRANSCRIPTS: usize = 12;

/// Also gives the files that a command reads and the report lacks. `told` are the commands in sentences.
pub fn find(page: &Page, told: &[(usize, Spot, Exchange)]) -> (Vec<Hypothesis>, Vec<String>) {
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
        let inputs = inputs::of_commands(&lines, at, page.blocks, page.codebase);
        if inputs.missing.is_empty() {
            found.push(with_inputs(page, statements, inputs));
        } else {
            missing.extend(inputs.missing);
        }
    }
    (found, missing)
}

pub fn with_inputs(page: &Page, statements: Vec<Statement>, inputs: inputs::Inputs) -> Hypothesis {
    let file_blocks: Vec<Spot> = inputs.blocks.iter().map(|&at| page.blocks[at].block.spot()).collect();
    let is_offered = |one: &&super::Classified| {
        let is_needed = one.cue == Cue::Input || (one.cue == Cue::None && inputs::name_of(one).is_some());
        is_needed
            && one.block.text.contains(['=', ':', '\n'])
            && matches!(one.content, Content::Text | Content::Script { .. })
    };
    let left_out = page.blocks.iter().filter(is_offered).find(|one| !file_blocks.contains(&one.block.spot()));
    let lacks = left_out.map(|one| format!("it was run without the block at {}", one.block.place()));
    Hypothesis { snippet: None, statements, files: inputs.files, file_blocks, lacks }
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
    shell::standalone(&commands.iter().filter(is_step).take(MAX_COMMANDS).collect::<Vec<_>>())
}
