//! A tree with some files changed.
