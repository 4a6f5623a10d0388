//! How reports speak of Rust.

use crate::language::mentions::Mentions;

pub static MENTIONS: Mentions = Mentions {
    runtimes: &[("rust", "rustc?")],
    rules_out: |name, major, minor| matches!(name, "rust" | "rustc") && (major != 1 || minor < Some(5)),
    banners: &[r"^rustc \d"],
    versioned_in_prose: &["rustc?", "cargo"],
    versioned_in_labels: &["cargo"],
    versioned_in_commands: &["rustc", "cargo"],
    versioned_in_lists: &["rustc?", "cargo"],
    installers: &["cargo add"],
    other_installs: &["^cargo install"],
    extras_options: &["--features", "-F"],
    valued_options: &["--(?:registry|git|path|target)"],
    extras_lines: &[r"^[\w-]+ *= *\{.*features *= *\[([^\]]*)\]"],
    ..Mentions::NONE
};
