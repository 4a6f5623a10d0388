//! What every follow-up starts from.

use crate::investigate::Finding;
use crate::prepare::{Bench, Lab};
use crate::request::RunOptions;

pub struct Case<'a> {
    pub finding: &'a Finding,
    /// The one that the finding was made on.
    pub bench: &'a Bench<'a>,
    /// It makes the benches for other trees.
    pub lab: &'a Lab<'a>,
    pub options: &'a RunOptions,
}

impl<'a> Case<'a> {
    pub fn new(bench: &'a Bench<'a>, finding: &'a Finding) -> Self {
        Self { finding, bench, lab: bench.lab, options: &bench.lab.subject.request.options }
    }
}
