//! Runs a report that is hosted on GitHub.
