//! How reports speak of JavaScript.

use crate::language::mentions::Mentions;

pub static MENTIONS: Mentions = Mentions {
    runtimes: &[("node", r"node(?:\.?js)?"), ("deno", "deno"), ("bun", "bun")],
    rules_out: |name, major, _| name.starts_with("node") && !(4..100).contains(&major),
    examples: &["Node 22"],
    banners: &[r"^(?:Welcome to )?Node\.js v"],
    versioned_in_prose: &[r"node(?:\.?js)?", "npm"],
    versioned_in_labels: &["npm", "yarn", "typescript"],
    versioned_in_commands: &["node", "npm"],
    versioned_in_lists: &[r"node(?:\.?js)?", "npm", "yarn", "pnpm", "deno", "bun"],
    list_remarks: &[" deduped"],
    installers: &["yarn add", "p?npm (?:install|i|add)"],
    other_installs: &["^yarn install", "^yarn$", "^npm ci"],
    valued_options: &["--registry", "--prefix"],
    non_packages: &[r"\.tgz$"],
    ..Mentions::NONE
};
