//! Takes out of a text what differs between machines, runs and versions of a runtime.

use std::sync::LazyLock;

use regex::Regex;

type Rewrites = LazyLock<Vec<(Regex, &'static str)>>;

fn compiled(rewrites: &[(&str, &'static str)]) -> Vec<(Regex, &'static str)> {
    rewrites.iter().map(|&(pattern, with)| (Regex::new(pattern).expect("a valid pattern"), with)).collect()
}

fn rewritten(text: &str, rewrites: &Rewrites) -> String {
    rewrites.iter().fold(text.to_owned(), |text, (pattern, with)| pattern.replace_all(&text, *with).into_owned())
}

/// Dates, numbers and other paths stay: in a result, they may be the very thing that is wrong.
static VOLATILE_IN_OUTPUT: Rewrites = LazyLock::new(|| {
    compiled(&[
        (r"\bat 0x[0-9a-fA-F]+|\bat 0x\.\.\.", "at 0xADDRESS"),
        (r"\b0x(?:c0|0*7f|0*5[56]|140)[0-9a-fA-F]{7,}\b", "0xADDRESS"),
        (r#"(?:/private)?(?:/tmp|/var/folders)/[^\s'":,)]+|[A-Z]:\\[^\s'"]*\\Temp\\[^\s'":,)]+"#, "TEMPORARY"),
        (r"<(?:__main__|snippet|repro)\.", "<"),
        (r"(?im)^(date: ).* GMT$", "${1}TIME"),
        ("[‘’]", "'"),
        ("[“”]", "\""),
        ("\u{a0}", " "),
    ])
});

static VOLATILE_IN_MESSAGE: Rewrites = LazyLock::new(|| {
    compiled(&[
        (r"\b0x[0-9a-fA-F]{5,}\b", "0xADDRESS"),
        (r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b", "UUID"),
        (r"\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?|\b\d\d:\d\d:\d\d\b", "TIME"),
        (r"\b\d+(?:\.\d+)? ?(?:ns|µs|ms|s|seconds)\b", "TIME"),
        (r#"(^|[\s'"(=])(?:file://)?(?:[A-Za-z]:\\|~?/)(?:[\w.@+~-]+[/\\]+)+[\w.@+~-]*"#, "${1}PATH"),
        (r"(PATH|\.(?:py|[cm]?[jt]sx?|rs|go))(?::\d+)+", "$1"),
        (r"(?i)\b(line|pid|process|goroutine|thread|port|localhost:|127\.0\.0\.1:) ?\d+", "$1 N"),
        // What runtimes have reworded over the years.
        (r"Cannot (read|set) property '([^']*)' of (\w+)", "Cannot $1 properties of $3 ($2)"),
        (r"\((?:reading|setting) ('[^']*')\)", "($1)"),
        (r"\b(?:undefined|null)\b", "nothing"),
        (r"[.,]? Did you (?:mean|forget)\b.*", ""),
        (r"(maximum recursion depth exceeded).*", "$1"),
        (r"\b(?:\w+\.)+(\w+\(\) (?:got|missing|takes))", "$1"),
        (r"(?:float |integer )?(?:division or modulo|floor division|division|modulo) by zero", "division by zero"),
        (r"assertion failed: `\(left (==|!=) right\)`", "assertion `left $1 right` failed"),
        (r"^(?:panic: )?(?:runtime error: )?| \[recovered[^\]]*\]|\[signal SIG.*", ""),
        (r"\b(?:start|end) (byte index)", "$1"),
    ])
});

pub fn steady_output(text: &str) -> String {
    rewritten(text, &VOLATILE_IN_OUTPUT).trim_end().to_owned()
}

/// The words of an error's message, without case, punctuation or volatile parts.
pub fn message_words(message: &str) -> Vec<String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+|[<>=+*/%]").expect("a valid pattern"));
    let steady = rewritten(&steady_output(message).replace("TEMPORARY", "PATH"), &VOLATILE_IN_MESSAGE);
    WORD.find_iter(&steady).map(|word| word.as_str().to_lowercase()).collect()
}

/// A type or function without its module, class or closure marks.
pub fn last_name(name: &str) -> &str {
    let is_generated = |part: &str| {
        let numbered = part.trim_start_matches("func").chars().all(|c| c.is_ascii_digit());
        numbered || part.starts_with('{') || (part.len() == 17 && part.starts_with('h'))
    };
    let name = name.split(" [").next().unwrap_or(name);
    name.rsplit(['.', ':', ' ']).find(|part| !is_generated(part)).unwrap_or(name)
}

pub fn is_stack_overflow(message: &str) -> bool {
    ["recursion depth", "call stack size", "stack overflow", "overflowed its stack"].iter().any(|s| message.contains(s))
}

/// Whether `part` stands in `whole` as an unbroken run.
pub fn contains_run<T: PartialEq>(whole: &[T], part: &[T]) -> bool {
    !part.is_empty() && whole.windows(part.len()).any(|window| window == part)
}
