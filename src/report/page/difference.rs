//! Two texts as one diff, with the words that differ marked.

use similar::{ChangeTag, DiffTag, TextDiff};

use super::excerpts::shortened;

/// Of each side. It bounds the time that a diff can take.
const MAX_TEXT: usize = 3_000;

#[derive(Debug, PartialEq)]
pub(super) struct Stretch {
    /// `kept`, `removed` or `added`.
    pub class: &'static str,
    /// Each says whether it is marked. A line ends with its line break.
    pub pieces: Vec<(bool, String)>,
}

pub(super) fn difference(old: &str, new: &str) -> Vec<Stretch> {
    let [old, new] = [old, new].map(|text| shortened(text.trim_start_matches('\n'), MAX_TEXT) + "\n");
    let [old_lines, new_lines] = [&old, &new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut stretches = Vec::new();
    for (tag, gone, come) in TextDiff::from_lines(&old, &new).ops().iter().map(|step| step.as_tag_tuple()) {
        let (gone, come) = (old_lines[gone].concat(), new_lines[come].concat());
        let words = TextDiff::from_words(&gone, &come);
        let side = |class, other: ChangeTag| {
            let own = words.iter_all_changes().filter(|word| word.tag() != other);
            let is_marked = |word: ChangeTag| tag == DiffTag::Replace && word != ChangeTag::Equal;
            Stretch { class, pieces: own.map(|word| (is_marked(word.tag()), word.value().to_owned())).collect() }
        };
        match tag {
            DiffTag::Equal => stretches.push(side("kept", ChangeTag::Insert)),
            _ => stretches.extend([side("removed", ChangeTag::Insert), side("added", ChangeTag::Delete)]),
        }
    }
    stretches.retain(|stretch| !stretch.pieces.is_empty());
    stretches
}

impl Stretch {
    pub fn lines(&self) -> Vec<Vec<(bool, &str)>> {
        let mut lines = vec![Vec::new()];
        for (is_marked, part) in
            self.pieces.iter().flat_map(|(marked, text)| text.split_inclusive('\n').map(|part| (*marked, part)))
        {
            let text = part.trim_end_matches('\n');
            lines.last_mut().into_iter().filter(|_| !text.is_empty()).for_each(|line| line.push((is_marked, text)));
            lines.extend(part.ends_with('\n').then(Vec::new));
        }
        lines.pop();
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_line_has_its_changed_words_marked() {
        let piece = |(is_marked, text): &(bool, &str)| if *is_marked { format!("[{text}]") } else { text.to_string() };
        let shown = |stretch: &Stretch| {
            let lines = stretch.lines();
            lines
                .iter()
                .map(|line| format!("{} {}\n", stretch.class, line.iter().map(piece).collect::<String>()))
                .collect::<String>()
        };
        let all: String = difference("a\r\n\r\ntotal: 3 items\r\n", "a\n\ntotal: 4 items").iter().map(shown).collect();
        assert_eq!(all, "kept a\nkept \nremoved total: [3] items\nadded total: [4] items\n");
    }
}
