//! Bisection and reduction, as state machines that ask what to try next.

pub mod bisect;
pub mod reduce;
