//! Applies a patch to a commit or a folder, in memory.
