//! Keeps a sweep from waiting for the same failed set-up once for each of its reports.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::report::Problem;

/// The first failure may be the network's.
const TRIES: usize = 2;

/// By the level's key and the tree's. It lasts no longer than the process.
#[derive(Clone, Default)]
pub struct FailedSetups(Arc<Mutex<HashMap<String, Vec<Problem>>>>);

impl FailedSetups {
    pub fn note(&self, key: String, problem: &Problem) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().push(problem.clone());
    }

    /// The last failure of a set-up that is not worth another try.
    pub fn given_up(&self, key: &str) -> Option<Problem> {
        let failures = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let last = failures.get(key)?.get(TRIES - 1)?.clone();
        Some(Problem { message: format!("{} It failed twice before, and was not tried again.", last.message), ..last })
    }
}
