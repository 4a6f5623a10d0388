//! The comment on an issue.
