//! Repositories, through git2.

pub mod history;
pub mod remote;
