//! Bisection and reduction, as state machines that ask what to try next.
