//! Shrinks a list while it stays interesting.
