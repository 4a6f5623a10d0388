//! Finds the imports that a snippet lacks.

use std::collections::BTreeSet;

use super::detect::{self, MOST_FILES};
use crate::language::{Files, braced};

/// It bounds the time for any snippet.
const MOST_NAMES: usize = 60;

const STANDARD: [(&str, &str); 16] = [
    (
        "java.util",
        "AbstractMap ArrayDeque ArrayList Arrays Base64 BitSet Calendar Collection Collections Comparator Currency Date \
         Deque EnumMap EnumSet GregorianCalendar HashMap HashSet Hashtable IdentityHashMap Iterator LinkedHashMap \
         LinkedHashSet LinkedList List ListIterator Locale Map NoSuchElementException Objects Optional OptionalInt \
         PriorityQueue Properties Queue Random Scanner Set SortedMap SortedSet Stack StringJoiner TimeZone TreeMap \
         TreeSet UUID Vector",
    ),
    (
        "java.io",
        "BufferedInputStream BufferedReader BufferedWriter ByteArrayInputStream ByteArrayOutputStream File \
         FileInputStream FileOutputStream FileReader FileWriter IOException InputStream InputStreamReader \
         ObjectInputStream ObjectOutputStream OutputStream OutputStreamWriter PrintStream PrintWriter Reader \
         Serializable StringReader StringWriter UncheckedIOException Writer",
    ),
    (
        "java.time",
        "Clock DayOfWeek Duration Instant LocalDate LocalDateTime LocalTime Month OffsetDateTime Period Year YearMonth \
         ZoneId ZoneOffset ZonedDateTime",
    ),
    ("java.time.format", "DateTimeFormatter"),
    ("java.time.temporal", "ChronoField ChronoUnit"),
    ("java.math", "BigDecimal BigInteger MathContext RoundingMode"),
    ("java.net", "InetAddress URI URL URLDecoder URLEncoder"),
    ("java.nio", "ByteBuffer ByteOrder CharBuffer"),
    ("java.nio.charset", "Charset StandardCharsets"),
    ("java.nio.file", "Files Path Paths"),
    ("java.text", "DateFormat DecimalFormat MessageFormat NumberFormat ParseException SimpleDateFormat"),
    (
        "java.util.concurrent",
        "Callable CompletableFuture ConcurrentHashMap CountDownLatch ExecutorService Executors Future TimeUnit",
    ),
    ("java.util.concurrent.atomic", "AtomicBoolean AtomicInteger AtomicLong AtomicReference"),
    ("java.util.function", "BiConsumer BiFunction Consumer Function Predicate Supplier"),
    ("java.util.regex", "Matcher Pattern"),
    ("java.util.stream", "Collectors IntStream LongStream Stream"),
];

/// Needs no import, and is not worth a search of the project.
const BUILT_IN: &str = "Boolean Byte Character Class Double Error Exception Float Integer Long Math Number Object Override \
    Runnable RuntimeException Short String StringBuilder System Thread Throwable";

