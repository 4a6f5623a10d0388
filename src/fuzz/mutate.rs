//! A seeded fuzzer that mutates sample texts. It has no feedback from coverage, so the samples decide how deep it gets.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use fastrand::Rng;

/// Without `FUZZ_SECONDS`, each parser gets this many inputs.
const QUICK_INPUTS: usize = 300;
const MAX_INPUT_CHARS: usize = 20_000;
/// What parsers trip over: delimiters, huge numbers, and letters whose length in bytes changes with their case.
const ODD: &[&str] = &[
    "",
    "\n",
    "\n\n",
    "\r",
    "\r\n",
    "\t",
    " ",
    "    ",
    "\0",
    "\u{1b}[31m",
    "\u{feff}",
    "\u{a0}",
    "\u{2003}",
    "\u{85}",
    "é",
    "İ",
    "ſ",
    "\u{212a}",
    "版",
    "💥",
    "٣",
    "“",
    "’",
    "`",
    "```",
    "~~~",
    "\"",
    "'",
    "\"\"\"",
    "\\",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "<",
    ">",
    "|",
    "#",
    "//",
    "/*",
    "-",
    "- ",
    "+",
    ":",
    ": ",
    ",",
    ".",
    "...",
    "../",
    "/",
    "=",
    "$",
    "0",
    "-1",
    "4294967296",
    "18446744073709551615",
    "99999999999999999999999",
    "1e999",
    "null",
    "[]",
    "{}",
];

/// Fails with the smallest input that could be found on which `parser` panics.
pub fn fuzz<S: AsRef<str>>(samples: &[S], parser: impl Fn(&str)) {
    let setting = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().expect("a whole number"));
    let budget = setting("FUZZ_SECONDS").map(Duration::from_secs);
    let mut random = Rng::with_seed(setting("FUZZ_SEED").unwrap_or(1));
    let samples: Vec<Vec<char>> = samples.iter().map(|sample| sample.as_ref().chars().collect()).collect();
    let panics = |input: &[char]| catch_unwind(AssertUnwindSafe(|| parser(&String::from_iter(input)))).is_err();
    let (started, mut count) = (Instant::now(), 0);
    while budget.map_or(count < QUICK_INPUTS, |budget| started.elapsed() < budget) {
        let mut input = samples[random.usize(..samples.len())].clone();
        for _ in 0..random.usize(1..8) {
            let other = &samples[random.usize(..samples.len())];
            mutate(&mut input, other, &mut random);
        }
        if panics(&input) {
            panic!("input {count} fails, and so does {:?}", String::from_iter(shrunk(input, panics)));
        }
        count += 1;
    }
    println!("{count} inputs");
}

fn mutate(input: &mut Vec<char>, other: &[char], random: &mut Rng) {
    let range = piece(input, random);
    let (at, taken) = (range.start..range.start, input[range.clone()].to_vec());
    let odd = ODD[random.usize(..ODD.len())].chars().collect();
    let (replaced, with): (_, Vec<char>) = match random.u8(..12) {
        0..3 => (at, odd),
        3..5 => (range, odd),
        5 | 6 => (at, other[piece(other, random)].into()),
        7 => (range, other[piece(other, random)].into()),
        8 => (range, Vec::new()),
        9 => (at, taken.repeat(if random.u8(..8) == 0 { 200 } else { 1 })),
        10 => (range.start..input.len(), other[piece(other, random).start..].into()),
        _ => (range.start..input.len(), Vec::new()),
    };
    input.splice(replaced, with);
    input.truncate(MAX_INPUT_CHARS);
}

/// A few characters, a word or a line.
fn piece(text: &[char], random: &mut Rng) -> std::ops::Range<usize> {
    let at = random.usize(..=text.len());
    let is_edge: fn(&char) -> bool = match random.u8(..3) {
        0 => return at..text.len().min(at + random.usize(..4)),
        1 => |c| !c.is_alphanumeric(),
        _ => |c| *c == '\n',
    };
    let end = text[at..].iter().position(is_edge).map_or(text.len(), |length| at + length);
    let start = text[..at].iter().rposition(is_edge).map_or(0, |edge| edge + usize::from(text[edge] != '\n'));
    start..end
}

fn shrunk(mut input: Vec<char>, panics: impl Fn(&[char]) -> bool) -> Vec<char> {
    let mut size = input.len();
    while size > 0 {
        let mut at = 0;
        while at + size <= input.len() {
            let shorter = [&input[..at], &input[at + size..]].concat();
            if panics(&shorter) { input = shorter } else { at += size }
        }
        size /= 2;
    }
    input
}

#[test]
#[should_panic(expected = "so does \"é\"")]
fn a_panic_is_found_and_its_input_shrunk() {
    fuzz(&["one\ntwo: 2"], |text| assert!(!text.contains('é')));
}
