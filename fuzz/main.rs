//! libFuzzer around the target that `FUZZ_TARGET` names. One program for all of them is one link.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
    reproforge::fuzz::target(&name).expect("FUZZ_TARGET names a folder of fuzz/seeds")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
