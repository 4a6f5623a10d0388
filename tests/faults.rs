//! Faults on the real engine. No container runs on, no bundle is half-written, no cache is poisoned, and a fault is
//! never a verdict on the bug.

#![allow(clippy::unwrap_used)]

mod support;

#[path = "faults/forwarder.rs"]
mod forwarder;
#[path = "faults/greedy.rs"]
mod greedy;
#[path = "faults/neighbours.rs"]
mod neighbours;
#[path = "faults/space.rs"]
mod space;
#[path = "faults/stages.rs"]
mod stages;
#[path = "faults/traces.rs"]
mod traces;
