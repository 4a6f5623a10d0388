//! Where this run is made.

use crate::git::blob_id;
use crate::report::replay::Host;

/// Both facts are worked out as a kit's script does it.
pub fn host() -> Host {
    let name = format!("{}\n", rustix::system::uname().nodename().to_string_lossy());
    let flag =
        ["GITHUB_ACTIONS", "CI"].iter().find_map(|name| std::env::var(name).ok().filter(|flag| !flag.is_empty()));
    Host {
        ci: flag.is_some_and(|flag| !["false", "0"].contains(&flag.as_str())),
        machine: blob_id(name.as_bytes()).chars().take(8).collect(),
    }
}
