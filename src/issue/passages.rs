//! Turns each block into statements, and into quotes that are tied to them as far as the layout says.

use super::blocks::{Classified, Content, language_of_tag};
use super::cues::{self, Cue};
use super::reading::{Quote, Setting, Shape, Spot, Statement, Tie};
use super::transcript::{self, Exchange};
use super::{Page, errors, files, inputs, phrases, shell};
use crate::language::{Language, Piece, PieceKind};
use crate::verdict::{ClaimedFailure, Origin};

/// The statements of one block or span.
pub struct Passage {
    /// The index of its block.
    pub at: Option<usize>,
    pub language: &'static dyn Language,
    pub statements: Vec<Statement>,
}

impl Passage {
    pub fn source(&self) -> String {
        self.statements.iter().map(Statement::code).collect::<Vec<_>>().join("\n")
    }
}

struct Reader<'a> {
    page: &'a Page<'a>,
    one: &'a Classified<'a>,
    statements: Vec<Statement>,
    quotes: &'a mut Vec<Quote>,
}

pub fn read(page: &Page) -> (Vec<Passage>, Vec<Quote>) {
    let (mut passages, mut quotes, mut tie) = (Vec::new(), Vec::new(), Tie::Loose);
    for (at, one) in page.blocks.iter().enumerate() {
        let follows_code = at > 0
            && tie == Tie::Below(page.blocks[at - 1].block.spot())
            && one.block.heading == page.blocks[at - 1].block.heading
            && page.document.lines.iter().filter(|line| line.blocks_before == at).count() <= 2;
        let mut reader = Reader { page, one, statements: Vec::new(), quotes: &mut quotes };
        let language = match &one.content {
            Content::Script { language, pieces, output } => {
                // What a program prints can look like code, and a formatter's result is code.
                let is_bare = pieces
                    .iter()
                    .all(|piece| matches!(piece.kind, PieceKind::Expression | PieceKind::Value | PieceKind::Broken));
                let is_announced = follows_code
                    && pattern!(r"(?i)\b(?:outputs?|results?|prints|gives|returns|produces|says|get):?$")
                        .is_match(&one.block.lead);
                let may_be_output = (is_bare
                    || is_announced && pieces.iter().all(|piece| piece.kind != PieceKind::Import))
                    && !pattern!(r"print|console\.").is_match(&one.block.text);
                let follows_command = follows_code
                    && matches!(page.blocks[at - 1].content, Content::Shell(_))
                    && !page.codebase.is_named_in(&one.block.text);
                reader.whole(tie, (may_be_output || follows_command).then_some(follows_code));
                let whole = reader.quotes.len();
                reader.script(pieces, 0, Setting::Script);
                if may_be_output && is_announced {
                    reader.quotes.truncate(whole);
                }
                reader.pasted(output, one.block.text.lines().count(), Tie::Below(one.block.spot()));
                if may_be_output && tie != Tie::Loose && one.cue != Cue::None {
                    passages.push(Passage { at: Some(at), language: *language, statements: reader.statements });
                    continue;
                }
                Some(*language)
            }
            Content::Session { language, exchanges } => {
                exchanges.iter().for_each(|exchange| reader.typed(*language, exchange));
                Some(*language)
            }
            Content::Shell(commands) => reader.commands(commands),
            Content::Text => {
                reader.whole(tie, Some(follows_code));
                continue;
            }
            Content::Quotation => continue,
        };
        tie = Tie::Below(one.block.spot());
        let statements = reader.statements;
        passages.extend(language.map(|language| Passage { at: Some(at), language, statements }));
    }
    set_twins_apart(&passages, &mut quotes);
    (passages, quotes)
}

