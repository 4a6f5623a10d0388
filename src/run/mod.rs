//! One run, from a request to an archived bundle. Each stage has a file.

mod attempt;
mod baseline;
mod checkout;
mod diagnosis;
mod environment;
mod error;
mod fix;
mod flow;
mod follow_up;
mod freeze;
mod gates;
mod granted;
mod history;
mod home;
pub mod hosted;
mod image;
mod interrupt;
mod lab;
mod minimize;
mod options;
mod plan;
mod progress;
mod recorder;
mod regression;
mod reproducer;
mod request;
mod setup;
mod verdict;

pub use checkout::Configured;
pub use error::RunError;
pub use flow::{Finished, execute, resume};
pub use home::Home;
pub use interrupt::interruptible;
pub use options::RunOptions;
pub use progress::Progress;
pub use request::{ConfigSource, Deepen, Request, Source, read_text};
