//! The jobs. Each is a short list of steps, and hands what a step returns to the next and to the run's account.

pub mod agents;
pub mod converse;
mod dry_run;
mod interrupt;
mod links;
mod recall;
pub mod replay;
mod reproduce;
mod respelling;
mod resume;
mod run;
mod shell;
mod steps;
pub mod sweep;

pub use dry_run::dry_run;
pub use interrupt::{Cancel, clear_transient_cache, interruptible};
pub use links::with_links_of_file;
pub use reproduce::reproduce;
pub use resume::{resume, resume_from};
pub use run::{Earlier, Finished};
pub use shell::shell;
