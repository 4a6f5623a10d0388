//! Describes a Cargo project and chooses its image.

use super::manifest::{Crates, at, read_toml};
use crate::language::version::{Images, Pin, numbers};
use crate::language::{Files, ImageChoice, LanguageId, Project};

const IMAGES: Images = Images { runtime: "Rust", template: "rust:{}-slim", parts: 2, default: &[1, 95] };
/// The first whose Cargo fetches an index quickly, and so the oldest worth setting up.
const OLDEST: [u32; 2] = [1, 70];

pub fn project(language: LanguageId, checkout: &Crates) -> Project {
    Project {
        language,
        name: checkout.crates.first().filter(|first| first.folder.is_empty()).map(|root| root.name.clone()),
        tools: vec!["cargo".into()],
        packages: checkout.libraries().map(|(name, _)| name.into()).collect(),
        commands: checkout.crates.iter().flat_map(|owner| owner.binaries.clone()).collect(),
        tests: Some("cargo test --workspace --no-fail-fast".into()),
        serve: None,
        runner: None,
    }
}

/// The toolchain that the repository asks rustup for, and the file that says so.
pub fn toolchain(files: &dyn Files) -> Option<(String, &'static str)> {
    let file = ["rust-toolchain", "rust-toolchain.toml"].into_iter().find(|file| files.has(file))?;
    let in_toml =
        at(&read_toml(files, file), &["toolchain", "channel"]).and_then(|channel| channel.as_str().map(Into::into));
    let channel: String = in_toml.or_else(|| Some(files.read(file)?.trim().into()))?;
    channel.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c)).then_some((channel, file))
}

pub fn image(files: &dyn Files, checkout: &Crates, reported: Option<&str>) -> ImageChoice {
    let by_edition = (checkout.setting("edition") == Some("2024")).then(|| vec![1, 85]);
    let lock = files.read("Cargo.lock").unwrap_or_default();
    let by_lock = lock.lines().any(|line| line == "version = 4").then(|| vec![1, 78]);
    let declared = checkout.setting("rust-version").and_then(numbers);
    let mut oldest = [declared, by_edition, by_lock].into_iter().flatten().fold(OLDEST.to_vec(), Ord::max);
    oldest.truncate(2);
    let supported = |version: &[u32]| version.first() == Some(&1) && version >= oldest.as_slice();
    let pinned = toolchain(files).and_then(|(channel, file)| Some(Pin { version: numbers(&channel)?, file }));
    let required = (!supported(IMAGES.default)).then(|| Pin { version: oldest.clone(), file: "Cargo.toml" });
    IMAGES.choose(reported, pinned.filter(|pin| supported(&pin.version)).or(required), supported)
}