impl Reader<'_> {
    fn spot(&self, line: usize) -> Spot {
        Spot::at(self.one.block.source, self.one.block.first_line + line)
    }

    /// The block as one quote. `follows_code` is none for a block that is code itself.
    fn whole(&mut self, tie: Tie, follows_code: Option<bool>) {
        let (block, mut cue) = (self.one.block, self.one.cue);
        let is_of_control = |one: &Classified| one.cue == Cue::Fine && tie == Tie::Below(one.block.spot());
        if follows_code == Some(true)
            && matches!(cue, Cue::None | Cue::Told)
            && block.lead.len() < 24
            && self.page.blocks.iter().any(is_of_control)
            && errors::trace_start(&block.text).is_none()
        {
            cue = Cue::Fine;
        }
        let mut quote = Quote::new(files::below_name(block), block.spot(), Shape::Pasted, cue, tie);
        let Some(follows_code) = follows_code else {
            return self.quotes.push(Quote { is_result: false, ..quote });
        };
        quote.error =
            errors::in_output(&block.text, self.page.codebase).filter(|_| matches!(self.one.content, Content::Text));
        let is_of_test = self.is_of_failing_test(&mut quote);
        if !is_of_test && pattern!(r"(?m)^[\w.-]+(?: +|==|: +)\d+\.\d").find_iter(&block.text).nth(4).is_some() {
            (quote.cue, quote.is_result) = (Cue::Environment, false);
        }
        // A trace is not the machine's description, whatever heading it has slipped under.
        if quote.error.as_ref().is_some_and(|error| !error.frames.is_empty())
            && matches!(cue, Cue::Environment | Cue::Aside)
        {
            quote.cue = Cue::None;
        }
        let is_named = files::name_of(self.one).is_some();
        quote.is_result |= quote.is_suspect()
            && (quote.error.is_some() || is_of_test || (follows_code && cue == Cue::None && !is_named));
        let mut parts: Vec<(Cue, &str)> =
            phrases::labelled(&block.text).into_iter().map(|(cue, at)| (cue, &block.text[at])).collect();
        if parts.len() < 2 || quote.error.is_some() {
            // Which side of a diff is the wrong one, only a run can tell.
            let sides = block.text.lines().map(|line| line.strip_prefix(['-', '+']).filter(|_| block.tag == "diff"));
            parts =
                sides.map(|side| Some(without_label(side?.trim_start()))).collect::<Option<_>>().unwrap_or_default();
        }
        quote.is_result &= parts.is_empty();
        let part =
            |(at, (cue, text))| Quote::new(text, Spot { column: at + 1, ..block.spot() }, Shape::Pasted, cue, tie);
        self.quotes.extend([quote].into_iter().chain(parts.into_iter().enumerate().map(part)));
    }

    /// To a test runner, a test that fails is an input, and its account of that test the result.
    fn is_of_failing_test(&self, quote: &mut Quote) -> bool {
        let is_tests = |error: &mut ClaimedFailure| {
            error.type_name.as_deref().is_none_or(|name| name.contains("Assertion"))
                && error.frames.iter().all(|frame| frame.origin != Origin::Project)
                && error.kind.is_some()
        };
        self.page.codebase.test_command().is_some() && quote.error.take_if(is_tests).is_some()
    }

    /// Output that stands in the block of its code.
    fn pasted(&mut self, output: &str, line: usize, tie: Tie) {
        let error = errors::in_output(output, self.page.codebase);
        let remark = pattern!(r#"(?s)(?:\s+(?:#|//)|\s*<-+) ([^'"]*)$"#).captures(output).filter(|_| error.is_none());
        let text = remark.as_ref().map_or(output, |remark| &output[..remark.get_match().start()]);
        let remark = remark.map(|remark| remark[1].to_owned()).unwrap_or_default();
        let statement = self.statements.last().map(|last| last.cue).filter(|_| matches!(tie, Tie::Statement(_)));
        let cue = match (cues::of_words(&remark, &|_| true), statement.unwrap_or(self.one.cue)) {
            (cue @ (Cue::Wrong | Cue::Fine), _) | (_, cue @ (Cue::Wrong | Cue::Fine | Cue::Wanted)) => cue,
            _ => Cue::Told,
        };
        let spot = Spot { column: 1, ..self.spot(line) };
        let wishes = phrases::in_comment(&remark, spot, tie, self.page.codebase)
            .into_iter()
            .filter(|quote| quote.cue == Cue::Wanted);
        let mut quote = Quote { error, ..Quote::new(text, spot, Shape::Pasted, cue, tie) };
        self.is_of_failing_test(&mut quote);
        self.quotes.extend((!text.trim().is_empty()).then_some(quote).into_iter().chain(wishes));
    }

    fn script(&mut self, pieces: &[Piece], line: usize, setting: Setting) {
        let mut output: Vec<&Piece> = Vec::new();
        for piece in pieces {
            let follows_call = self.statements.last().is_some_and(|last| last.piece.kind == PieceKind::Expression);
            let is_literal = piece.kind == PieceKind::Value && piece.uses.is_empty() && piece.code.trim() != "...";
            if follows_call && (is_literal || piece.kind == PieceKind::Broken) {
                output.push(piece);
            } else {
                self.result(std::mem::take(&mut output), line);
                self.statement(piece, line, setting);
            }
        }
        self.result(output, line);
    }

    /// Lines below a call that are no code are its result, pasted from a prompt.
    fn result(&mut self, output: Vec<&Piece>, line: usize) {
        if let Some((first, last)) = output.first().zip(self.statements.last()) {
            let text = output.iter().map(|piece| piece.code.as_str()).collect::<Vec<_>>().join("\n");
            self.pasted(&text, line + first.line, Tie::Statement(last.spot));
        }
    }

    fn statement(&mut self, piece: &Piece, line: usize, setting: Setting) {
        let (block, spot) = (self.one.block, self.spot(line + piece.line));
        let remarks = piece.comments.iter().chain([&piece.above]).filter(|remark| !remark.is_empty());
        let marks = remarks
            .clone()
            .map(|remark| if remark.contains('❌') { Cue::Wrong } else { cues::of_words(remark, &|_| true) });
        let own = marks
            .take(3)
            .find(|cue| matches!(cue, Cue::Wrong | Cue::Fine))
            .filter(|_| piece.kind != PieceKind::Definition);
        let cue = own.unwrap_or(self.one.cue);
        let gives_result = !matches!(piece.kind, PieceKind::Import | PieceKind::Definition)
            || pattern!(r"(?i)print|console\.|main\(").is_match(&piece.code);
        for remark in remarks.take(20).filter(|_| gives_result) {
            let mut quotes =
                phrases::in_comment(remark, Spot { column: 1, ..spot }, Tie::Statement(spot), self.page.codebase);
            for quote in quotes.iter_mut().filter(|quote| quote.cue == Cue::Told) {
                quote.cue = if matches!(cue, Cue::Fine | Cue::Wanted | Cue::Wrong) { cue } else { Cue::Told };
                // A number beside an assignment is as often a unit or a note.
                quote.is_result &= quote.is_suspect()
                    && (piece.kind != PieceKind::Assignment || quote.error.is_some() || quote.text.len() > 8);
            }
            if *remark == piece.above {
                quotes.retain(|quote| quote.text != *remark || quote.error.is_some());
                quotes.iter_mut().for_each(|quote| quote.tie = Tie::Below(block.spot()));
            }
            self.quotes.extend(quotes);
        }
        let place = format!("the code at {}", block.place());
        self.statements.push(Statement {
            piece: piece.clone(),
            spot,
            block: block.spot(),
            place,
            setting,
            cue,
            uses_project: false,
        });
    }

    fn typed(&mut self, language: &dyn Language, exchange: &Exchange) {
        if transcript::is_incidental(exchange) && !exchange.input.contains("import ") {
            return;
        }
        for piece in language.notation().pieces(&exchange.input) {
            self.statement(&piece, exchange.line, Setting::Typed);
        }
        if let (Some(last), cue @ (Cue::Wrong | Cue::Fine)) =
            (self.statements.last_mut(), cues::of_words(&exchange.remark, &|_| true))
        {
            last.cue = cue;
        }
        if transcript::is_incidental(exchange) {
            // It stays for what it imports.
            self.statements.last_mut().into_iter().for_each(|last| last.cue = Cue::Aside);
        } else if let Some(last) = self.statements.last() {
            self.pasted(&exchange.output, exchange.line + exchange.input.lines().count(), Tie::Statement(last.spot));
        }
    }

    /// The outputs of commands, and the code that one holds or shows.
    fn commands(&mut self, commands: &[Exchange]) -> Option<&'static dyn Language> {
        let (mut language, mut has_run) = (None, false);
        let scripts: Vec<String> =
            commands.iter().filter_map(|command| Some(shell::script_of(&command.input)?.1)).collect();
        for command in commands.iter().filter(|command| !shell::is_preparation(&command.input)) {
            let (spot, shown) = (self.spot(command.line), inputs::shown_file(command));
            let script = shown.filter(|path| {
                scripts.iter().any(|script| script == path)
                    && !shell::runs_project(&commands[commands.len() - 1].input, self.page.codebase)
            });
            if let Some((own, input)) = shell::inline_program(&command.input) {
                self.typed(*language.insert(own), &Exchange { input, ..command.clone() });
            } else if let Some(own) = script.and_then(|path| language_of_tag(path.rsplit('.').next()?)) {
                self.script(
                    &language.insert(own).notation().pieces(&command.output),
                    command.line + 1,
                    Setting::Script,
                );
            } else if has_run || shown.is_none() {
                has_run = true;
                self.pasted(&command.output, command.line + 1, Tie::Run(spot));
                if let Some(quote) =
                    self.quotes.last_mut().filter(|quote| quote.tie == Tie::Run(spot) && quote.error.is_none())
                {
                    quote.error = errors::in_command_output(&quote.text);
                }
            }
        }
        language
    }
}

