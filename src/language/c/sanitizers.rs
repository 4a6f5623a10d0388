//! Which checker a report's output calls for, and the kinds of fault that the checkers share.

pub const ADDRESS: &str = "sanitize-address";
pub const LEAK: &str = "sanitize-leak";
pub const UNDEFINED: &str = "sanitize-undefined";
pub const THREAD: &str = "sanitize-thread";
/// Clang's, or else Valgrind.
pub const MEMORY: &str = "sanitize-memory";
/// A build that has turned assertions off would hide the bug.
pub const ASSERTIONS: &str = "keep-assertions";

pub const UNINITIALISED: &str = "use-of-uninitialized-value";
pub const MEMORY_LEAK: &str = "memory-leak";

pub fn needs_valgrind(output: &str) -> bool {
    output.contains("uninitialised") && !output.contains("Invalid ")
}

/// What Valgrind finds on the heap, AddressSanitizer finds too, and every image with GCC has that.
pub fn in_line(line: &str) -> Vec<&'static str> {
    let flags = pattern!(r"-fsanitize=([\w,]+)").captures(line).map(|found| found[1].to_owned()).unwrap_or_default();
    let signs = [
        (
            ADDRESS,
            "address",
            pattern!(
                r"AddressSanitizer|==\d+== (?:Invalid (?:read|write|free)|Mismatched free)|\b(?:heap|stack|global)-(?:buffer-overflow|use-after-\w+)"
            ),
        ),
        (
            LEAK,
            "leak",
            pattern!(
                r"LeakSanitizer|(?:Direct|Indirect) leak of|are definitely lost|definitely lost: [1-9]|byte\(s\) leaked"
            ),
        ),
        (UNDEFINED, "undefined", pattern!(r"UndefinedBehaviorSanitizer|:\d+:\d+: runtime error: ")),
        (THREAD, "thread", pattern!(r"ThreadSanitizer")),
        (MEMORY, "memory", pattern!(r"MemorySanitizer|==\d+== .*uninitialised (?:value|byte)")),
        (ASSERTIONS, "-", pattern!(r"(?i)\bassertion\b|\bdebug (?:build|mode)")),
    ];
    // A flag that is only on the reporter's command line would stop the run at faults that they do not report.
    let is_asked = |name: &str, flag: &str| name == ADDRESS && flags.split(',').any(|own| own == flag);
    signs
        .into_iter()
        .filter(|(name, flag, sign)| sign.is_match(line) || is_asked(name, flag))
        .map(|(name, ..)| name)
        .collect()
}

/// The value of `-fsanitize`. No two of address, thread and memory go together.
pub fn flags(extras: &[String]) -> String {
    let has = |name: &str| extras.iter().any(|extra| extra == name);
    let main = [(THREAD, "thread"), (ADDRESS, "address"), (LEAK, "address"), (MEMORY, "memory")]
        .into_iter()
        .find(|(name, _)| has(name));
    let is_undefined = has(UNDEFINED) && main.is_none_or(|(name, _)| name != MEMORY);
    main.map(|(_, flag)| flag).into_iter().chain(is_undefined.then_some("undefined")).collect::<Vec<_>>().join(",")
}

/// The name of a fault, from the words after a sanitizer's own name.
pub fn fault(words: &str) -> String {
    let named = [
        ("detected memory leaks", MEMORY_LEAK),
        ("byte(s) leaked", MEMORY_LEAK),
        ("attempting double-free", "double-free"),
        ("attempting free", "bad-free"),
        ("requested allocation size", "allocation-size-too-big"),
        ("data race", "data-race"),
    ];
    let first = words.split([' ', ':']).next().unwrap_or_default();
    match named.iter().find(|(sign, _)| words.contains(sign)) {
        Some((_, name)) => (*name).into(),
        None if first.chars().all(|letter| letter.is_ascii_uppercase()) => format!("SIG{first}"),
        None => first.into(),
    }
}

/// The same for the first line of one of Valgrind's errors, with the lines below it.
pub fn fault_of_valgrind(line: &str, below: &[&str]) -> Option<&'static str> {
    let address = below.iter().take(40).find(|line| line.contains("Address 0x")).copied().unwrap_or_default();
    let is_freed = address.contains("free'd") && address.contains("a block of size");
    Some(match line {
        _ if line.starts_with("Invalid free") => {
            if is_freed {
                "double-free"
            } else {
                "bad-free"
            }
        }
        _ if line.starts_with("Mismatched free") => "alloc-dealloc-mismatch",
        _ if line.starts_with("Invalid read") || line.starts_with("Invalid write") => match address {
            _ if is_freed => "heap-use-after-free",
            _ if address.contains("not stack'd") => "SIGSEGV",
            _ if address.contains("stack") => "stack-buffer-overflow",
            _ => "heap-buffer-overflow",
        },
        _ if line.contains("uninitialised") && !line.starts_with("Use --") => UNINITIALISED,
        _ if line.contains("are definitely lost") => MEMORY_LEAK,
        _ => return None,
    })
}
