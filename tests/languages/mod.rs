//! What the fixtures do not show of Java, C and C++, and any other language.

mod c;
mod java;
mod other;
