//! `issue`: runs a report that is on GitHub.
//!
//! To do with this file (then delete this paragraph): register the command and the Action's entry in `cli/mod.rs`, add
//! errors to `cli/error.rs`, and let `cli/ledger.rs` take a URL; those three files go with this one. Pass
//! `Request::deepen`, end with `running::conclude`, and show `Report::findings` in the comment and the summary.
