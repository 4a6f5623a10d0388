//! Stacks, as the sanitizers, gdb, lldb, Valgrind and our own handler print them.

use crate::verdict::Frame;

/// The file of a frame that names only its function.
pub const NO_SOURCE: &str = "??";
const MOST_FRAMES: usize = 60;
/// How far the first frame may stand from the line that names the fault.
const GAP: usize = 25;

/// Without its parameters, template arguments and return type.
pub fn function(printed: &str) -> Option<String> {
    let printed = printed.replace("(anonymous namespace)::", "");
    if let Some((owner, _)) = printed.split_once("::operator") {
        return Some(format!("{}::operator", function(owner)?));
    }
    let (mut name, mut depth) = (String::new(), 0_usize);
    for letter in printed.chars() {
        match letter {
            '<' | '[' => depth += 1,
            '>' | ']' => depth = depth.saturating_sub(1),
            '(' if depth == 0 => break,
            _ if depth == 0 => name.push(letter),
            _ => {}
        }
    }
    // GCC's copies of a function end in `.part.0` and the like.
    let name = name.split_whitespace().last()?.trim_start_matches(['*', '&']).split(['.', '+', '@']).next()?;
    (!name.is_empty() && !name.starts_with('?')).then(|| name.into())
}

/// With its number, where the form has one.
fn frame(line: &str) -> Option<(Option<u32>, Frame)> {
    let opening = pattern!(
        r"^(?:\* )?(?:frame )?#(\d+):? +(?:0x[0-9a-fA-F]+ +)?(?:in +)?(?:\S+`)?|^(?:at|by) 0x[0-9A-Fa-f]+: |^(?:\(inlined by\)|from) "
    );
    let found = opening.captures(line)?;
    let rest = pattern!(r" \(BuildId: \w+\)| \(discriminator \d+\)| at \S+:\?$| \(\S+\+0x\w+\)$")
        .replace_all(&line[found.get_match().end()..], "");
    let place = pattern!(r"^(.*?)(?: at | \(| )((?:[A-Za-z]:)?[^\s():]+\.\w+)(?::(\d+))(?::\d+)?\)?$").captures(&rest);
    let is_library =
        pattern!(r"(?:from|in|\() ?/\S*/(?:lib(?:c|m|stdc\+\+|c\+\+\w*|gcc_s|pthread|\w+san|system\w*)[.-]|vgpreload)")
            .is_match(line);
    let frame = match place {
        Some(place) => Frame {
            file: place[2].into(),
            line: place[3].parse().ok(),
            function: function(&place[1]),
            ..Frame::default()
        },
        None => Frame {
            file: if is_library { "libc" } else { NO_SOURCE }.into(),
            function: function(&rest),
            ..Frame::default()
        },
    };
    Some((found.get(1).and_then(|number| number.as_str().parse().ok()), frame))
}

/// The first stack in these lines.
pub fn first(lines: &[&str]) -> Vec<Frame> {
    // gdb wraps a long frame.
    let mut joined: Vec<String> = Vec::new();
    for line in lines.iter().take(GAP + 3 * MOST_FRAMES) {
        match joined
            .last_mut()
            .filter(|last| last.starts_with('#') && pattern!(r"^(?:at \S+:\d+$|\w+=)").is_match(line))
        {
            Some(last) => last.extend([" ", line]),
            None => joined.push((*line).into()),
        }
    }
    let Some(start) = joined.iter().take(GAP).position(|line| frame(line).is_some()) else { return Vec::new() };
    let (mut frames, mut last) = (Vec::new(), None);
    for line in joined[start..].iter().filter(|line| !line.starts_with("...") && !pattern!(r"^\d+\t").is_match(line)) {
        match frame(line) {
            Some((number, frame)) if number.is_none() || number > last => {
                last = number;
                frames.push(frame);
            }
            _ => break,
        }
    }
    frames.truncate(MOST_FRAMES);
    frames
}
