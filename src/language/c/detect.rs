//! Finds a C or C++ project's build system, sources and programs.

use std::collections::BTreeSet;

use crate::language::{Files, LanguageId, Project};

/// How many files are read for one answer.
pub const MOST_FILES: usize = 2000;
/// Where the project is built, as most reporters have it.
pub const BUILD_FOLDER: &str = "build";

/// In the order in which they are tried, each with the files that call for it.
const SYSTEMS: [(&str, &[&str]); 4] = [
    ("cmake", &["CMakeLists.txt"]),
    ("meson", &["meson.build"]),
    ("make", &["GNUmakefile", "Makefile", "makefile", "src/Makefile"]),
    ("autotools", &["configure", "configure.ac"]),
];

pub fn systems(files: &dyn Files) -> Vec<&'static str> {
    SYSTEMS.iter().filter(|(_, names)| names.iter().any(|name| files.has(name))).map(|(system, _)| *system).collect()
}

pub fn project(files: &dyn Files) -> Option<Project> {
    // A package of another language may be written mostly in C, and has a build of its own.
    let is_extension =
        ["setup.py", "Cargo.toml", "binding.gyp", "go.mod", "Makefile.PL"].iter().any(|name| files.has(name))
            || files.read("pyproject.toml").is_some_and(|text| text.contains("[build-system]"));
    if is_extension || !LanguageId::C.prevails_in(files) {
        return None;
    }
    let (systems, commands) = (systems(files), programs(files));
    let headers = headers(files).filter(|path| !path.contains('/') || path.contains("include/"));
    let mut packages: Vec<String> = name(files).into_iter().collect();
    packages.extend(headers.take(40).map(|path| file_name(path).to_owned()));
    Some(Project {
        language: LanguageId::C,
        name: name(files),
        tools: vec![systems.first().copied().unwrap_or("cc").into()],
        tests: systems.first().and_then(|system| tests(files, system)),
        packages,
        commands,
        ..Project::default()
    })
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

fn name(files: &dyn Files) -> Option<String> {
    let named = pattern!(r#"(?im)^\s*(?:project|AC_INIT)\s*\(\s*['"\[]?([\w.+-]+)"#);
    let mut texts = ["CMakeLists.txt", "meson.build", "configure.ac"].into_iter().filter_map(|path| files.read(path));
    texts.find_map(|text| Some(named.captures(&text)?[1].to_owned()))
}

/// Whether a path is of a test, an example or the like.
pub fn is_aside(path: &str) -> bool {
    let aside = pattern!(
        r"(?i)(?:^|/)(?:[\w-]*tests?|testing|examples?|samples?|demos?|bench\w*|fuzz\w*|docs?|contrib|\.\w+)/",
        r"|(?:^|[/_-])(?:\w*tests?|example|demo|bench\w*|fuzz\w*)(?:[_-][\w-]*)?\.\w+$"
    );
    aside.is_match(path)
}

pub fn is_cpp(path: &str) -> bool {
    pattern!(r"\.(?:cc|cpp|cxx|hh|hpp|hxx|ipp|tcc)$").is_match(path)
}

pub fn is_header(path: &str) -> bool {
    pattern!(r"\.(?:h|hh|hpp|hxx)$").is_match(path)
}

fn own_files(files: &dyn Files) -> impl Iterator<Item = &str> {
    files
        .paths()
        .iter()
        .map(String::as_str)
        .filter(|path| LanguageId::of_path(path) == Some(LanguageId::C) && !is_aside(path))
}

pub fn headers(files: &dyn Files) -> impl Iterator<Item = &str> {
    own_files(files).filter(|path| is_header(path)).take(MOST_FILES)
}

pub fn sources(files: &dyn Files) -> impl Iterator<Item = &str> {
    own_files(files).filter(|path| pattern!(r"\.(?:c|cc|cpp|cxx)$").is_match(path)).take(MOST_FILES)
}

pub fn has_main(code: &str) -> bool {
    code.contains("main") && pattern!(r"(?m)(?:^|\b(?:int|void|auto)\s+)main *\(").is_match(code)
}

/// Whether its headers need a C++ compiler.
pub fn is_cpp_project(files: &dyn Files) -> bool {
    let (cpp, c): (Vec<&str>, Vec<&str>) = sources(files).partition(|path| is_cpp(path));
    let is_cpp_header = |path: &str| is_cpp(path) || files.read(path).is_some_and(|text| text.contains("namespace "));
    cpp.len() > c.len() || (c.is_empty() && headers(files).any(is_cpp_header))
}

/// The folders from which its headers are included, the likeliest first.
pub fn include_folders(files: &dyn Files) -> Vec<&str> {
    let mut folders: Vec<&str> = Vec::new();
    for path in headers(files) {
        let public = path.find("include/").map(|at| &path[..at + "include".len()]);
        let own = path.rsplit_once('/').map_or(".", |(folder, _)| folder);
        folders.push(public.unwrap_or(own));
        folders.extend(path.starts_with("src/").then_some("src"));
    }
    folders.sort_by_key(|folder| (*folder != "include", folder.len(), *folder));
    folders.dedup();
    folders.truncate(20);
    folders
}

fn build_texts<'a>(files: &'a dyn Files, names: &'a [&str]) -> impl Iterator<Item = String> {
    let paths = files.paths().iter().filter(|path| names.contains(&file_name(path)) && !is_aside(path));
    paths.take(100).filter_map(|path| files.read(path))
}

/// The names of the programs that its build makes.
fn programs(files: &dyn Files) -> Vec<String> {
    let mut names = BTreeSet::new();
    let declared = pattern!(
        r#"(?:(?i:add_executable)\s*\(\s*|\bexecutable\s*\(\s*'|OUTPUT_NAME\s+"?)(\$\{PROJECT_NAME\}|[\w.+-]+)"#
    );
    for text in
        build_texts(files, &["CMakeLists.txt", "meson.build"]).filter(|text| text.to_lowercase().contains("executable"))
    {
        let found = declared.captures_iter(&text).map(|found| found[1].to_owned());
        names.extend(found.filter_map(|own| if own.starts_with('$') { name(files) } else { Some(own) }));
    }
    let has_program = || sources(files).any(|path| files.read(path).is_some_and(|text| has_main(&text)));
    let makefiles: Vec<String> =
        build_texts(files, &["GNUmakefile", "Makefile", "makefile", "Makefile.am", "Makefile.in"]).collect();
    if !makefiles.is_empty() && has_program() {
        let made = pattern!(
            r"(?m)^(?:\w*(?:PROG|TARGET|EXE|BIN|NAME|APP|OUT)\w*|\w*bin_PROGRAMS) *[:?+]?= *(?:\S+/)?([\w-]+(?: [\w-]+)*) *\r?$",
            r"|^(?:\S+/)?([\w-]+) *:[^=\n]*\n(?:\t.*\n)*?\t.*-o *\$@| -o +(?:\S+/)?([\w-]+)(?:\s|$)|^([\w-]+) *:[^=\n]*\.(?:o|c|cc|cpp)\b"
        );
        for found in makefiles.iter().flat_map(|text| made.captures_iter(text)) {
            names.extend(found.iter().skip(1).flatten().flat_map(|list| list.as_str().split(' ')).map(String::from));
        }
    }
    let is_chore = pattern!(
        r"(?i)test|check$|^(?:all|build|bin|obj|out|lib|src|clean|install|release|debug|dist|make|\d+)$|fuzz|bench"
    );
    let is_program =
        |name: &String| !is_chore.is_match(name) || (name.ends_with("check") && name.len() > "check".len());
    names.into_iter().filter(is_program).take(20).collect()
}

/// CMake's options that turn on the project's tests, or with `all` also its benchmarks and documents.
pub fn test_options(files: &dyn Files, all: bool) -> BTreeSet<String> {
    let text = files.read("CMakeLists.txt").unwrap_or_default();
    let options = pattern!(r"(?i)option\s*\(\s*(\w+)").captures_iter(&text).map(|found| found[1].to_owned());
    let is_wanted = |name: &String| {
        let turns_on = if all { pattern!(r"(?i)test|bench|docs?$|fuzz") } else { pattern!(r"(?i)test(?:s|ing)?$") };
        turns_on.is_match(name) && !pattern!(r"(?i)(?:^|_)(?:no|disable|skip|cuda|module)_").is_match(name)
    };
    options.filter(is_wanted).chain(["BUILD_TESTING".into()]).collect()
}

fn tests(files: &dyn Files, system: &str) -> Option<String> {
    let lists = || files.paths().iter().filter(|path| pattern!(r"(?:CMakeLists\.txt|meson\.build)$").is_match(path));
    let says =
        |call: &regex::Regex| lists().take(200).filter_map(|path| files.read(path)).any(|text| call.is_match(&text));
    match system {
        "cmake" => says(pattern!(r"(?i)add_test|discover_tests")).then(|| {
            let options: String = test_options(files, false).iter().map(|name| format!(" -D{name}=ON")).collect();
            format!("cmake -S . -B {BUILD_FOLDER}{options} && cmake --build {BUILD_FOLDER} -j 2 && cd {BUILD_FOLDER} && ctest --output-on-failure")
        }),
        "meson" => says(pattern!(r"\btest\s*\(")).then(|| format!("meson test -C {BUILD_FOLDER} --print-errorlogs")),
        "autotools" => Some("make check".into()),
        _ => {
            let text = ["GNUmakefile", "Makefile", "makefile"].into_iter().find_map(|name| files.read(name))?;
            Some(format!("make {}", &pattern!(r"(?m)^(test|check|tests) *:").captures(&text)?[1]))
        }
    }
}
