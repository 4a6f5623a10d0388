//! What the words around a text say that it is. They only weigh results that a probe has found, and choose none.

use super::document::Block;
use super::text::{sentences, words};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Cue {
    #[default]
    None,
    /// Something is said to give it, which may be another library or an old version.
    Heard,
    /// The reporter's code is said to give it.
    Told,
    /// An explicit mark: a heading, a label, or words that set it against another result.
    Wrong,
    Wanted,
    /// It works, and is shown for contrast or as a way around the bug.
    Fine,
    Input,
    /// The project's own source, or a change proposed for it.
    Aside,
    Environment,
}

impl Cue {
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "unmarked",
            Self::Heard => "given by something",
            Self::Told => "given by the code",
            Self::Wrong => "wrong",
            Self::Wanted => "wanted",
            Self::Fine => "fine",
            Self::Input => "input",
            Self::Aside => "source or fix",
            Self::Environment => "environment",
        }
    }
}

const WISHES: &str = "should shouldn't ought expect expects expected expecting supposed want wanted wants must desired correct \
    right ideally thought hoping hoped according previously formerly prefer intended erwartet esperado attendu";
const FAULTS: &str = "actual actually wrong wrongly incorrect incorrectly unexpected unexpectedly observed buggy bad \
    erroneous erroneously tatsächlich obtenido obtenu";
const PRAISE: &str = "works worked working correctly properly fine ok okay good sensible workaround succeeds passes";
const OUTCOMES: &str = "get gets got getting give gives gave giving return returns returned returning print prints printed \
    printing output outputs yield yields yielded yielding produce produces produced producing result results resulting \
    show shows shown displays displayed see says said evaluates becomes renders rendered received receive reports complains comes emits \
    generates generated raises raised throws fails crashes panics ends leads error traceback current currently now => ->";
const TURNS: &str = "but however whereas yet though although while ; unfortunately";
const DENIALS: &str = "not never no n't cannot without";
/// What follows one of these is an argument or a condition.
const PREPOSITIONS: &str =
    "for with when if on in of from using calling passing running at since version line than like";
/// Subjects that stand for the reporter's own code.
const OWN: &str = "§ i we you it this that which these code above example script snippet program call command test the \
    following and then just only also still always simply is are was my our an a both one run executed latter console will can";

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

fn has_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

fn opposite(cue: Cue) -> Cue {
    if cue == Cue::Wanted { Cue::Wrong } else { Cue::Wanted }
}

/// Reads a sentence from its start, and holds what it says of the next value. `§` stands for each earlier value.
fn pending(said: &[String], is_own: &dyn Fn(&str) -> bool) -> Cue {
    let (mut cue, mut last, mut is_turned, mut is_denied) = (Cue::None, Cue::None, false, false);
    for (at, word) in said.iter().map(String::as_str).enumerate() {
        let previous = at.checked_sub(1).map_or("", |at| said[at].as_str());
        let next = said.get(at + 1).map_or("", String::as_str);
        cue = match word {
            // "I expect `f(x)` to give" goes on wishing.
            "§" if cue == Cue::Wanted && matches!(next, "to" | "would" | "should" | "or") => cue,
            "§" if cue == Cue::Wanted && said[at..].iter().take(3).any(|word| word == "aka") => cue,
            "§" if cue == Cue::Fine || is_in(PREPOSITIONS, previous) => cue,
            "§" => {
                (last, is_denied) = (if cue == Cue::None { last } else { cue }, false);
                Cue::None
            }
            _ if is_in(TURNS, word) => {
                (is_turned, is_denied) = ([cue, last].iter().any(|one| matches!(one, Cue::Wanted | Cue::Fine)), false);
                Cue::None
            }
            "," | "and" if is_in("i we it this instead", next) => {
                (last, is_denied) = (if cue == Cue::None { last } else { cue }, false);
                Cue::None
            }
            "of" | "than" if matches!(previous, "instead" | "rather") => {
                opposite(if cue == Cue::Wanted { cue } else { last })
            }
            "instead" if next != "of" && cue != Cue::Wanted => Cue::Wrong,
            "not" if next.is_empty() && is_in("§ , and", previous) => opposite(last),
            // "Shouldn't this be" asks for what "it should not be" refuses.
            _ if is_in(DENIALS, word) && cue == Cue::Wanted => {
                if at == 1 {
                    cue
                } else {
                    Cue::Wrong
                }
            }
            _ if is_in(DENIALS, word) => {
                is_denied = true;
                cue
            }
            "expected" if previous == "as" => {
                if is_denied {
                    Cue::Wrong
                } else {
                    Cue::Fine
                }
            }
            "work" | "works" | "working" if is_denied => Cue::Wrong,
            "work" if cue == Cue::Wanted => Cue::None,
            "work" if next == "around" || next.is_empty() => Cue::Fine,
            "to" if previous == "used" => Cue::Wanted,
            "do" | "can" if previous == "how" && next == "i" => Cue::Wanted,
            "be" | "like" | "yield" | "give" | "return" | "print" if matches!(previous, "would" | "could") => {
                Cue::Wanted
            }
            _ if is_in(WISHES, word) || has_any(word, &["期望", "预期", "期待", "ожида"]) => {
                if is_denied && is_in("expect expected correct right", word) { Cue::Wrong } else { Cue::Wanted }
            }
            _ if is_in(FAULTS, word) || has_any(word, &["实际", "實際", "実際", "фактическ"]) => {
                if cue == Cue::Wanted { cue } else { Cue::Wrong }
            }
            _ if is_in(PRAISE, word) && cue != Cue::Wanted => {
                if is_denied {
                    Cue::Wrong
                } else {
                    Cue::Fine
                }
            }
            _ if cue == Cue::Fine
                && !is_denied
                && is_in("error traceback fails raises throws crashes panics", word) =>
            {
                Cue::Told
            }
            "got" | "received" if at == 0 => Cue::Wrong,
            "is" | "was" if cue == Cue::None && is_turned => Cue::Wrong,
            "is" if cue == Cue::None && previous == "§" && at == 1 => Cue::Told,
            _ if is_in(OUTCOMES, word) && matches!(cue, Cue::None | Cue::Heard) => match (is_denied, is_turned) {
                (true, _) => Cue::Wanted,
                (_, true) => Cue::Wrong,
                _ if previous.is_empty() || previous == "," || is_in(OWN, previous) || is_own(previous) => Cue::Told,
                _ if is_in(OUTCOMES, previous) || is_in("error traceback", word) => Cue::Told,
                _ => Cue::Heard,
            },
            _ => cue,
        };
    }
    cue
}

