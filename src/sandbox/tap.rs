//! What an agent's container has beyond any other: an image of its own, and a listener to its output.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

pub trait Listener: Send {
    fn hear(&mut self, bytes: &[u8]);

    /// Whether to end the command, as its time limit would.
    fn has_had_enough(&self) -> bool;
}

/// Hands all that a job's first step prints on stdout to a listener, as it arrives.
#[derive(Clone)]
pub struct Tap(pub Arc<Mutex<dyn Listener>>);

impl Tap {
    /// The script's first section is its preparation.
    pub(super) const SECTION: usize = 1;

    pub(super) fn hear(&self, bytes: &[u8]) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).hear(bytes);
    }

    pub(super) fn ends(&self, section: usize) -> bool {
        section == Self::SECTION && self.0.lock().unwrap_or_else(PoisonError::into_inner).has_had_enough()
    }
}

impl fmt::Debug for Tap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Tap")
    }
}
