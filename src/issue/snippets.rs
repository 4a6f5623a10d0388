//! Hypotheses made of the reporter's code, with the earlier code and the files that it needs.

use std::collections::BTreeSet;

use super::blocks::Content;
use super::cues::Cue;
use super::document::Post;
use super::invocation::{self, Invocation};
use super::passages::Passage;
use super::reading::{Hypothesis, Quote, Setting, Spot, Statement, Tie};
use super::{Page, files, inputs, shell};
use crate::language::{Language, Piece, PieceKind, Snippet};

/// Of one hypothesis.
const MAX_STATEMENTS: usize = 300;
const MAX_PASSAGES: usize = 30;
const MAX_RUNS: usize = 40;

/// One run of the reporter's script by a command.
struct Launch {
    spot: Spot,
    cue: Cue,
    given: Invocation,
}

/// `commands` are the hypotheses that may have taken a block for one of their files.
pub fn find(
    page: &Page,
    mut blocks: Vec<Passage>,
    mut spans: Vec<Passage>,
    commands: &[Hypothesis],
    quotes: &mut [Quote],
) -> Vec<Hypothesis> {
    let is_file = |passage: &Passage| {
        let is_taken = |at: usize| commands.iter().any(|one| one.file_blocks.contains(&page.blocks[at].block.spot()));
        passage.at.is_some_and(is_taken)
            || (page.codebase.test_command().is_some() && passage.source().contains("test") && runs_alone(passage))
    };
    blocks.retain(|passage| !passage.statements.is_empty() && !is_file(passage));
    let is_maintainers = |passage: &Passage| passage.statements[0].spot.post == Post::Maintainer;
    if blocks.iter().any(is_maintainers) {
        blocks.retain(is_maintainers);
        spans.clear();
    }
    // "This worked in 1.0" stands above code that fails now.
    let is_all_fine =
        blocks.iter().all(|passage| passage.statements.iter().all(|statement| statement.cue == Cue::Fine));
    let is_all_fine = is_all_fine
        && !blocks.is_empty()
        && commands.is_empty()
        && !spans.iter().any(|span| span.statements[0].is_suspect());
    for statement in blocks.iter_mut().flat_map(|passage| &mut passage.statements).filter(|_| is_all_fine) {
        statement.cue = Cue::None;
    }
    let launches: Vec<Vec<Launch>> = blocks.iter().map(|passage| launches_of(page, passage, &blocks, quotes)).collect();
    // A sentence may name a call before the block that makes its arguments.
    let mut passages: Vec<(Passage, Vec<Launch>)> =
        page.document.at_most(MAX_PASSAGES, blocks.into_iter().zip(launches));
    passages.extend(spans.into_iter().map(|span| (span, Vec::new())));
    passages.truncate(MAX_PASSAGES);
    mark_project_use(page, passages.iter_mut().flat_map(|(passage, _)| &mut passage.statements));

    let (mut found, mut session) = (Vec::new(), Vec::new());
    for (at, (passage, launches)) in passages.iter().enumerate() {
        let is_same = |other: &&(Passage, _)| other.0.language.id() == passage.language.id();
        let earlier: Vec<Statement> =
            passages[..at].iter().filter(is_same).flat_map(|(other, _)| other.statements.clone()).collect();
        let binds = |name: &String| passage.statements.iter().any(|statement| statement.piece.binds.contains(name));
        let later = passages[at + 1..].iter().flat_map(|(other, _)| &other.statements);
        let mut lends = later.filter(|statement| statement.is_in_block()).flat_map(|statement| &statement.piece.uses);
        let is_lent = lends.any(binds);
        let is_whole = runs_alone(passage);
        if passage.language.notation().is_one_session() && launches.is_empty() {
            if !is_whole || is_lent || passages.iter().any(|(other, _)| other.at.is_none()) {
                session.push(passage);
            }
            if !is_whole {
                continue;
            }
        }
        let is_preamble =
            is_lent && passage.statements.iter().all(|statement| !statement.piece.binds.is_empty()) && !is_whole;
        let is_result = passage.at.is_none()
            && matches!(passage.statements[0].cue, Cue::Wrong | Cue::Told | Cue::Wanted)
            && !found.is_empty();
        if is_preamble
            || is_result
            || !passage.statements.iter().any(|statement| statement.uses_project && statement.cue != Cue::Aside)
        {
            continue;
        }
        let statements = with_preamble(earlier, &passage.statements, is_whole, quotes);
        if launches.is_empty() {
            found.push(hypothesis(page, passage.language, passage.at, statements.clone(), None));
        }
        found.extend(
            launches
                .iter()
                .map(|launch| hypothesis(page, passage.language, passage.at, statements.clone(), Some(launch))),
        );
    }
    let joined: Vec<Statement> = session.iter().flat_map(|passage| passage.statements.clone()).collect();
    if let Some(first) =
        session.first().filter(|_| joined.iter().any(|statement| statement.uses_project && statement.is_suspect()))
    {
        found.push(hypothesis(page, first.language, first.at, joined, None));
    }
    for one in found.iter_mut().filter(|_| is_all_fine) {
        one.lacks = Some("the report says that this code works".into());
    }
    found.sort_by_key(|one| !one.statements.iter().any(|statement| statement.is_suspect() && statement.is_in_block()));
    found.extend(found.is_empty().then(|| from_trace(page, quotes)).flatten());
    found
}

