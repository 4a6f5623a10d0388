//! The GitHub Action.