/// A side of a diff may say which one it is.
fn without_label(side: &str) -> (Cue, &str) {
    match side.split_once(": ").filter(|(label, _)| label.chars().all(char::is_alphabetic)) {
        Some((label, rest)) if cues::of_words(label, &|_| true) == Cue::Wanted => (Cue::Wanted, rest),
        Some((label, rest)) if matches!(cues::of_words(label, &|_| true), Cue::Wrong | Cue::Told) => (Cue::Wrong, rest),
        _ => (Cue::None, side),
    }
}

/// The same code, shown once as it should be and once as it is, marks the results that differ.
fn set_twins_apart(passages: &[Passage], quotes: &mut [Quote]) {
    let all =
        || passages.iter().flat_map(|passage| passage.statements.iter().map(move |statement| (passage, statement)));
    let output = |quotes: &[Quote], spot| quotes.iter().position(|quote| quote.tie == Tie::Statement(spot));
    for (right, good) in all().filter(|(_, statement)| matches!(statement.cue, Cue::Wanted | Cue::Fine)).take(40) {
        let is_twin = |(wrong, bad): &(&Passage, &Statement)| {
            bad.is_suspect()
                && bad.code().trim() == good.code().trim()
                && (good.cue == Cue::Wanted || wrong.source() == right.source())
        };
        let Some((_, bad)) = all().find(is_twin) else { continue };
        let Some(wanted) = output(quotes, good.spot) else { continue };
        match output(quotes, bad.spot) {
            Some(shown) if quotes[shown].text == quotes[wanted].text => {
                (quotes[shown].cue, quotes[shown].is_result) = (Cue::Fine, false)
            }
            shown => {
                shown.into_iter().for_each(|shown| quotes[shown].cue = Cue::Wrong);
                (quotes[wanted].cue, quotes[wanted].tie) = (Cue::Wanted, Tie::Statement(bad.spot));
            }
        }
    }
}