/// The lines for the names in `code` that neither it nor the imports in `head` provide.
pub fn lacking(files: &dyn Files, head: &str, code: &str) -> Vec<String> {
    let code = braced::bare(code);
    let declared =
        pattern!(r"\b(?:class|interface|enum|record) +(\w+)|[\w>\]] +(\w+) *\([^()]*\) *(?:throws [\w., ]+)?\s*\{");
    let declared = declared.captures_iter(&code).filter_map(|found| found.iter().skip(1).flatten().next());
    let imported = pattern!(r"\.(\w+) *;").captures_iter(head).filter_map(|found| found.get(1));
    let known: BTreeSet<&str> =
        declared.chain(imported).map(|name| name.as_str()).chain(BUILT_IN.split_whitespace()).collect();
    let named = |form: &regex::Regex| -> BTreeSet<&str> {
        let names = form.captures_iter(&code).filter_map(|found| Some(found.get(1)?.as_str()));
        names.filter(|name| !known.contains(name)).collect()
    };
    let is_new = match () {
        () if head.contains("junit.jupiter")
            || code.contains("Assertions.")
            || code.contains("Each") && code.contains("@Before") =>
        {
            true
        }
        () if head.contains("org.junit") || pattern!(r"\bAssert\.|@Test *\(|@Before\b").is_match(&code) => false,
        () => detect::junit(files).unwrap_or(if pattern!(r#"@Test\s+void"#).is_match(&code) { 5 } else { 4 }) == 5,
    };
    let (junit, checks) = if is_new { ("org.junit.jupiter.api", "Assertions") } else { ("org.junit", "Assert") };

    let class = |name: &str| {
        let of_junit = pattern!(r"^(?:Test|Assert(?:ions)?|(?:Before|After)(?:Each|All|Class)?|DisplayName)$");
        let standard = STANDARD.iter().find(|(_, names)| names.split_whitespace().any(|own| own == name));
        own_class(files, name, head)
            .or_else(|| of_junit.is_match(name).then(|| format!("{junit}.{name}")))
            .or_else(|| Some(format!("{}.{name}", standard?.0)))
            .or_else(|| {
                customary(files, "import ", name).or_else(|| nested_class(files, name)).filter(|_| name.len() > 2)
            })
    };
    let method = |name: &str| match name {
        "assertThat" => customary(files, "import static ", name),
        _ if name.starts_with("assert") || name == "fail" => Some(format!("{junit}.{checks}.{name}")),
        _ => own_method(files, name).or_else(|| customary(files, "import static ", name)),
    };
    let is_covered = |path: &String| {
        let (package, _) = path.rsplit_once('.').unwrap_or_default();
        package.is_empty() || head.contains(&format!(" {package}.*")) || detect::package_in(head) == package
    };
    let classes = named(pattern!(r"(?:^|[^\w.])([A-Z]\w*)")).into_iter().take(MOST_NAMES).filter_map(class);
    let mut calls = named(pattern!(r"(?:^|[^\w.@])([a-z]\w*)\("));
    calls.retain(|name| {
        !pattern!("^(?:if|for|while|switch|catch|try|return|super|this|synchronized|assert)$").is_match(name)
    });
    let methods = calls.into_iter().take(MOST_NAMES).filter_map(method).filter(|_| !code.contains(" extends TestCase"));
    let mut lines: Vec<String> =
        classes.filter(|path| !is_covered(path)).map(|path| format!("import {path};")).collect();
    lines.sort();
    lines.extend(methods.filter(|path| !is_covered(path)).map(|path| format!("import static {path};")));
    lines
}

/// Of several, the one in a package that the snippet imports, else the outermost.
fn own_class(files: &dyn Files, name: &str, head: &str) -> Option<String> {
    let file = format!("{name}.java");
    let namesakes =
        files.paths().iter().filter(|path| path.rsplit('/').next() == Some(&file) && detect::is_main_source(path));
    let rank = |class: &String| (!head.contains(&class.replace(name, "*")), class.contains("internal"), class.len());
    namesakes.map(|path| detect::class_of(files, path)).min_by_key(rank)
}

fn own_member(files: &dyn Files, name: &str, is_declared: impl Fn(&str) -> bool) -> Option<String> {
    let declares = |text: String| text.lines().any(|line| line.contains(name) && is_declared(line));
    let path = detect::main_sources(files).take(MOST_FILES).find(|path| files.read(path).is_some_and(declares))?;
    Some(detect::class_of(files, path)).filter(|class| class.contains('.')).map(|class| format!("{class}.{name}"))
}

fn nested_class(files: &dyn Files, name: &str) -> Option<String> {
    let kind = pattern!(r"\bpublic (?:\w+ )*?(?:class|interface|enum|record) (\w+)");
    own_member(files, name, |line| kind.captures(line).is_some_and(|found| &found[1] == name))
}

fn own_method(files: &dyn Files, name: &str) -> Option<String> {
    own_member(files, name, |line| line.contains("public static ") && line.contains(&format!(" {name}(")))
}

/// What the project itself imports by that name.
fn customary(files: &dyn Files, keyword: &str, name: &str) -> Option<String> {
    let ending = format!(".{name};");
    let sources = files.paths().iter().filter(|path| path.ends_with(".java")).take(MOST_FILES);
    sources.filter_map(|path| files.read(path)).find_map(|text| {
        let mut paths = text.lines().filter_map(|line| line.trim_end().strip_prefix(keyword));
        paths.find(|path| path.ends_with(&ending) && !path.contains(' ')).map(|path| path.trim_end_matches(';').into())
    })
}
