#!/usr/bin/env bash
# Wraps rustc, and gives this project's crates the flags that cargo-fuzz gives to every crate when it uses no sanitizer.
# Coverage of the dependencies would slow each input down, and lead the search into their code.
set -euo pipefail

[[ ${CARGO_PKG_NAME:-} == reproforge* ]] || exec "$@"
exec "$@" --cfg fuzzing -C passes=sancov-module \
    -C llvm-args=-sanitizer-coverage-level=4 \
    -C llvm-args=-sanitizer-coverage-inline-8bit-counters \
    -C llvm-args=-sanitizer-coverage-pc-table \
    -C llvm-args=-sanitizer-coverage-trace-compares
