//! A reproducer as a list of texts to cut: its commands or cells, and then its input files.

use crate::investigate::{Body, Reproducer};
use crate::language::parts::{self, Cut, Grammar};
use crate::language::{self, Files, Program, TextFile};
use crate::search::reduce::Passes;
use crate::verdict::{Claim, Failure, Origin, WrongOutput};

pub struct Cuttable<'a> {
    original: &'a Reproducer,
    packages: Vec<String>,
    grammar: Option<Grammar>,
    added_lines: Vec<String>,
    /// Nothing would notice a cut that makes the wrong result the right one, so only bystanders may go.
    is_cautious: bool,
    /// The texts that no cut may take.
    meaning: Vec<String>,
}

impl<'a> Cuttable<'a> {
    pub fn new(original: &'a Reproducer, program: &Program, files: &dyn Files, is_cautious: bool) -> Self {
        let grammar = original.snippet().and(program.files.first()).and_then(|file| Grammar::of_path(&file.path));
        let added_lines = program.added_lines.clone();
        let packages = language::detect(files).into_iter().flat_map(|project| project.packages).collect();
        Self { original, packages, grammar, added_lines, is_cautious, meaning: Vec::new() }
    }

    /// For a search that no good revision checks, in which a cut could make the error the right answer.
    pub fn keeping_meaning(self, program: &Program, failure: &Failure) -> Self {
        let place = failure.frames.iter().rfind(|frame| frame.origin == Origin::Reproducer);
        let line =
            place.and_then(|place| program.files.first()?.text.lines().nth(place.line?.checked_sub(1)? as usize));
        let texts = self.texts();
        let code = &texts[..texts.len() - self.original.inputs.len()];
        Self { meaning: self.grammar.map(|grammar| parts::meaning(grammar, code, line)).unwrap_or_default(), ..self }
    }

    pub fn passes(&self, texts: &[String]) -> Passes {
        let (code, inputs) = texts.split_at(texts.len() - self.original.inputs.len());
        let whole = |(index, text): (usize, &String)| (!text.is_empty()).then(|| Cut::out(index, 0..text.len()));
        let mut passes = match self.grammar {
            None => {
                let may_go = |(_, line): &(usize, &String)| !self.is_cautious || only_looks(line);
                vec![code.iter().enumerate().filter(may_go).filter_map(whole).collect()]
            }
            Some(grammar) if self.is_cautious => {
                let result = self.wrong_output().and_then(|claimed| claimed.cell).unwrap_or(code.len());
                let afterwards = code.iter().enumerate().skip(result + 1).filter_map(whole).collect();
                vec![afterwards, parts::bystanders(grammar, code, &self.added_lines, &self.packages)]
            }
            Some(grammar) => parts::of_code(grammar, 0, code),
        };
        // The claim quotes the text of the file that the command rewrites.
        let quoted = self.wrong_output().and_then(|claimed| claimed.file.as_ref()).map(|file| &file.path);
        let may_go = |(_, file): &(_, &TextFile)| !self.is_cautious && Some(&file.path) != quoted;
        let files: Vec<_> = (code.len()..).zip(inputs).zip(&self.original.inputs).filter(may_go).collect();
        // All in one pass, since most files of a linked project can go together.
        passes.push(files.iter().filter_map(|(text, _)| whole(*text)).collect());
        for ((index, text), file) in files.into_iter().filter(|(_, file)| !file.is_encoded()) {
            let by_syntax = |grammar| parts::of_code(grammar, index, std::slice::from_ref(text));
            passes.extend(Grammar::of_path(&file.path).into_iter().flat_map(by_syntax));
            passes.push(parts::lines(index, text));
        }
        passes
    }

    /// Whether the cuts that turn `before` into `after` leave something that could run.
    pub fn is_sound(&self, before: &[String], after: &[String]) -> bool {
        let count = after.len() - self.original.inputs.len();
        let (before, after) = (&before[..count], &after[..count]);
        after.iter().any(|text| !text.trim().is_empty())
            && parts::keeps(&self.meaning, before, after)
            && (before == after || self.grammar.is_none_or(|grammar| parts::is_sound(grammar, before, after)))
    }

    pub fn texts(&self) -> Vec<String> {
        let code: Vec<String> = match &self.original.body {
            Body::Snippet(snippet) => snippet.cells.iter().map(|cell| cell.code.clone()).collect(),
            Body::Shell(steps) => steps.iter().map(|step| step.line.clone()).collect(),
        };
        code.into_iter().chain(self.original.inputs.iter().map(|file| file.text.clone())).collect()
    }

    /// The reproducer with these texts, and with the repairs of `latest`. An emptied cell stays, since claims count
    /// cells. An emptied command goes, and so does an emptied file that nothing names.
    pub fn with(&self, texts: &[String], latest: &Reproducer) -> Reproducer {
        let (code, inputs) = texts.split_at(texts.len() - self.original.inputs.len());
        let body = match (&self.original.body, latest.body.clone()) {
            (Body::Shell(steps), _) => {
                let kept = steps.iter().zip(code).filter(|(_, line)| !line.is_empty());
                Body::Shell(kept.map(|(step, _)| step.clone()).collect())
            }
            (_, Body::Snippet(mut snippet)) => {
                snippet.cells.iter_mut().zip(code).for_each(|(cell, text)| cell.code = without_gaps(text));
                Body::Snippet(snippet)
            }
            (_, other) => other,
        };
        let stays = |(file, text): &(&TextFile, &String)| {
            let name = file.name().rsplit('/').next().unwrap_or_default();
            !text.is_empty() || file.text.is_empty() || texts.iter().any(|text| text.contains(name))
        };
        let inputs = self.original.inputs.iter().zip(inputs).filter(stays);
        let inputs = inputs.map(|(file, text)| TextFile { path: file.path.clone(), text: text.clone() }).collect();
        Reproducer { body, inputs, ..self.original.clone() }
    }

    fn wrong_output(&self) -> Option<&WrongOutput> {
        if let Claim::WrongOutput(claimed) = &self.original.claim { Some(claimed) } else { None }
    }
}

/// Whether a command only looks around. Any other may be the project's, or may write a file that the project reads.
fn only_looks(line: &str) -> bool {
    const LOOKS: [&str; 11] = ["cat", "date", "echo", "id", "ls", "printf", "pwd", "sleep", "true", "uname", "which"];
    let program = line.split_whitespace().next().unwrap_or_default();
    (LOOKS.contains(&program) || line.ends_with(" --version")) && !line.contains(['>', '|', ';', '&', '`', '(', '\n'])
}

/// Without the blank lines that cuts leave at either end.
fn without_gaps(code: &str) -> String {
    code.trim_start_matches(['\r', '\n']).trim_end().to_owned()
}
