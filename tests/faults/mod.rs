//! Faults on the real engine. No container runs on, no bundle is half-written, no cache is poisoned, and a fault is
//! never a verdict on the bug.

mod forwarder;
mod greedy;
mod neighbours;
mod space;
mod stages;
mod traces;
