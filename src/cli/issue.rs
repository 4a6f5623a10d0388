//! `issue`: runs a report that is on GitHub.
