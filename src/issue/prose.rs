//! What stands outside the blocks: results, calls and commands in sentences, tables and block quotes.

use super::blocks::Content;
use super::cues::{self, Cue};
use super::document::{Line, Post};
use super::passages::Passage;
use super::phrases::{self, Phrase};
use super::reading::{Quote, Setting, Shape, Spot, Statement, Tie};
use super::transcript::Exchange;
use super::{Page, errors, shell, text};
use crate::language::PieceKind;

pub const MAX_QUOTES: usize = 300;
/// Each is parsed, and may be run.
const MAX_SPANS: usize = 40;

/// A line of prose, in which a probe's result may be found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Paragraph {
    text: String,
    spot: Spot,
    section: Cue,
    tie: Tie,
}

#[derive(Default)]
pub struct Told {
    pub quotes: Vec<Quote>,
    pub passages: Vec<Passage>,
    /// With the number of blocks before each.
    pub commands: Vec<(usize, Spot, Exchange)>,
    pub paragraphs: Vec<Paragraph>,
    spans: usize,
}

impl Paragraph {
    /// The quote that these words make, if they stand in it apart from others.
    pub fn quote_of(&self, result: &str) -> Option<Quote> {
        let is_apart = |&(at, _): &(usize, &str)| {
            let (before, after) = (&self.text[..at], &self.text[at + result.len()..]);
            (before.is_empty() || before.ends_with([' ', '"', '\'', '*']))
                && pattern!(r#"^["'*]*[.,;:!?)]?(?: |$)"#).is_match(after)
                && before.matches('`').count().is_multiple_of(2)
                && !pattern!(r"\w\([^)]*$").is_match(before)
        };
        let (at, _) = self.text.match_indices(result).find(is_apart)?;
        let before = text::sentences(&self.text[..at]).last().filter(|last| !last.ends_with(['.', '?', '!']));
        let after = text::sentences(&self.text[at + result.len()..]).next().unwrap_or_default();
        let cue = cues::of_value(before.unwrap_or_default(), after, self.section, &|_| false);
        let is_object =
            pattern!(r#"\b(?:be|is|returns?|gives?|yields?|prints?|produces?|outputs?|get|to|of|than):? ["'*]*$"#)
                .is_match(&self.text[..at]);
        let is_common = result.len() < 3 || result.chars().all(char::is_alphabetic);
        let cue = if is_common && !is_object { Cue::None } else { cue };
        Some(Quote::new(result, Spot { column: at, ..self.spot }, Shape::Phrase, cue, self.tie))
    }
}

pub fn read(page: &Page) -> Told {
    let mut told = Told::default();
    let lines: Vec<&Line> = page.document.lines.iter().filter(|line| line.source != Post::Maintainer).collect();
    let (mut heading, mut columns) = (Cue::None, Vec::new());
    for (at, line) in lines.iter().enumerate() {
        if line.is_heading || line.heading.is_empty() {
            heading = cues::of_heading(&line.heading);
        }
        let above = lines[..at].last().filter(|above| above.blocks_before == line.blocks_before);
        let label = above.filter(|above| above.text.ends_with(':') && above.text.split(' ').count() <= 3);
        let label =
            label.map(|label| cues::of_heading(&label.text)).filter(|cue| matches!(cue, Cue::Wrong | Cue::Wanted));
        let is_code = |at: &usize| !matches!(page.blocks[*at].content, Content::Text | Content::Quotation);
        let tie =
            (0..line.blocks_before).rfind(is_code).map_or(Tie::Loose, |at| Tie::Below(page.blocks[at].block.spot()));
        let (spot, section) = (Spot::at(line.source, line.number), label.unwrap_or(heading));
        if told.quotes.len() >= MAX_QUOTES || section == Cue::Environment && !line.is_heading {
            continue;
        }
        if line.raw.starts_with('>') {
            if !above.is_some_and(|above| above.raw.starts_with('>')) {
                let quoted = lines[at..].iter().map_while(|line| line.raw.strip_prefix('>'));
                let text = quoted.map(|line| line.trim().trim_matches('`')).collect::<Vec<_>>().join("\n");
                let lead = above.and_then(|above| text::sentences(&above.text).last()).unwrap_or_default();
                let cue = Some(cues::of_words(lead, &|_| false)).filter(|cue| *cue != Cue::None).unwrap_or(section);
                let error = errors::in_output(&text, page.codebase);
                told.quotes.push(Quote { error, ..Quote::new(&text, spot, Shape::Pasted, cue, tie) });
            }
        } else if line.raw.starts_with('|') {
            let cells = line.raw.trim_matches('|').split('|').map(str::trim);
            if above.is_some_and(|above| above.raw.starts_with('|')) {
                told.row(page, cells.zip(columns.iter().copied()), spot, tie);
            } else {
                columns = cells.map(cues::of_heading).collect();
            }
        } else {
            told.line(page, line, Paragraph { text: line.raw.clone(), spot, section, tie });
        }
    }
    told
}

fn is_call(code: &str) -> bool {
    pattern!(r"[\w\])]\([^)]|^(?:import|from) ").is_match(code) && !code.contains("...")
}

fn is_formula(code: &str) -> bool {
    pattern!(r"\w ?(?:[-+*/%@]|\*\*|==) ?-?\w").is_match(code) && !code.contains("...")
}

impl Told {
    fn row<'a>(&mut self, page: &Page, cells: impl Iterator<Item = (&'a str, Cue)>, line: Spot, mut tie: Tie) {
        for (column, (cell, cue)) in cells.enumerate() {
            let phrase = Phrase { text: cell.trim_matches('`'), start: column, after: "", cue, may_be_code: true };
            if matches!(cue, Cue::Wrong | Cue::Told | Cue::Wanted) {
                self.quotes.push(phrase.quote(line, tie, page.codebase));
            } else if is_call(phrase.text)
                && let Some(spot) = self.code(page, phrase.text, Spot { column, ..line }, Cue::None)
            {
                tie = Tie::Statement(spot);
            }
        }
    }

