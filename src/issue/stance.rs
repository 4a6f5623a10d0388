//! What a report says as a whole: whether it objects to anything, to what kind of thing, and what to ask when it has no code.

use super::blocks::Content;
use super::cues::{self, Cue};
use super::document::Post;
use super::reading::{Hypothesis, Quote, Shape};
use super::{Page, errors, snippets, text};

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Stance {
    pub objects: bool,
    pub hangs: bool,
    /// Its prose says that something fails.
    pub fails: bool,
    /// Its title does.
    pub is_about_error: bool,
    /// The bug is that an error does not come. Holds the types that it asks for, which may be none.
    pub wants_error: Option<Vec<String>>,
    /// Its assertions describe the bug, and would fail once it is fixed.
    pub assertions_pass: bool,
    /// Its prose speaks of its assertions.
    pub is_about_assertions: bool,
    /// Spaces may be the very thing that is wrong.
    pub is_about_spacing: bool,
    /// Its title complains of what is not there, which no part of an output can show.
    pub is_about_omission: bool,
    /// The order of things may be the very thing that is wrong.
    pub is_about_order: bool,
    /// It objects to how an error is passed on or worded, and not to its coming.
    pub is_about_handling: bool,
    /// It speaks of what the text of a page does not show.
    pub is_about_looks: bool,
    /// Its title asks for something new, which is not there just because nothing fails.
    pub is_a_request: bool,
    /// It complains that two results differ.
    pub wants_agreement: bool,
    /// Its code draws data with no seed.
    pub draws_at_random: bool,
    /// The project runs tests, so a test that fails may be its input.
    pub is_on_test_runner: bool,
    pub has_image: bool,
    /// The arguments and options that its title names.
    pub arguments: Vec<String>,
    /// The reporter's own lines in its traces.
    pub traced_lines: Vec<String>,
}

impl Stance {
    pub(super) fn of(page: &Page, quotes: &[Quote]) -> Self {
        let (document, title) = (page.document, page.document.title.as_str());
        let lines = || document.lines.iter().filter(|line| !line.is_heading || line.text == title);
        let sentences: Vec<&str> = lines().flat_map(|line| text::sentences(&line.text)).collect();
        let says = |words: &regex::Regex| sentences.iter().any(|sentence| words.is_match(sentence));
        let comments = || {
            page.blocks
                .iter()
                .flat_map(|one| if let Content::Script { pieces, .. } = &one.content { &pieces[..] } else { &[] })
        };
        let remarks =
            || comments().flat_map(|piece| &piece.comments).map(String::as_str).chain(sentences.iter().copied());
        let errors = |cue: fn(&Quote) -> bool| {
            quotes.iter().filter(move |quote| cue(quote)).filter_map(|quote| quote.error.as_ref())
        };
        let wishes: Vec<&str> = sentences.iter().copied().filter(|sentence| errors::is_wanted_in(sentence)).collect();
        let mut wanted: Vec<String> =
            wishes.iter().filter_map(|wish| errors::types_in(wish).last()).map(String::from).collect();
        wanted.extend(errors(|quote| quote.cue == Cue::Wanted).filter_map(|error| error.type_name.clone()));
        let is_interrupted =
            errors(Quote::is_suspect).any(|error| error.type_name.as_deref() == Some("KeyboardInterrupt"));
        let traces = quotes.iter().filter(|quote| quote.error.is_some() && quote.is_suspect()).take(5);
        let argument = pattern!(r"--[a-z][\w-]+|\b([a-z_]\w+)=");
        Self {
            // What neither asks nor wishes is filed as a complaint.
            objects: !says(pattern!(
                r"(?i)\?|\b(?:would|could|please|add|support|allow|feature|propos\w+|suggest\w*|document\w*)\b"
            )) || remarks().any(cues::objects)
                || quotes.iter().any(|quote| matches!(quote.cue, Cue::Wrong | Cue::Wanted)),
            hangs: is_interrupted || remarks().any(errors::tells_of_hang),
            fails: remarks().any(errors::tells_of_failure),
            is_about_error: errors::tells_of_failure(title),
            wants_error: (!wishes.is_empty() || !wanted.is_empty() || errors::is_missed_in(title)).then_some(wanted),
            assertions_pass: says(pattern!(
                r"(?i)\b(?:this|test|assert\w*) (?:currently |still )?(?:passes|succeeds|holds)"
            )) && !says(pattern!(r"(?i)\bfail")),
            is_about_assertions: says(pattern!(r"(?i)\bassert")),
            is_about_spacing: says(pattern!(r"(?i)space|spacing|indent|align|padding|newline")),
            is_about_omission: pattern!(r"(?i)\b(?:not|missing|ignor|omit|drop|lost|los(?:es|ing)|skip|negative)|n't")
                .is_match(title)
                && !pattern!(r"(?i)false.positive").is_match(title),
            is_about_order: says(pattern!(r"(?i)order|sort|swap|revers")),
            is_about_handling: says(pattern!(
                r"(?i)\b(?:wrap\w*|(?:un)?caught|(?:un)?handled|leak\w*|error message|(?:un)?helpful|confusing|cryptic)\b"
            )),
            is_about_looks: says(pattern!(r"(?i)link|cross.?ref|\b(?:css|styl\w+|colou?r\w*|bold|italic)\b")),
            is_a_request: pattern!(r"(?i)^\W*(?:add|implement|provide)\b|\b(?:required|needed|wanted|request(?:ed)?)$")
                .is_match(title)
                && !errors::tells_of_failure(title),
            wants_agreement: says(pattern!(
                r"(?i)\b(?:in)?consisten|\b(?:in|non-?)equivalent|should (?:\w+ ){1,2}(?:the same|equal|identical|equivalent)|\bdifferent (?:results?|answers?|values?|outputs?)"
            )),
            draws_at_random: page.blocks.iter().any(|one| pattern!(r"\brand\w*[.(]").is_match(&one.block.text))
                && !pattern!(r"(?i)value|result|number|precis|accura|round|differ|consisten").is_match(title)
                && !page.texts().any(|text| pattern!(r"(?i)seed|RandomState\(\d|rng\(\d").is_match(text)),
            is_on_test_runner: page.codebase.test_command().is_some(),
            has_image: document.has_image,
            arguments: argument
                .captures_iter(title)
                .map(|found| found.get(1).unwrap_or(found.get_match()).as_str().into())
                .collect(),
            traced_lines: traces
                .flat_map(|trace| {
                    page.codebase.languages().flat_map(|language| snippets::reporters_lines(page, language, trace))
                })
                .collect(),
        }
    }

