//! Fetches a revision of a remote repository.
