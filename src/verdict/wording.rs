//! Takes out of a text what differs between machines, runs and versions of a runtime.

use std::sync::LazyLock;

use regex::Regex;

fn rewritten(text: &str, rewrites: &[(&LazyLock<Regex>, &str)]) -> String {
    rewrites.iter().fold(text.to_owned(), |text, (pattern, with)| pattern.replace_all(&text, *with).into_owned())
}

/// Dates, numbers and other paths stay: in a result, they may be the very thing that is wrong.
pub fn steady_output(text: &str) -> String {
    let volatile = [
        (pattern!(r"\bat 0x[0-9a-fA-F]+|\bat 0x\.\.\."), "at 0xADDRESS"),
        (pattern!(r"\b0x(?:c0|0*7f|0*5[56]|140)[0-9a-fA-F]{7,}\b"), "0xADDRESS"),
        (
            pattern!(r#"(?:/private)?(?:/tmp|/var/folders)/[^\s'":,)]+|[A-Z]:\\[^\s'"]*\\Temp\\[^\s'":,)]+"#),
            "TEMPORARY",
        ),
        (pattern!(r"<(?:__main__|snippet|repro)\."), "<"),
        (pattern!(r"(?:<(?:console|stdin|ipython-input[\w-]*)>|[\w/]*_reproforge/repro\.\w+):\d+"), "SCRIPT:LINE"),
        (pattern!(r"(?im)^(date: ).* GMT$"), "${1}TIME"),
    ];
    rewritten(text, &volatile).trim_end().replace(['‘', '’'], "'").replace(['“', '”'], "\"").replace('\u{a0}', " ")
}

/// With one mark for each run of long decimals, for code that draws its data at random.
pub fn without_draws(text: &str) -> String {
    let run = pattern!(r" *-?\d+\.\d{2,}(?:e[-+]\d+)?(?:[ ,]+(?:\.\.\.[ ,]+)?-?\d+\.\d+(?:e[-+]\d+)?)* *");
    run.replace_all(text, " NUMBERS ").into_owned()
}

/// Whether two texts are one flat sum, with its terms in any order.
pub fn are_one_sum(one: &str, other: &str) -> bool {
    let terms = |text: &str| {
        let signed = format!("+{}", text.trim()).replace("+-", "-").replace(" + ", "\n+").replace(" - ", "\n-");
        let mut terms: Vec<String> = signed.lines().map(String::from).collect();
        terms.sort();
        terms
    };
    !one.trim().contains(['\n', '(', '\'', '"']) && terms(one) == terms(other)
}

/// What a browser shows of a whole page of HTML, a line for each block. `None` for any other text.
pub fn page_text(text: &str) -> Option<String> {
    let body = &text[text.find("<body")?..text.rfind("</body>")?.max(text.find("<body")?)];
    let marks = [
        (pattern!(r"(?s)<(?:script|style)\b.*?</(?:script|style)>|<a class=.headerlink.*?</a>"), ""),
        (pattern!(r"</?(?:p|div|d[ltd]|li|tr|h\d|br|pre|section)\b[^>]*>"), "\n"),
        (pattern!(r"<[^>]*>"), ""),
    ];
    // The parser of Markdown knows every entity.
    let decoded = |entity: &regex::Captures| {
        let text = |event| if let pulldown_cmark::Event::Text(text) = event { Some(text.into_string()) } else { None };
        pulldown_cmark::Parser::new(&entity[0]).filter_map(text).collect::<String>()
    };
    Some(pattern!(r"&#?\w+;").replace_all(&rewritten(body, &marks), decoded).into_owned())
}

fn steady_message(message: &str) -> String {
    let volatile = [
        (pattern!(r"\b0x[0-9a-fA-F]{5,}\b"), "0xADDRESS"),
        (pattern!(r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b"), "UUID"),
        (
            pattern!(r"\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?|\b\d\d:\d\d:\d\d\b"),
            "TIME",
        ),
        (pattern!(r"\b\d+(?:\.\d+)? ?(?:ns|µs|ms|s|seconds)\b"), "TIME"),
        (
            pattern!(
                r#"(^|[\s'"(=])(?:file://)?(?:[A-Za-z]:\\|~?/)(?:[\w.@+~[:^ascii:]-]+[/\\]+)+[\w.@+~[:^ascii:]-]*"#
            ),
            "${1}PATH",
        ),
        (pattern!(r"(PATH|\.(?:py|[cm]?[jt]sx?|rs|go))(?::\d+)+"), "$1"),
        (pattern!(r"(?i)\b(line|pid|process|goroutine|thread|port|localhost:|127\.0\.0\.1:) ?\d+"), "$1 N"),
        // What runtimes have reworded over the years.
        (pattern!(r"Cannot (read|set) property '([^']*)' of (\w+)"), "Cannot $1 properties of $3 ($2)"),
        (pattern!(r"\((?:reading|setting) ('[^']*')\)"), "($1)"),
        (pattern!(r"\b(?:undefined|null)\b"), "nothing"),
        (pattern!(r"[.,]? Did you (?:mean|forget)\b.*"), ""),
        (pattern!(r"(maximum recursion depth exceeded).*"), "$1"),
        (pattern!(r"\b(?:\w+\.)+(\w+\(\) (?:got|missing|takes))"), "$1"),
        (
            pattern!(r"(?:float |integer )?(?:division or modulo|floor division|division|modulo) by zero"),
            "division by zero",
        ),
        (pattern!(r"assertion failed: `\(left (==|!=) right\)`"), "assertion `left $1 right` failed"),
        (pattern!(r"^(?:panic: )?(?:runtime error: )?| \[recovered[^\]]*\]|\[signal SIG.*"), ""),
        (pattern!(r"\b(?:start|end) (byte index)"), "$1"),
        (
            pattern!(
                r"^(?:String index out of range: -?\d+|Index: -?\d+, Size: \d+|begin -?\d+, end -?\d+, length \d+",
                r"|(?:Index -?\d+|Range \[.*\)) out of bounds for length \d+)$"
            ),
            "index out of bounds",
        ),
        (pattern!(r"^class (\S+) cannot be cast to class (\S+).*"), "$1 cannot be cast to $2"),
    ];
    rewritten(&steady_output(message).replace("TEMPORARY", "PATH"), &volatile)
}

/// The words of an error's message, without case, punctuation or volatile parts.
pub fn message_words(message: &str) -> Vec<String> {
    let word = pattern!(r"[\p{Alphabetic}\p{M}\p{Nd}_]+|[<>=+*/%]");
    word.find_iter(&steady_message(&sets_in_order(message))).map(|word| word.as_str().to_lowercase()).collect()
}

/// Sorts each set of strings as Python prints it. Its order follows the hash seed, which each attempt draws anew.
pub fn sets_in_order(text: &str) -> String {
    let sorted = |set: &regex::Captures| {
        let mut items: Vec<&str> = set[1].split("', '").collect();
        items.sort_unstable();
        format!("{{'{}'}}", items.join("', '"))
    };
    pattern!(r"\{'([^'\n]*(?:', '[^'\n]*)+)'\}").replace_all(text, sorted).into_owned()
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