    pub(super) fn why_invalid(&self, page: &Page, hypotheses: &[Hypothesis], quotes: &[Quote]) -> Option<String> {
        let document = page.document;
        let title = document.title.as_str();
        let says = |words: &regex::Regex| document.lines.iter().any(|line| words.is_match(&line.text));
        let trouble = pattern!(
            r"(?i)\b(?:bug|regression|crash\w*|fail\w*|broken?|breaks|wrong\w*|incorrect\w*|unexpected\w*|errors?|exception|panic\w*|hangs?",
            r"|no longer|not work\w*)\b|n't work"
        );
        let is_empty = document.blocks.is_empty()
            && !document.has_image
            && !document.has_attachment
            && !page.codebase.has_linked_files()
            && document.lines.iter().all(|line| line.is_heading);
        if is_empty && !self.fails && !self.hangs && !trouble.is_match(title) {
            return Some("The report is empty.".into());
        }
        if document.blocks.iter().any(|block| block.source == Post::Maintainer) {
            return None;
        }
        let is_titled_request = pattern!(r"(?i)^\W*(?:feature|feat|enhancement|proposal|rfc|suggestion|idea|request)(?: request)?\s*[\]):]|feature request").is_match(title)
        || says(pattern!(r"(?i)^(?:is your feature request|describe the (?:solution|feature) you)"));
        let is_worded_request = || {
            pattern!(r"(?i)^(?:please )?(?:add|support|allow|provide|implement|expose)\b").is_match(title)
                || says(pattern!(
                    r"(?i)(?:would|'d) be (?:\w+ )?(?:nice|great|useful|helpful|good|cool|handy)|would you (?:be open|consider|accept)|feature request",
                    r"|(?:could|can) (?:you|we) (?:please )?(?:add|support)|please add|i(?: would|'d) (?:like|love) (?:to (?:see|have|propose|request|be able)|an? )"
                ))
        };
        let shows_failure = self.hangs
            || quotes
                .iter()
                .any(|quote| quote.is_result && (quote.error.is_some() || (self.objects && !hypotheses.is_empty())))
            || quotes.iter().any(|quote| quote.shape == Shape::Maintainers)
            || says(trouble);
        if (is_titled_request && !quotes.iter().any(|quote| quote.shape == Shape::Maintainers))
            || (!shows_failure && is_worded_request())
        {
            return Some("It asks for a feature, and reports nothing that goes wrong.".into());
        }
        let is_question = || {
            pattern!(r"(?i)^\W*(?:question\b|how (?:do|to|can|should)\b|(?:is|are) there\b|is it possible|can i\b|what(?:'s| is) the)").is_match(title)
        || says(pattern!(r"(?i)^(?:how (?:do|can|should) i|is there (?:a|any) way|is it possible to)\b.*\?"))
        };
        (!shows_failure && is_question()).then(|| "It asks a question, and reports nothing that goes wrong.".into())
    }
}

pub(super) fn ask_for_code(page: &Page, missing_files: &[String], quotes: &[Quote]) -> Vec<String> {
    let has_input =
        page.blocks.iter().any(|one| one.cue == Cue::Input || matches!(one.content, Content::Script { .. }));
    let question = match missing_files.first() {
        Some(path) => &format!("Your command reads `{path}`. Could you paste that file's text?"),
        None if page.codebase.has_linked_files() => {
            "Which command or call do you run on the files that you attached? Please paste it."
        }
        None if page.document.has_attachment => {
            "Could you paste the code into the report as text? Its attachments and links were not opened."
        }
        None if page.document.has_image => {
            "Could you paste the code and its output as text? A screenshot cannot be run."
        }
        None if has_input => "Which command or call do you run on the code or data that you show? Please paste it.",
        None => "Could you paste a short piece of code, or a command, that shows the problem when it is run?",
    };
    let for_result = "What happens when it runs? Please paste the whole error, or the output that you get and the one that you expect.";
    let lacks_result = !quotes.iter().any(|quote| quote.is_result);
    [question].into_iter().chain(lacks_result.then_some(for_result)).map(String::from).collect()
}