/// What the words right after a value say of it.
fn trailing(said: &[String]) -> Cue {
    let said: Vec<&str> = said.iter().map(String::as_str).skip_while(|word| is_in(", which this that", word)).collect();
    let rest: Vec<&str> =
        said.iter().copied().skip_while(|word| is_in("is was 's the clearly obviously", word)).collect();
    match rest[..] {
        ["instead", ..] | ["rather", "than", ..] | ["not" | "n't", "correct" | "right" | "expected" | "what", ..] => {
            Cue::Wrong
        }
        ["not", "§", ..] | ["and", "not", "§", ..] if rest.len() == said.len() => Cue::Wrong,
        ["as", "expected", ..] => Cue::Fine,
        ["expected"] if said.len() > 1 => Cue::Wanted,
        [word, ..] if is_in(FAULTS, word) && !word.starts_with("actual") => Cue::Wrong,
        [word] if is_in(PRAISE, word) || is_in("correct right", word) => Cue::Fine,
        _ => Cue::None,
    }
}

/// For a value between these two parts of its sentence. `section` is what its heading says.
pub fn of_value(before: &str, after: &str, section: Cue, is_own: &dyn Fn(&str) -> bool) -> Cue {
    let (before, after) = (words(before), words(after));
    let last = |back: usize| before.len().checked_sub(back).map_or("", |at| before[at].as_str());
    let is_outcome =
        is_in("instead rather up fails crashes panics complains ends", last(2)) || last(2).starts_with("result");
    let is_argument = is_in(PREPOSITIONS, last(1)) && !is_outcome && last(1) != "like";
    let is_subject = after.first().is_some_and(|next| {
        is_in("to should would must works", next) || (is_in(OUTCOMES, next) && next.ends_with('s'))
    });
    let is_condition = last(1) == "is" && last(2) == "§" && is_in("when if unless", last(3));
    if is_argument || is_subject || is_condition {
        return Cue::None;
    }
    // A verb speaks only of what follows it closely.
    let distance = before.iter().rev().position(|word| is_in(OUTCOMES, word) || is_in("is was instead actual", word));
    let cue = match pending(&before, is_own) {
        Cue::Told | Cue::Heard | Cue::Wrong
            if distance.is_none_or(|words| words > 3) && !is_in("be of than not", last(1)) =>
        {
            Cue::None
        }
        cue => cue,
    };
    // Under "Expected", "no `W7`" names what is wrong.
    let is_refused = before.iter().rev().take(4).any(|word| is_in(DENIALS, word))
        || after.windows(2).take(3).any(|pair| is_in("should must", &pair[0]) && is_in(DENIALS, &pair[1]));
    match (cue, trailing(&after), section) {
        (Cue::None | Cue::Told | Cue::Heard, _, Cue::Wanted) if is_refused => Cue::None,
        (Cue::Wanted, ..) => cue,
        (_, Cue::Wrong, Cue::Wanted) if cue == Cue::None => Cue::Wanted,
        (_, after @ (Cue::Wrong | Cue::Fine | Cue::Wanted), _) => after,
        (Cue::None | Cue::Told | Cue::Heard, _, Cue::Wanted | Cue::Fine | Cue::Aside) => section,
        (Cue::Told, _, Cue::Wrong) => section,
        (Cue::None, _, Cue::Wrong) if before.is_empty() => section,
        _ => cue,
    }
}

