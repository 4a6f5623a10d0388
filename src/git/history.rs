//! Tags, ancestry and ranges of commits.
