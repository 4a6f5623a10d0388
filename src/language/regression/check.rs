//! What a test of wrong output asserts about the text that its code prints.

use crate::verdict::WrongOutput;

/// Starts the message of a failed check, and is followed by what was printed.
pub const WRONG_RESULT: &str = "wrong result: ";

/// The printed text, without the space at its ends, is or holds `text`, or does not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OutputCheck {
    pub text: String,
    pub is_whole: bool,
    pub is_wanted: bool,
}

impl OutputCheck {
    fn passes(&self, printed: &str) -> bool {
        self.is_wanted == if self.is_whole { printed == self.text } else { printed.contains(&self.text) }
    }
}

/// The checks that `wrong` fails and that `right`, what a fix prints, passes. The strongest comes first.
pub fn checks(claimed: &WrongOutput, wrong: &str, right: Option<&str>) -> Vec<OutputCheck> {
    let (wrong, right) = (wrong.trim(), right.map(str::trim));
    let check = |text: &str, is_whole, is_wanted| OutputCheck { text: text.trim().into(), is_whole, is_wanted };
    let actual = claimed.actual.as_deref().unwrap_or(wrong).trim();
    let mut all = Vec::new();
    // Without a fix, the reporter's spelling is trusted only as far as they quoted the wrong result to the letter.
    for expected in claimed.expected.iter().chain(&claimed.also_expected) {
        all.extend((right.is_some() || wrong == actual).then(|| check(expected, true, true)));
        all.extend((right.is_some() || wrong.contains(actual)).then(|| check(expected, false, true)));
    }
    all.extend(right.map(|right| check(right, true, true)));
    all.retain(|check| !check.passes(wrong) && right.is_none_or(|right| check.passes(right)));
    all.truncate(1);
    let mut refusals = [check(actual, false, false), check(wrong, true, false)];
    // The wrong result may be a part of the right one.
    if wrong == actual || claimed.expected.as_ref().is_some_and(|expected| expected.contains(actual)) {
        refusals.reverse();
    }
    let tells_apart = |check: &OutputCheck| !check.passes(wrong) && right.is_none_or(|right| check.passes(right));
    all.extend(refusals.into_iter().find(tells_apart));
    all
}
