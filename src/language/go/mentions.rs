//! How reports speak of Go.

use crate::language::mentions::Mentions;

pub static MENTIONS: Mentions = Mentions {
    runtimes: &[("go", "go(?:lang)?")],
    version_prefixes: &["go"],
    rules_out: |name, major, minor| matches!(name, "go" | "golang") && (major != 1 || minor < Some(5)),
    banners: &["^go version"],
    versioned_in_prose: &[r"\bgo"],
    versioned_in_commands: &["go "],
    versioned_in_lists: &["go"],
    installers: &["go get"],
    other_installs: &["^go install"],
    ..Mentions::NONE
};
