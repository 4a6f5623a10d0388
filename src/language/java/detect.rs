//! Finds a Java project's build tool, classes and JDK level, and its image.

use std::collections::BTreeSet;

use roxmltree::{Document, Node};

use crate::language::version::{Images, Pin, numbers};
use crate::language::{Files, ImageChoice, LanguageId, Project};

/// Those that have an image of Maven's and of Gradle's.
const LEVELS: [u32; 5] = [8, 11, 17, 21, 25];
const GRADLE_FILES: [&str; 4] = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
/// How many files are read for one answer.
pub const MOST_FILES: usize = 3000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Builder {
    Maven,
    Gradle,
    /// A JDK alone.
    Javac,
}

impl Builder {
    pub fn of(files: &dyn Files) -> Self {
        match files.has("pom.xml") {
            true => Self::Maven,
            false if GRADLE_FILES.iter().any(|name| files.has(name)) => Self::Gradle,
            false => Self::Javac,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Maven => "maven",
            Self::Gradle => "gradle",
            Self::Javac => "javac",
        }
    }
}

pub fn project(files: &dyn Files) -> Option<Project> {
    let (builder, count) = (Builder::of(files), LanguageId::Java.count_in(files));
    if count == 0 || (builder == Builder::Javac && !LanguageId::Java.prevails_in(files)) {
        return None;
    }
    let has_tests = files.paths().iter().any(|path| path.ends_with(".java") && path.contains("test"));
    let tests = match builder {
        Builder::Maven => Some("mvn -B -o -fae test -DtrimStackTrace=false"),
        Builder::Gradle => Some("gradle --offline --continue test"),
        Builder::Javac => None,
    };
    let packages = packages(files);
    let last_part = packages.first().and_then(|package| package.rsplit('.').next()).map(String::from);
    Some(Project {
        language: LanguageId::Java,
        name: name(files).or(last_part),
        tools: [builder.name()].into_iter().chain(junit(files).map(|_| "junit")).map(Into::into).collect(),
        tests: tests.filter(|_| has_tests).map(Into::into),
        packages,
        ..Project::default()
    })
}

fn child<'a>(node: Node<'a, '_>, tag: &str) -> Option<&'a str> {
    node.children().find(|child| child.has_tag_name(tag))?.text().map(str::trim)
}

