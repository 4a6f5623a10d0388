//! Writes a reproducer as a test in the project's own framework.
