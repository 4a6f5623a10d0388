//! Binds a snippet's includes to the checkout, and finds those that it lacks.

use std::collections::BTreeSet;

use super::{C, detect};
use crate::language::{Customs, Files, braced};

const OF_C: [(&str, &str); 11] = [
    ("assert.h", "assert"),
    ("ctype.h", "isalpha isdigit isspace tolower toupper"),
    ("errno.h", "errno"),
    ("float.h", "DBL_MAX DBL_MIN DBL_EPSILON FLT_MAX"),
    ("limits.h", "INT_MAX INT_MIN LONG_MAX LONG_MIN LLONG_MAX LLONG_MIN UINT_MAX ULONG_MAX"),
    ("math.h", "NAN INFINITY HUGE_VAL fabs pow sqrt isnan"),
    ("stdbool.h", "bool"),
    (
        "stdint.h",
        "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t SIZE_MAX INT64_MAX INT64_MIN UINT64_MAX",
    ),
    (
        "stdio.h",
        "FILE printf fprintf sprintf snprintf puts fputs putchar fopen fclose fread fwrite fgets fflush stdout stderr",
    ),
    ("stdlib.h", "malloc calloc realloc free exit abort atoi strtol strtod qsort size_t NULL"),
    ("string.h", "strlen strcmp strncmp strcpy strncpy strcat strdup strstr strchr memcpy memmove memset memcmp"),
];

const OF_CPP: [(&str, &str); 16] = [
    ("algorithm", "sort find_if"),
    ("array", "array"),
    ("chrono", "chrono"),
    ("fstream", "ifstream ofstream"),
    ("functional", "function"),
    ("iomanip", "setw setprecision"),
    ("iostream", "cout cerr endl"),
    ("limits", "numeric_limits"),
    ("map", "map"),
    ("memory", "unique_ptr shared_ptr make_unique make_shared"),
    ("optional", "optional"),
    ("set", "set"),
    ("sstream", "stringstream istringstream ostringstream"),
    ("string", "string to_string"),
    ("unordered_map", "unordered_map"),
    ("vector", "vector"),
];

pub fn is_standard(name: &str) -> bool {
    OF_C.iter().chain(&OF_CPP).any(|(_, names)| names.split(' ').any(|own| own == name))
}

pub fn is_standard_header(path: &str) -> bool {
    let is_listed = OF_C.iter().any(|(header, _)| *header == path);
    is_listed || pattern!(r"^(?:\w+|(?:sys|bits|linux|arpa|netinet)/.*|(?:std\w+|unistd|time|fcntl|signal|pthread|inttypes|locale|wchar|setjmp|strings)\.h)$").is_match(path)
}

pub fn included(line: &str) -> Option<&str> {
    Some(pattern!(r#"^\s*# *include *[<"]([^>"]+)"#).captures(line)?.get(1)?.as_str())
}

/// The project's file that an include means, wherever the reporter has installed it.
fn resolved<'a>(files: &'a dyn Files, path: &str) -> Option<&'a str> {
    let path = path.replace('\\', "/");
    let shared = |own: &str| own.rsplit('/').zip(path.rsplit('/')).take_while(|(own, other)| own == other).count();
    let all = detect::headers(files)
        .chain(detect::sources(files))
        .filter(|own| shared(own) > 0 && !is_standard_header(&path));
    all.max_by_key(|own| (shared(own), own.starts_with("include/"), std::cmp::Reverse(own.len())))
}

/// A header as the project's users write it.
fn spelling<'a>(folders: &[&str], header: &'a str) -> &'a str {
    folders
        .iter()
        .filter_map(|folder| header.strip_prefix(folder)?.strip_prefix('/'))
        .min_by_key(|path| path.len())
        .unwrap_or(header)
}

/// An include of the project, spelt so that the checkout's file is found and no installed one.
pub fn bound(files: &dyn Files, line: &str) -> String {
    let folders = detect::include_folders(files);
    let is_found = |path: &str| files.has(path) || folders.iter().any(|folder| files.has(&format!("{folder}/{path}")));
    match included(line).filter(|path| !is_found(path)).and_then(|path| resolved(files, path)) {
        Some(header) => format!("#include \"{}\"", spelling(&folders, header)),
        None => line.into(),
    }
}

