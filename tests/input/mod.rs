//! What people hand to ReproForge: reports in their less usual forms, and input past a limit.

mod bundles;
mod limits;
mod reports;