    fn line(&mut self, page: &Page, line: &Line, paragraph: Paragraph) {
        let Paragraph { spot, section, mut tie, .. } = paragraph;
        let whole =
            phrases::labelled(&line.raw).pop().map(|(cue, range)| (cue, line.raw[range].trim_matches('*').trim()));
        let whole = whole.or(Some((section, line.raw.trim()))
            .filter(|_| !line.is_heading && matches!(section, Cue::Wrong | Cue::Wanted)));
        let is_sentence = |text: &str| {
            text.contains('`')
                || cues::of_words(text, &|_| true) != Cue::None
                || pattern!(r"[A-Za-z]{2} [A-Za-z]+ [A-Za-z]{2}|[a-z][.:]$").is_match(text)
        };
        if let Some((cue, text)) = whole.filter(|(_, text)| !is_sentence(text)) {
            let error = errors::in_output(text, page.codebase);
            return self.quotes.push(Quote { error, ..Quote::new(text, spot, Shape::Phrase, cue, tie) });
        }
        let section = if line.is_heading { Cue::None } else { section };
        for sentence in text::sentences(&line.raw) {
            if self.quotes.len() >= MAX_QUOTES {
                break;
            }
            let start = Spot { column: sentence.as_ptr().addr() - line.raw.as_ptr().addr(), ..spot };
            for phrase in phrases::phrases(sentence, section, page.codebase) {
                let here = Spot { column: start.column + phrase.start, ..spot };
                let compared = pattern!(r"^(.*\)) *(?:===?|[-=]>|#|//) *([^=]+)$")
                    .captures(phrase.text)
                    .filter(|_| phrase.may_be_code);
                let call = compared.as_ref().and_then(|found| found.get(1)).map_or(phrase.text, |call| call.as_str());
                let clause = sentence[phrase.start..].split(" but ").next().unwrap_or_default();
                let is_fine = phrase.cue == Cue::Fine || cues::of_words(clause, &|_| true) == Cue::Fine;
                let cue = if is_fine {
                    Cue::Fine
                } else if section == Cue::Wanted {
                    section
                } else {
                    phrase.cue
                };
                let is_evaluated =
                    pattern!(r"^\S* (?:produces|gives|returns|yields|evaluates)\b").is_match(phrase.after);
                let is_code = phrase.may_be_code && (is_call(call) || is_evaluated && is_formula(call));
                let statement = is_code.then(|| self.code(page, call, here, cue)).flatten();
                self.command(page, &phrase, line.blocks_before, here);
                if let Some((value, statement)) = compared.map(|found| found[2].to_owned()).zip(statement) {
                    tie = Tie::Statement(statement);
                    let is_wish = pattern!(r"^\S* (?:should|must|fails|is [Ff]alse)").is_match(phrase.after);
                    let cue = if is_wish {
                        Cue::Wanted
                    } else if cue == Cue::None {
                        Cue::Told
                    } else {
                        cue
                    };
                    self.quotes.push(Quote::new(
                        &value,
                        Spot { column: here.column + 1, ..here },
                        Shape::Phrase,
                        cue,
                        tie,
                    ));
                    continue;
                }
                let mut quote = phrase.quote(start, tie, page.codebase);
                quote.is_message = phrase.text.contains(' ')
                    && pattern!(r"(?i)\b(?:complain|report|warn)\w*(?: \w+)?:? *$").is_match(&sentence[..phrase.start]);
                // A title sums up, and seldom quotes exactly.
                quote.is_result &= !line.is_heading || matches!(tie, Tie::Statement(_));
                if let Some(statement) = statement.filter(|_| !quote.is_result && quote.cue != Cue::Wanted) {
                    tie = Tie::Statement(statement);
                }
                self.quotes.push(quote);
            }
            if let Some(error) = phrases::named_error(sentence, start, section, tie) {
                self.quotes.retain(|quote| {
                    quote.spot < start
                        || quote.spot.line != spot.line
                        || quote.cue == Cue::Wanted
                        || !error.text.ends_with(quote.text.trim_matches(['"', '\'']))
                });
                self.quotes.push(error);
            }
        }
        self.paragraphs.push(Paragraph { tie, ..paragraph });
    }

