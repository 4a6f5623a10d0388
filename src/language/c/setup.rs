//! Makes a C or C++ project ready. Whatever builds it calls our compilers, which add flags and note the project's own.

use super::notation::PROGRAM_AT;
use super::program::BINARY;
use super::{detect, sanitizers};
use crate::config::{Step, quote};
use crate::language::{CACHE, Files, Portable, PortableRequest, REPRODUCER_DIR, Setup, SetupRequest, TextFile};

const PRELUDE: &str = include_str!("scripts/prelude.sh");
const COMPILER: &str = include_str!("scripts/compiler.sh");
const HANDLER: &str = include_str!("scripts/stack.c");
const TOOLS: &str = include_str!("scripts/tools.sh");
const BUILD: &str = include_str!("scripts/build.sh");
const LINK: &str = include_str!("scripts/link.sh");

fn variables(all: &[(&str, String)]) -> String {
    all.iter().map(|(name, value)| format!("{name}={}\n", quote(value))).collect()
}

/// A path with a space would be several words.
fn list<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    words.into_iter().filter(|word| pattern!(r"^[\w.][\w./+-]*$").is_match(word)).collect::<Vec<_>>().join(" ")
}

fn prelude(request: &SetupRequest) -> String {
    let has = |name: &str| request.installs.extras.iter().any(|extra| extra == name);
    let given = variables(&[
        ("c_sanitizers", sanitizers::flags(&request.installs.extras)),
        ("c_finds_leaks", u8::from(has(sanitizers::LEAK)).to_string()),
        ("c_flags", if has(sanitizers::ASSERTIONS) { "-UNDEBUG" } else { "" }.into()),
        ("c_compiler", COMPILER.into()),
        ("c_handler", HANDLER.into()),
    ]);
    given + PRELUDE
}

/// Takes the program to make, the source, and more words for the compiler. With none it only gathers the library.
pub fn linker(files: &dyn Files) -> String {
    variables(&[
        ("sources", list(detect::sources(files).take(300))),
        ("includes", list(detect::include_folders(files))),
    ]) + LINK
}

fn build(files: &dyn Files, request: &SetupRequest, must_build: bool) -> String {
    let commands = detect::project(files).map(|project| project.commands).unwrap_or_default();
    let places = request.installs.extras.iter().filter_map(|extra| extra.strip_prefix(PROGRAM_AT));
    let mut options: Vec<String> =
        detect::test_options(files, true).iter().map(|name| format!("-D{name}=OFF")).collect();
    // Many projects have assertions of their own, which only that type turns on.
    let asserts = request.installs.extras.iter().any(|extra| extra == sanitizers::ASSERTIONS);
    options.extend(asserts.then(|| "-DCMAKE_BUILD_TYPE=Debug".into()));
    let given = variables(&[
        ("systems", detect::systems(files).join(" ")),
        ("options", options.join(" ")),
        ("programs", list(commands.iter().map(String::as_str))),
        (
            "places",
            list(
                places.filter(|path| !path.contains("..") && commands.iter().any(|own| own == detect::file_name(path))),
            ),
        ),
        ("must_build", if must_build { "yes" } else { "" }.into()),
        ("gather", linker(files)),
    ]);
    given + BUILD
}

pub fn plan(files: &dyn Files, request: &SetupRequest) -> Setup {
    let prelude = format!("export REPROFORGE_C={CACHE}/c\n{}", prelude(request));
    let mut setup = Setup { prelude, uses_cache: true, ..Setup::default() };
    let tool = detect::systems(files).into_iter().next().filter(|system| ["cmake", "meson"].contains(system));
    let checker = (sanitizers::flags(&request.installs.extras) == "memory").then_some("valgrind");
    if request.online && tool.or(checker).is_some() {
        let script = variables(&[("wanted", list(tool.into_iter().chain(checker)))]) + TOOLS;
        setup.dependencies.push(Step::new(script).purpose("install the build tools that the image lacks"));
    }
    if !request.configured_build {
        setup.build.push(Step::new(build(files, request, request.must_build())).purpose("build the C and C++ sources"));
    }
    setup
}

pub fn portable(files: &dyn Files, request: &PortableRequest) -> Portable {
    let file = |name: &str, text: String| TextFile { path: format!("{REPRODUCER_DIR}/{name}"), text };
    let mut kit = Portable {
        setup: vec![
            r#"export REPROFORGE_C="$kit/c""#.into(),
            "# shellcheck disable=SC1091".into(),
            format!(". ./{REPRODUCER_DIR}/c-prelude.sh"),
        ],
        files: vec![file("c-prelude.sh", prelude(request.setup))],
        moved: Some((BINARY.into(), format!("{REPRODUCER_DIR}/snippet"))),
        end_mark: "^end$",
        hang_mark: "^hang$",
        ..Portable::default()
    };
    if !request.setup.configured && !request.setup.configured_build {
        kit.files.push(file("c-build.sh", build(files, request.setup, request.snippet.is_some())));
        kit.setup.push(format!("sh {REPRODUCER_DIR}/c-build.sh || return"));
    }
    kit
}