fn runs_alone(passage: &Passage) -> bool {
    passage.statements.iter().all(|one| one.setting == Setting::Script)
        && passage.language.notation().runs_alone(&passage.source())
}

fn mark_project_use<'a>(page: &Page, statements: impl Iterator<Item = &'a mut Statement>) {
    let (mut of_project, mut of_reporter) = (BTreeSet::<String>::new(), BTreeSet::<String>::new());
    let mut has_all = false;
    for statement in statements {
        let Piece { binds, uses, kind, code, .. } = &statement.piece;
        let is_projects =
            |name: &String| of_project.contains(name) || (!of_reporter.contains(name) && page.codebase.owns(name));
        // A name that nothing binds may be a usual alias of the project, as in `sh.Cart()`.
        let calls_member = || {
            let mut calls = pattern!(r"(?:^|[^\w.])(\w+)\.(\w+)\(").captures_iter(code);
            calls.any(|call| {
                uses.contains(&call[1]) && !of_reporter.contains(&call[1]) && page.codebase.defines(&call[2])
            })
        };
        statement.uses_project = match kind {
            PieceKind::Import => {
                !page.codebase.is_known()
                    || page.codebase.is_named_in(code)
                    || uses.iter().any(|path| path.starts_with('.'))
            }
            // After an import of everything, any call may be the project's. The last two must read all its source.
            _ => {
                (has_all && code.contains('('))
                    || page.codebase.is_called_in(code)
                    || uses.iter().any(is_projects)
                    || calls_member()
            }
        };
        has_all |= statement.uses_project && binds.contains("*");
        for name in binds {
            if statement.uses_project { &mut of_project } else { &mut of_reporter }.insert(name.clone());
        }
    }
}

/// A program that runs as a whole is one statement, and takes over what was tied to its parts.
fn with_preamble(
    mut earlier: Vec<Statement>,
    own: &[Statement],
    is_whole: bool,
    quotes: &mut [Quote],
) -> Vec<Statement> {
    let count = earlier.len();
    earlier.extend_from_slice(own);
    let is_usable = |at: usize| {
        earlier[at].is_in_block() && earlier[at].cue != Cue::Aside && !earlier[at].piece.binds.contains("main")
    };
    // A trait, a plug-in or a polyfill is imported for what it does, and never named again.
    let is_import = |at: usize| {
        earlier[at].piece.kind == PieceKind::Import
            && earlier[at].uses_project
            && !own.iter().any(|one| one.piece.kind == PieceKind::Import)
    };
    let needed = Hypothesis::needed(&earlier, &(count..earlier.len()).collect::<Vec<_>>(), is_usable, is_import);
    let statements: Vec<Statement> = needed.into_iter().map(|at| earlier[at].clone()).collect();
    let Some(first) = own.first().filter(|_| is_whole) else { return statements };
    for quote in
        quotes.iter_mut().filter(|quote| own.iter().any(|statement| quote.tie == Tie::Statement(statement.spot)))
    {
        quote.tie = Tie::Statement(first.spot);
    }
    let code = statements.iter().map(Statement::code).collect::<Vec<_>>().join("\n");
    let uses = statements.iter().flat_map(|statement| statement.piece.uses.clone()).collect();
    let cue = own.iter().find(|statement| statement.is_suspect()).unwrap_or(first).cue;
    vec![Statement { piece: Piece { code, uses, ..Piece::default() }, cue, uses_project: true, ..first.clone() }]
}

