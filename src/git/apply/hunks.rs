//! Puts each change to a text where its lines are. They may have moved, but every one of them must be there.

use super::PatchError;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, Default)]
pub(super) struct Hunk {
    /// How many lines of the old file come before it.
    pub start: usize,
    /// Each line's sign, and its text with its ending.
    pub lines: Vec<(u8, Vec<u8>)>,
    /// The patch's own lines end in CRLF, so its line endings say nothing about the file's.
    pub is_converted: bool,
}

impl Hunk {
    /// The old lines, without those signed `+`, or the new ones, without those signed `-`.
    pub fn without(&self, sign: u8) -> Vec<&[u8]> {
        self.lines.iter().filter(|line| line.0 != sign).map(|line| line.1.as_slice()).collect()
    }
}

pub(super) fn apply(hunks: &[Hunk], content: &[u8], path: &str) -> Result<Vec<u8>, PatchError> {
    let lines: Vec<&[u8]> = content.split_inclusive(|&byte| byte == b'\n').collect();
    let (mut result, mut done, mut drift) = (Vec::new(), 0, 0);
    for (number, hunk) in (1..).zip(hunks) {
        let (old, new) = (hunk.without(b'+'), hunk.without(b'-'));
        let expected = hunk.start.saturating_add_signed(drift);
        let found = find(&old, &lines, done, expected, usize::MAX);
        // Lines that are added at an end of the file leave the old ones in place, within the new.
        let holds_old = |at: usize| found.is_none_or(|old_at| at <= old_at && old_at + old.len() <= at + new.len());
        let may_be_applied = !new.is_empty() && (found.is_none() || new.len() > old.len() && !old.is_empty());
        let reach = found.map_or(usize::MAX, |at| at.abs_diff(expected).saturating_add(new.len()));
        if may_be_applied && find(&new, &lines, done, expected, reach).is_some_and(holds_old) {
            return Err(PatchError::AlreadyApplied(path.into()));
        }
        let at = found.ok_or_else(|| PatchError::Mismatch(path.into(), number))?;
        result.extend(lines[done..at].concat());
        let is_verbatim = !hunk.is_converted && lines[at..at + old.len()] == old;
        let is_crlf = lines.get(at).or(lines.first()).is_some_and(|line| line.ends_with(b"\r\n"));
        (done, drift) = (at, at.cast_signed() - hunk.start.cast_signed());
        for (sign, text) in &hunk.lines {
            match sign {
                b' ' => result.extend(lines[done]),
                b'+' if is_verbatim || !text.ends_with(b"\n") => result.extend(text),
                b'+' => result.extend([bare(text), if is_crlf { b"\r\n" } else { b"\n" }].concat()),
                _ => {}
            }
            done += usize::from(*sign != b'+');
        }
    }
    result.extend(lines[done..].concat());
    Ok(result)
}

/// The place nearest to `expected`, from `earliest` on, that has these lines. It looks outwards, as far as `reach`.
fn find(wanted: &[&[u8]], lines: &[&[u8]], earliest: usize, expected: usize, reach: usize) -> Option<usize> {
    if wanted.is_empty() {
        return (earliest..=lines.len()).contains(&expected).then_some(expected);
    }
    let is_same = |(a, b): (&&[u8], &&[u8])| text(a) == text(b) && a.ends_with(b"\n") == b.ends_with(b"\n");
    let latest = lines.len().checked_sub(wanted.len()).filter(|latest| *latest >= earliest)?;
    let start = expected.clamp(earliest, latest);
    let distances = 0..=reach.min((start - earliest).max(latest - start));
    let places = distances.flat_map(|distance| [start.checked_sub(distance), Some(start + distance)]).flatten();
    places.filter(|at| (earliest..=latest).contains(at)).find(|&at| lines[at..].iter().zip(wanted).all(is_same))
}

fn text(line: &[u8]) -> &[u8] {
    bare(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line))
}

/// A line without its ending.
pub(super) fn bare(mut line: &[u8]) -> &[u8] {
    while let [rest @ .., b'\r' | b'\n'] = line {
        line = rest;
    }
    line
}
