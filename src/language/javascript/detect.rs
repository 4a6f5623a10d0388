//! Describes a Node project and chooses its image.

use jiff::civil::Date;
use semver::{Version, VersionReq};

use super::installer::Installer;
use super::package::Packages;
use crate::config::Serve;
use crate::language::version::{Images, Pin, numbers};
use crate::language::{Files, ImageChoice, LanguageId, Project};

const IMAGES: Images = Images { runtime: "Node", template: "node:{}-slim", parts: 1, default: &[22] };
/// From the first that ends on an unhandled rejection and runs the driver. Higher numbers are a browser's or a typo.
const MAJORS: std::ops::RangeInclusive<u32> = 16..=26;
const TOOLS: [&str; 5] = ["typescript", "jest", "vitest", "mocha", "react"];

pub fn project(language: LanguageId, files: &dyn Files, checkout: &Packages) -> Project {
    let dependencies = checkout.dependencies();
    let used = |tool: &&str| dependencies.contains(tool) || (*tool == "typescript" && files.has("tsconfig.json"));
    let has_tests = checkout.root.script("test").is_some_and(|script| !script.contains("no test specified"));
    Project {
        language,
        name: checkout.root.name().map(Into::into),
        tools: [checkout.manager.name()].into_iter().chain(TOOLS.into_iter().filter(used)).map(Into::into).collect(),
        packages: checkout.importable().map(|(name, _)| name.into()).collect(),
        commands: checkout.packages().flat_map(|package| package.commands()).map(|(name, _)| name.into()).collect(),
        // npm runs any manager's scripts, and every image has it.
        tests: has_tests.then(|| "npm test".into()),
        serve: checkout.root.script("start").and_then(|_| Serve::detected("PORT={port} npm start", 3000)),
        runner: None,
    }
}

pub fn image(files: &dyn Files, checkout: &Packages, reported: Option<&str>, day: Option<Date>) -> ImageChoice {
    let range = checkout.root.manifest["engines"]["node"].as_str().unwrap_or("*");
    let oldest = Installer::of(files, checkout).map_or(0, |installer| installer.oldest_node());
    let runs = |major: u32| MAJORS.contains(&major) && major >= oldest;
    let supported = |version: &[u32]| runs(version[0]) && allows(range, version[0]);
    let tool_versions = files.read(".tool-versions").unwrap_or_default();
    let pins = [
        (".nvmrc", files.read(".nvmrc")),
        (".node-version", files.read(".node-version")),
        (".tool-versions", tool_versions.lines().find(|line| line.starts_with("node")).map(Into::into)),
        ("package.json", checkout.root.manifest["volta"]["node"].as_str().map(Into::into)),
    ];
    let pinned = pins
        .into_iter()
        .filter_map(|(file, text)| Some(Pin { version: numbers(&text?)?, file }))
        .find(|pin| runs(pin.version[0]));
    let by_day = || {
        // Node 16 got long-term support in October 2021, and each even version a year after the last.
        let years = day.map(|day| day.year() - if day.month() >= 11 { 2013 } else { 2014 })?;
        let major = (2 * u32::try_from(years).unwrap_or(0)).max(*MAJORS.start());
        (major < IMAGES.default[0] && supported(&[major]))
            .then(|| Pin { version: vec![major], file: "the day of the dependencies" })
    };
    let by_engines = || {
        let major = MAJORS.step_by(2).find(|&major| supported(&[major]))?;
        (!supported(IMAGES.default)).then(|| Pin { version: vec![major], file: "package.json" })
    };
    // A build that lacks a command is passed over, so its failure cannot ask for the full image.
    let needs_tools = |script: &str| pattern!(r"(?:^|[\s;&|(])(?:make|git|node-gyp|gcc|cc)(?:\s|$)").is_match(script);
    let is_native =
        files.has("binding.gyp") || checkout.packages().filter_map(|one| one.script("build")).any(needs_tools);
    let template = if is_native { "node:{}" } else { IMAGES.template };
    Images { template, ..IMAGES }.choose(reported, pinned.or_else(by_day).or_else(by_engines), supported)
}

/// Whether npm's `range` holds a release of the major version. A range that cannot be read holds all.
pub fn allows(range: &str, major: u32) -> bool {
    range.split("||").any(|alternative| {
        let bounded = alternative.split_once(" - ").map(|(from, to)| format!(">={from} <={to}"));
        let mut requirement = String::new();
        for word in bounded.as_deref().unwrap_or(alternative).split_whitespace() {
            let follows_operator = requirement.ends_with(['<', '>', '=', '^', '~']);
            requirement += if requirement.is_empty() || follows_operator { "" } else { "," };
            requirement += word;
        }
        let newest = Version::new(major.into(), 99, 0);
        VersionReq::parse(&requirement).map_or(true, |requirement| requirement.matches(&newest))
    })
}