/// The lines for the names that `code` uses and does not include.
pub fn lacking(files: &dyn Files, code: &str, is_cpp: bool) -> Vec<String> {
    let written: Vec<&str> = code.lines().filter_map(included).collect();
    let bare = braced::bare(code);
    let used: BTreeSet<&str> = bare.lines().filter(|line| !line.contains("include")).flat_map(braced::words).collect();
    let is_needed = |(header, names): &&(&str, &str)| {
        let is_there =
            written.contains(header) || written.contains(&format!("c{}", header.trim_end_matches(".h")).as_str());
        !is_there && names.split(' ').any(|name| used.contains(name) && !(is_cpp && name == "bool"))
    };
    let standard = OF_C.iter().chain(OF_CPP.iter().filter(|_| is_cpp)).filter(is_needed);
    let mut lines: Vec<String> = standard.map(|(header, _)| format!("#include <{header}>")).collect();

    let mut own: Vec<&str> = written.iter().filter_map(|path| resolved(files, path)).collect();
    let supplied = if own.is_empty() { declaring(files, &used, &C.definitions(code)) } else { Vec::new() };
    own.extend(&supplied);
    lines.extend(own.iter().filter_map(|header| implementation(files, header, code)));
    let folders = detect::include_folders(files);
    lines.extend(supplied.iter().map(|header| format!("#include \"{}\"", spelling(&folders, header))));
    let is_unqualified =
        pattern!(r"(?:^|[^\w:.>])(?:cout|endl|string +\w|vector<|map<|\w*stringstream)").is_match(&bare);
    lines.extend(
        (is_cpp && is_unqualified && !code.contains("using namespace std") && !code.contains("using std::"))
            .then(|| "using namespace std;".into()),
    );
    lines
}

/// Few headers that declare the names: the one that gathers the others where there is one.
fn declaring<'a>(files: &'a dyn Files, used: &BTreeSet<&str>, own: &[&str]) -> Vec<&'a str> {
    let texts: Vec<(&str, String)> =
        detect::headers(files).filter_map(|path| Some((path, files.read(path)?))).collect();
    let includes = |text: &str, path: &str| {
        text.lines().filter_map(included).any(|other| detect::file_name(other) == detect::file_name(path))
    };
    let mut open: BTreeSet<&str> = used.iter().copied().filter(|name| !own.contains(name)).collect();
    let declared: Vec<BTreeSet<&str>> = texts
        .iter()
        .map(|(_, text)| C.definitions(text).into_iter().filter(|name| open.contains(name)).collect())
        .collect();
    let mut found = Vec::new();
    while found.len() < 4 {
        let rank = |&at: &usize| {
            let path = texts[at].0;
            (declared[at].intersection(&open).count(), path.contains("include/"), std::cmp::Reverse(path.len()))
        };
        let Some(best) = (0..texts.len()).max_by_key(rank).filter(|at| rank(at).0 > 0) else { break };
        open.retain(|name| !declared[best].contains(name));
        let gathers = |(path, text): &&(&str, String)| {
            includes(text, texts[best].0)
                && text.lines().filter_map(included).count() >= 4
                && C.definitions(text).len() <= 2
                && texts.iter().all(|(_, other)| !includes(other, path))
        };
        let header = texts.iter().find(gathers).unwrap_or(&texts[best]).0;
        found.extend((!found.contains(&header)).then_some(header));
    }
    found
}

/// The macro that turns a library of one header into its code.
fn implementation(files: &dyn Files, header: &str, code: &str) -> Option<String> {
    let text = files.read(header)?;
    let name =
        pattern!(r"(?m)^# *if(?:def +| +defined *\(? *)(\w+_IMPL(?:EMENTATION)?)\b").captures(&text)?.get(1)?.as_str();
    (!code.contains(name)).then(|| format!("#define {name}"))
}
