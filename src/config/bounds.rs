//! Refuses YAML that is small but costly, before the parser sees it.

use std::collections::HashSet;

/// The parser's time grows with the square of the depth. No key needs more than five.
const MAX_DEPTH: usize = 32;
/// Each is read as a copy of what it names, which may hold more of them.
const MAX_ALIASES: usize = 32;

/// The number of the line that passes a limit, and what to do about it.
pub fn exceeded(text: &str) -> Option<(usize, String)> {
    let anchors: HashSet<&str> = pattern!(r"&[\w-]+").find_iter(text).map(|anchor| &anchor.as_str()[1..]).collect();
    let (mut depth, mut aliases) = (0_usize, 0);
    for (number, line) in (1..).zip(text.lines()) {
        for bracket in line.matches(['[', '{', ']', '}']) {
            depth = if "[{".contains(bracket) { depth + 1 } else { depth.saturating_sub(1) };
            if depth > MAX_DEPTH {
                return Some((number, format!("brackets are nested more than {MAX_DEPTH} deep; close or remove some")));
            }
        }
        aliases += pattern!(r"\*[\w-]+").find_iter(line).filter(|alias| anchors.contains(&alias.as_str()[1..])).count();
        if aliases > MAX_ALIASES {
            return Some((number, format!("it has more than {MAX_ALIASES} aliases; write their values out")));
        }
    }
    None
}