pub fn hypothesis_of(page: &Page, language: &dyn Language, statements: Vec<Statement>) -> Hypothesis {
    hypothesis(page, language, None, statements, None)
}

fn hypothesis(
    page: &Page,
    language: &dyn Language,
    at: Option<usize>,
    given: Vec<Statement>,
    launch: Option<&Launch>,
) -> Hypothesis {
    let mut statements = Vec::new();
    for mut statement in page.document.at_most(MAX_STATEMENTS, given) {
        if let Some(launch) = launch {
            (statement.block, statement.cue) = (launch.spot, launch.cue);
        }
        let Piece { kind, binds, code, .. } = statement.piece.clone();
        let is_worth_a_look =
            kind == PieceKind::Assignment && statement.uses_project && binds.len() <= 2 && code.contains('(');
        let peek = |name: String| Statement {
            piece: Piece { code: name.clone(), kind: PieceKind::Value, uses: [name].into(), ..Piece::default() },
            setting: Setting::Peek,
            ..statement.clone()
        };
        let peeks: Vec<Statement> = binds.into_iter().filter(|name| is_worth_a_look && name != "_").map(peek).collect();
        statements.extend([statement].into_iter().chain(peeks));
    }
    let invocation = launch.map(|launch| launch.given.clone()).unwrap_or_default();
    let source = format!(
        "{}\n{:?}",
        statements.iter().map(Statement::code).collect::<Vec<_>>().join("\n"),
        invocation.arguments
    );
    let user = at.unwrap_or(page.blocks.len());
    let mut inputs = inputs::of_snippet(&source, user, page.blocks, page.codebase);
    let feed = invocation.surroundings.stdin_from.as_deref().filter(|feed| feed.starts_with("cat ")).map(shell::words);
    let is_fed =
        feed.iter().flat_map(|words| &words[1..]).all(|path| inputs.give(path, user, page.blocks, page.codebase));
    let dialect =
        at.map(|at| page.blocks[at].block.tag.clone()).filter(|tag| language.notation().tags().contains(&tag.as_str()));
    let runner = page.codebase.runner().filter(|(own, _)| own.id() == language.id()).map(|(_, runner)| runner.clone());
    let snippet = Snippet {
        language: language.id(),
        dialect,
        runner,
        surroundings: invocation.surroundings,
        ..Snippet::default()
    };
    Hypothesis {
        snippet: Some(snippet.with_arguments(&invocation.arguments)),
        statements,
        file_blocks: inputs.blocks.iter().map(|&at| page.blocks[at].block.spot()).collect(),
        files: inputs.files,
        lacks: (invocation.is_partial || !is_fed)
            .then(|| "the reporter's command gives it something that cannot be given here".into()),
        ..Hypothesis::default()
    }
}

