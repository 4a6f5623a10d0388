//! Makes a Java project ready. Its build tool compiles it where that can run, and `javac` where it cannot.

use super::detect::{self, Builder};
use super::program::CLASSES;
use crate::config::{Step, quote};
use crate::language::{CACHE, Files, Portable, PortableRequest, REPRODUCER_DIR, Setup, SetupRequest, TextFile};

const PRELUDE: &str = include_str!("scripts/prelude.sh");
const TOOLS: &str = include_str!("scripts/tools.sh");
const DEPENDENCIES: &str = include_str!("scripts/dependencies.sh");
const BUILD: &str = include_str!("scripts/build.sh");

fn flag(is_set: bool) -> &'static str {
    if is_set { "yes" } else { "''" }
}

fn opening(files: &dyn Files, online: bool) -> String {
    format!("online={} builder={}\n{TOOLS}", flag(online), Builder::of(files).name())
}

fn build(files: &dyn Files, online: bool, must_build: bool) -> String {
    let list = |all: std::collections::BTreeSet<String>| all.into_iter().collect::<Vec<_>>().join("\n");
    let roots = list(detect::source_roots(files).into_iter().map(|root| format!("./{root}")).collect());
    let (roots, wanted) = (quote(&roots), quote(&list(detect::dependencies(files))));
    format!("roots={roots}\nwanted={wanted}\nmust_build={}\n{}{BUILD}", flag(must_build), opening(files, online))
}

pub fn plan(files: &dyn Files, request: &SetupRequest) -> Setup {
    let prelude = format!("export REPROFORGE_JAVA={CACHE}/java\njava_is_online={}\n{PRELUDE}", flag(request.online));
    let mut setup = Setup { prelude, uses_cache: true, ..Setup::default() };
    if request.online && Builder::of(files) != Builder::Javac {
        setup.manifests = files.paths().iter().filter(|path| detect::is_build_file(path)).cloned().collect();
        let script = format!("{}{DEPENDENCIES}", opening(files, true));
        setup.dependencies.push(Step::new(script).purpose("download the Java dependencies"));
    }
    if !request.configured_build {
        setup
            .build
            .push(Step::new(build(files, request.online, request.must_build())).purpose("compile the Java classes"));
    }
    setup
}

pub fn portable(files: &dyn Files, request: &PortableRequest) -> Portable {
    let file = |name: &str, text: String| TextFile { path: format!("{REPRODUCER_DIR}/{name}"), text };
    let prelude = ["# shellcheck disable=SC1091".to_owned(), format!(". ./{REPRODUCER_DIR}/java-prelude.sh")];
    let mut kit = Portable {
        setup: [r#"export REPROFORGE_JAVA="$kit/java""#.to_owned()].into_iter().chain(prelude.clone()).collect(),
        files: vec![file("java-prelude.sh", PRELUDE.into())],
        moved: Some((CLASSES.into(), format!("{REPRODUCER_DIR}/classes"))),
        end_mark: "^end$",
        hang_mark: "^hang ",
        ..Portable::default()
    };
    if !request.setup.configured && !request.setup.configured_build {
        kit.files.push(file("java-build.sh", build(files, true, request.snippet.is_some())));
        kit.setup.push(format!("sh {REPRODUCER_DIR}/java-build.sh || return"));
        kit.setup.extend(prelude);
    }
    kit
}