/// For a heading, a label, a comment, or the sentence that leads to a block.
pub fn of_words(text: &str, is_own: &dyn Fn(&str) -> bool) -> Cue {
    let said = words(text);
    let has = |list: &str| said.iter().any(|word| is_in(list, word));
    let joined = said.join(" ");
    match pending(&said, is_own) {
        _ if has_any(
            &joined,
            &[
                "no error",
                "no problem",
                "without error",
                "n't fail",
                "not fail",
                "goes away",
                "not happen",
                "n't happen",
                "not occur",
            ],
        ) && !has(WISHES) =>
        {
            Cue::Fine
        }
        _ if has_any(&joined, &["what happen", "did you see"]) && !has(WISHES) => Cue::Wrong,
        Cue::None | Cue::Heard | Cue::Told if has("environment versions platform freeze") => Cue::Environment,
        Cue::None | Cue::Heard | Cue::Told
            if said.len() <= 4 && has("version env system") && !text.contains(char::is_numeric) =>
        {
            Cue::Environment
        }
        Cue::None | Cue::Heard if has("fix fixes solution culprit offending implementation propose proposed") => {
            Cue::Aside
        }
        Cue::None | Cue::Told if has_any(&joined, &["comes from", "caused by", "root cause"]) => Cue::Aside,
        Cue::None if has("version") && has("what which") => Cue::Environment,
        Cue::None if has("input file data config configuration content contents containing document given") => {
            Cue::Input
        }
        cue => cue,
    }
}

/// A heading speaks for its whole section, so only the marks of a template count.
pub fn of_heading(heading: &str) -> Cue {
    match of_words(heading, &|_| true) {
        Cue::Told if words(heading).iter().any(|word| word == "current") => Cue::Wrong,
        cue => cue,
    }
}

pub fn of_block(block: &Block, is_own: &dyn Fn(&str) -> bool) -> Cue {
    let lead = pattern!(r" \([^()]*\)").replace_all(&block.lead, "");
    let lead = sentences(&lead).last().unwrap_or_default();
    let (section, mut near) = (of_heading(&block.heading), of_words(lead, is_own));
    // "Version: 1.2" is a whole fact, and a full stop ends a wish of its own.
    let is_whole =
        lead.ends_with(['.', '?', '!']) || lead.split_once(": ").is_some_and(|(_, value)| !value.ends_with(':'));
    if is_whole && matches!(near, Cue::Environment | Cue::Wanted | Cue::Wrong) && lead != block.heading {
        near = Cue::None;
    }
    // "This does not raise:" wishes for nothing.
    if near == Cue::Wanted
        && words(lead).iter().any(|word| is_in(DENIALS, word))
        && !words(lead).iter().any(|word| is_in(WISHES, word))
    {
        near = Cue::None;
    }
    let trail = words(sentences(&block.trail).next().unwrap_or_default());
    let after = match trail.iter().find(|word| !is_in("this that which it", word)).map(String::as_str) {
        Some("works" | "work") if !trail.iter().any(|word| word == "around") => Cue::Fine,
        Some("instead") => Cue::None,
        _ => trailing(&trail),
    };
    match (near, after, section) {
        (Cue::None | Cue::Told | Cue::Heard, Cue::Wrong | Cue::Fine, _) => after,
        (Cue::None | Cue::Told | Cue::Heard, _, Cue::Wanted | Cue::Wrong | Cue::Fine | Cue::Environment) => section,
        (Cue::None, ..) => section,
        _ => near,
    }
}

/// Whether a report objects to anything. A question or a wish may show examples that run as printed.
pub fn objects(text: &str) -> bool {
    const TROUBLE: &str = "bug bugs regression issue issues problem error errors exception broken breaks instead should \
        inconsistent inconsistency inaccurate strange odd weird invalid missing lost loses ignores ignored drops fail \
        fails failed failure crash crashes panic panics raises throws expected expect only cannot twice";
    words(text).iter().any(|word| {
        [TROUBLE, FAULTS, DENIALS, TURNS].iter().any(|list| is_in(list, word)) || !word.is_ascii() && word != "§"
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cue of each span of code.
    fn cues(sentence: &str) -> Vec<Cue> {
        let spans = pattern!("`[^`]+`").find_iter(sentence);
        spans.map(|span| of_value(&sentence[..span.start()], &sentence[span.end()..], Cue::None, &|_| false)).collect()
    }

    #[test]
    fn words_that_set_one_result_against_another_are_marks_and_a_verb_is_none() {
        use Cue::{Fine, Heard, Told, Wanted, Wrong};
        for (sentence, wanted) in [
            ("It prints `1`, but it should be `2`", vec![Told, Wanted]),
            ("I expected `2`, but I got `1`", vec![Wanted, Wrong]),
            ("It gives `1` instead of `2`", vec![Wrong, Wanted]),
            ("It should be `2` rather than `1`", vec![Wanted, Wrong]),
            ("I expect `f()` to return `2`", vec![Cue::None, Wanted]),
            ("It should not return `1`", vec![Wrong]),
            ("Shouldn't this be `2`?", vec![Wanted]),
            ("`f()` works as expected, returning `2`", vec![Cue::None, Fine]),
            ("Ruby gives `2` for `x`", vec![Heard, Cue::None]),
        ] {
            assert_eq!(cues(sentence), wanted, "{sentence}");
        }
    }
}