    /// Takes a phrase for a statement if it is one, and says where it stands.
    fn code(&mut self, page: &Page, code: &str, spot: Spot, cue: Cue) -> Option<Spot> {
        self.spans += 1;
        let language = page.codebase.languages().next().filter(|_| self.spans <= MAX_SPANS)?;
        let pieces = language.notation().pieces(&text::as_typed(code));
        let is_statement = |kind| {
            matches!(kind, PieceKind::Expression | PieceKind::Assignment | PieceKind::Import | PieceKind::Assertion)
                || kind == PieceKind::Value && is_formula(code)
        };
        let piece = pieces
            .into_iter()
            .next()
            .filter(|piece| is_statement(piece.kind) || code.contains(';') && piece.kind != PieceKind::Broken)?;
        let (place, block) =
            (format!("the code in line {}{}", spot.line, spot.post.suffix()), Spot { column: 0, ..spot });
        let statement = Statement { piece, spot, block, place, setting: Setting::Prose, cue, uses_project: false };
        self.passages.push(Passage { at: None, language, statements: vec![statement] });
        Some(spot)
    }

    fn command(&mut self, page: &Page, phrase: &Phrase, blocks_before: usize, spot: Spot) {
        let has_arguments = pattern!(r"^[\w./=-]+ [^=(]").is_match(phrase.text)
            && !pattern!(r"<\w+>|\.\.\.| \d+\.\d").is_match(phrase.text);
        let is_run = || shell::script_of(phrase.text).is_some() || shell::runs_project(phrase.text, page.codebase);
        if phrase.may_be_code
            && has_arguments
            && page.codebase.is_known()
            && !shell::is_preparation(phrase.text)
            && is_run()
        {
            let typed = vec![Exchange { input: phrase.text.into(), ..Exchange::default() }];
            self.commands
                .extend(shell::adapted(typed, page.codebase).into_iter().map(|one| (blocks_before, spot, one)));
        }
    }
}
