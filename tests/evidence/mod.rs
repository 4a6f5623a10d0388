//! What a bundle says of where and how a bug was tried: the baked image, drift, seeds, the page, and `check`.

mod bake;
mod check;
mod drift;
mod pulls;
mod registry;
