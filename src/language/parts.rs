//! The parts of a snippet that minimising may take away.
