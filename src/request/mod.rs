//! What a run is asked to do, how it tells of its progress, and how it may end early. Every step builds on these.

mod asked;
mod error;
mod hints;
mod known;
mod one_report;
mod options;
mod progress;
mod replay;
mod stored;

pub use asked::{ConfigSource, Deepen, Request, Source, read_text};
pub use error::{Halt, Partly, RunError};
pub use known::{KnownBug, KnownReproducer, gist_of};
pub use options::RunOptions;
pub use progress::Progress;
pub use replay::{Replay, ReplayError, enclosing_repository};
pub use stored::{StoredOptions, StoredRequest};