fn name(files: &dyn Files) -> Option<String> {
    if let Some(text) = files.read("pom.xml") {
        let name = child(Document::parse(&text).ok()?.root_element(), "artifactId")?.to_owned();
        return Some(name.trim_end_matches("-parent").trim_end_matches("-root").into());
    }
    let settings = files.read("settings.gradle").or_else(|| files.read("settings.gradle.kts"))?;
    Some(pattern!(r#"rootProject\.name *= *['"]([\w.-]+)"#).captures(&settings)?[1].into())
}

/// Whether a file is the product, and no test, example or part of the build.
pub fn is_main_source(path: &str) -> bool {
    // The folders of a package say nothing.
    let package = pattern!(r"src/main/|(?:^|/)(?:com|org|net|io)/").find(path);
    let outside = package.map_or(path, |package| &path[..package.start() + 1]);
    let aside = pattern!(
        r"(?i)(?:^|/)(?:[\w-]*tests?|it|jmh|examples?|samples?|demos?|[\w-]*bench\w*|docs?|buildSrc|\.\w+)/",
        r"|Tests?\.java$"
    );
    let is_other_form = pattern!(r"src/main/(?:java[\d-][\w-]*|resources)/|(?:module|package)-info\.java$");
    path.ends_with(".java") && !aside.is_match(outside) && !is_other_form.is_match(path)
}

pub fn main_sources(files: &dyn Files) -> impl Iterator<Item = &str> {
    files.paths().iter().map(String::as_str).filter(|path| is_main_source(path))
}

/// Empty for the default package.
pub fn package_in(source: &str) -> &str {
    pattern!(r"(?m)^\s*package +([\w.]+) *;")
        .captures(source)
        .and_then(|found| found.get(1))
        .map_or("", |name| name.as_str())
}

pub fn package_of(files: &dyn Files, path: &str) -> String {
    package_in(&files.read(path).unwrap_or_default()).into()
}

/// The project's outermost packages.
fn packages(files: &dyn Files) -> Vec<String> {
    let mut folders = BTreeSet::new();
    let firsts = main_sources(files).filter(|path| folders.insert(path.rsplit_once('/').map(|(folder, _)| folder)));
    let all: BTreeSet<String> = firsts.take(MOST_FILES).map(|path| package_of(files, path)).collect();
    let is_outermost =
        |one: &&String| !one.is_empty() && all.iter().all(|other| !one.starts_with(&format!("{other}.")));
    all.iter().filter(is_outermost).cloned().collect()
}

/// The folders under which packages start, each with a `/` at its end unless it is the root.
pub fn source_roots(files: &dyn Files) -> BTreeSet<String> {
    let mut roots = BTreeSet::new();
    let mut folders = BTreeSet::new();
    let is_usual = main_sources(files).any(|path| path.contains("src/main/"));
    for path in main_sources(files).filter(|path| !is_usual || path.contains("src/main/")) {
        let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
        if folders.insert(folder) {
            let inside = format!("{}/", package_of(files, path).replace('.', "/"));
            roots.insert(folder.strip_suffix(&inside).filter(|_| inside != "/").unwrap_or(folder).to_owned());
        }
    }
    roots
}

pub fn is_build_file(path: &str) -> bool {
    let name = pattern!(
        r"(?:^|/)(?:pom\.xml|[\w.-]+\.gradle(?:\.kts)?|gradle(?:-wrapper)?\.properties|[\w.]+\.versions\.toml)$|^\.mvn/"
    );
    name.is_match(path) && !path.contains("src/test/")
}

fn build_texts(files: &dyn Files) -> impl Iterator<Item = String> {
    files.paths().iter().filter(|path| is_build_file(path)).take(200).filter_map(|path| files.read(path))
}

/// The dependencies that the build files name, as folders of a Maven repository.
pub fn dependencies(files: &dyn Files) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    let mut add = |group: &str, artifact: &str| {
        let folder = format!("{}/{artifact}", group.replace('.', "/"));
        all.extend(pattern!(r"^(?:\w[\w-]*/)+\w[\w.-]*$").is_match(&folder).then_some(folder));
    };
    for text in build_texts(files) {
        for node in
            Document::parse(&text).iter().flat_map(Document::descendants).filter(|node| node.has_tag_name("dependency"))
        {
            add(child(node, "groupId").unwrap_or_default(), child(node, "artifactId").unwrap_or_default());
        }
        let notation = pattern!(r#"['"]([\w.-]+):([\w.-]+)[:'"]|group: *['"]([\w.-]+)['"], *name: *['"]([\w.-]+)"#);
        for found in notation.captures_iter(&text) {
            let parts: Vec<&str> = found.iter().skip(1).flatten().map(|part| part.as_str()).collect();
            add(parts[0], parts[1]);
        }
    }
    all
}

/// The major version of the JUnit that the project's tests use.
pub fn junit(files: &dyn Files) -> Option<u32> {
    let tests = files.paths().iter().filter(|path| path.ends_with(".java") && !is_main_source(path));
    let mut texts = tests.take(50).filter_map(|path| files.read(path)).chain(build_texts(files));
    texts.find_map(|text| if text.contains("junit.jupiter") { Some(5) } else { text.contains("junit").then_some(4) })
}

/// The class that `java -jar` starts.
pub fn main_class(files: &dyn Files) -> Option<String> {
    let named = pattern!(r#"(?i)main-?class(?:Name)?(?:\.set)?['"]?[ >=:('"]+([a-z_][\w.]*\.[A-Z]\w*|[A-Z]\w*)"#);
    let manifests = files.paths().iter().filter(|path| path.to_lowercase().ends_with(".mf") || *path == "build.xml");
    let mut texts = build_texts(files).chain(manifests.filter_map(|path| files.read(path)));
    texts.find_map(|text| Some(named.captures(&text)?[1].to_owned())).or_else(|| {
        let has_main = |path: &&str| files.read(path).is_some_and(|text| text.contains("static void main("));
        let [only] = main_sources(files).take(MOST_FILES).filter(has_main).collect::<Vec<_>>()[..] else { return None };
        Some(class_of(files, only))
    })
}

/// The full name of the class in a file.
pub fn class_of(files: &dyn Files, path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or_default().trim_end_matches(".java");
    format!("{}.{name}", package_of(files, path)).trim_start_matches('.').into()
}

/// `1.8` is 8.
fn level_in(text: &str) -> Option<u32> {
    match numbers(&text.replace('_', "."))?[..] {
        [1, level, ..] | [level, ..] => Some(level),
        [] => None,
    }
}

/// The JDK that the project asks for, and the file that says so.
fn level(files: &dyn Files) -> Option<(u32, &'static str)> {
    let stated = pattern!(
        r"<(?:maven\.compiler\.)?(?:release|source|target)>([\d.]+)<|<(?:java|jdk)[.-]?[vV]ersion>([\d.]+)<",
        r#"|(?:JavaLanguageVersion\.of\(|jvmToolchain\(|(?:source|target)Compatibility[ =('"]+(?:JavaVersion\.VERSION_)?)([\d._]+)"#
    );
    let pinned = files.read(".java-version").and_then(|text| Some((level_in(&text)?, ".java-version")));
    pinned.or_else(|| {
        ["pom.xml", "build.gradle", "build.gradle.kts"].into_iter().find_map(|file| {
            let text = files.read(file)?;
            let levels = stated
                .captures_iter(&text)
                .filter_map(|found| level_in(found.iter().skip(1).flatten().next()?.as_str()));
            Some((levels.max()?, file))
        })
    })
}

pub fn image(files: &dyn Files, reported: Option<&str>) -> ImageChoice {
    let with_image = |level: u32| LEVELS.into_iter().find(|&own| own >= level);
    let pin = level(files).and_then(|(level, file)| Some(Pin { version: vec![with_image(level)?], file }));
    let lowest = pin.as_ref().map_or(0, |pin| pin.version[0]);
    let template = match Builder::of(files) {
        Builder::Maven => "maven:3.9-eclipse-temurin-{}",
        Builder::Gradle => "gradle:8-jdk{}",
        Builder::Javac => "eclipse-temurin:{}-jdk",
    };
    let reported = reported.and_then(level_in).map(|level| level.to_string());
    let supported = |version: &[u32]| LEVELS.contains(&version[0]) && version[0] >= lowest;
    let mut choice =
        Images { runtime: "Java", template, parts: 1, default: &[17] }.choose(reported.as_deref(), pin, supported);
    // Gradle 8 does not run on it.
    choice.name = choice.name.replace("gradle:8-jdk25", "gradle:9-jdk25");
    choice
}