/// The runs that give a script something of their own. The output of a plain run is the script's.
fn launches_of(page: &Page, passage: &Passage, all: &[Passage], quotes: &mut [Quote]) -> Vec<Launch> {
    let mut runs: Vec<(usize, Spot, Cue, &str, Vec<&str>)> = Vec::new();
    for (at, one) in page.blocks.iter().enumerate() {
        let Content::Shell(commands) = &one.content else { continue };
        for (count, command) in commands.iter().enumerate().take(MAX_RUNS) {
            let exports =
                commands[..count].iter().map(|one| one.input.as_str()).filter(|line| line.starts_with("export "));
            runs.push((
                at,
                Spot::at(one.block.source, one.block.first_line + command.line),
                one.cue,
                &command.input,
                exports.collect(),
            ));
        }
    }
    for line in &page.document.lines {
        let spans = line.text.split('`').skip(1).step_by(2).filter(|span| span.contains(' '));
        runs.extend(spans.map(|span| {
            (line.blocks_before.saturating_sub(1), Spot::at(line.source, line.number), Cue::None, span, Vec::new())
        }));
    }
    let scripts = || all.iter().filter(|one| one.statements[0].setting == Setting::Script).filter_map(|one| one.at);
    let mut launches = Vec::new();
    for (at, spot, cue, command, exports) in runs.into_iter().take(MAX_RUNS * 2) {
        let Some((_, path)) = shell::script_of(command).filter(|(_, path)| is_reporters(page, path)) else { continue };
        let named = scripts().find(|&at| files::name_of(&page.blocks[at]) == Some(&path));
        if named.or_else(|| scripts().rfind(|&script| script <= at)).or_else(|| scripts().next()) != passage.at {
            continue;
        }
        let given = invocation::read(command, &path, &exports);
        let is_plain = given == Invocation::default();
        let block = page.blocks.get(at).map(|one| Tie::Below(one.block.spot()));
        for quote in quotes.iter_mut().filter(|quote| quote.tie == Tie::Run(spot) || Some(quote.tie) == block) {
            quote.tie = match quote.tie {
                _ if is_plain => Tie::Below(passage.statements[0].block),
                Tie::Below(_) => Tie::Below(spot),
                tie => tie,
            };
        }
        launches.push(Launch { spot, cue, given });
    }
    if launches.iter().all(|launch| launch.given == Invocation::default()) { Vec::new() } else { launches }
}

/// Whether a script is the reporter's, though the project may have a file of that name too.
pub fn is_reporters(page: &Page, path: &str) -> bool {
    let is_given = || {
        page.blocks.iter().any(|one| matches!(one.content, Content::Script { .. }) && files::name_of(one) == Some(path))
    };
    if path.is_empty() {
        return page.blocks.iter().any(|one| matches!(one.content, Content::Script { .. }));
    }
    let is_tested = path.contains("test") && page.codebase.test_command().is_some();
    !is_tested && (!page.codebase.has(path) || (!path.contains('/') && is_given()))
}

/// The reporter's own lines in a trace are the last resort.
fn from_trace(page: &Page, quotes: &[Quote]) -> Option<Hypothesis> {
    let trace = quotes.iter().find(|quote| quote.error.is_some() && quote.is_suspect())?;
    let language = page.codebase.languages().next()?;
    let line = reporters_lines(page, language, trace).pop()?;
    let piece = language
        .notation()
        .pieces(&line)
        .pop()
        .filter(|piece| matches!(piece.kind, PieceKind::Expression | PieceKind::Assignment | PieceKind::Import))?;
    let (spot, place) = (trace.spot, format!("the reporter's line in the trace at line {}", trace.spot.line));
    let mut statement =
        Statement { piece, spot, block: spot, place, setting: Setting::Guess, cue: Cue::None, uses_project: false };
    mark_project_use(page, [&mut statement].into_iter());
    let lacks = Some("a trace shows only one line of the reporter's code".into());
    statement.uses_project.then(|| Hypothesis { lacks, ..hypothesis_of(page, language, vec![statement]) })
}

pub fn reporters_lines(page: &Page, language: &dyn Language, trace: &Quote) -> Vec<String> {
    let frames = trace.error.iter().flat_map(|error| error.project_frames());
    let own: Vec<&str> = frames.map(|frame| frame.file.as_str()).collect();
    let is_foreign = |path: &str| {
        let path = path.replace('\\', "/");
        // An installer wrote the script that starts the project's command.
        let launcher = pattern!(r"/(?:bin|Scripts)/([\w-]+?)(?:-script\.py|\.exe/__main__\.py)?$").captures(&path);
        launcher.is_some_and(|name| page.codebase.commands().any(|command| command == &name[1]))
            || path.contains("-packages/")
            || path.to_lowercase().contains("/lib/")
            || page.codebase.has(&path)
            || own.iter().any(|file| path.ends_with(file))
    };
    language.notation().lines_in_trace(&trace.text, &is_foreign)
}
