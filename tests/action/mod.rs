//! The Action and `reproforge issue`, against the fake GitHub.

mod act;
mod cache;
mod closing;
mod command;
mod container;
mod control_group;
mod dry_run;
mod follow_ups;
mod leftovers;
mod outages;
mod publishing;
mod scene;
mod sweep;
mod triggers;
