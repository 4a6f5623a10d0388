//! What `git describe --tags --long` says of a commit. Git may have to read the whole history, so it is asked late.

use std::sync::{Arc, OnceLock};

use crate::git::Repo;

/// Its clones share the answer.
#[derive(Clone)]
pub struct Description {
    commit: Option<(Repo, String)>,
    said: Arc<OnceLock<Option<String>>>,
}

impl Description {
    pub fn of(repo: Option<&Repo>, commit: Option<&String>) -> Self {
        Self { commit: repo.cloned().zip(commit.cloned()), said: Arc::default() }
    }

    /// One that git gave earlier.
    pub fn stated(text: String) -> Self {
        Self { commit: None, said: Arc::new(Some(text).into()) }
    }

    pub fn get(&self) -> Option<&str> {
        self.said.get_or_init(|| self.commit.as_ref().and_then(|(repo, commit)| repo.describe(commit))).as_deref()
    }

    /// `None` until something has asked for it.
    pub fn known(&self) -> Option<&str> {
        self.said.get()?.as_deref()
    }
}
