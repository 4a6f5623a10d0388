#!/usr/bin/env bash
# Runs every test, those that need Docker too. Arguments go to nextest: tests/run.sh marshmallow
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

nextest=$(tests/prepare.d/tool cargo-nextest)

tests/prepare.sh &
preparing=$!
cargo test --locked --no-run || compiled=$?
wait "$preparing"
[ "${compiled:-0}" = 0 ]

# What an older build left there could hide a fault of this one.
empty_shared_cache() {
    REPROFORGE_HOME=target/test-home "${CARGO_TARGET_DIR:-target}/debug/reproforge" clean >/dev/null
}
empty_shared_cache
trap empty_shared_cache EXIT

# A test waits for the engine much of its time.
export NEXTEST_TEST_THREADS=${NEXTEST_TEST_THREADS:-$(($(nproc) + 1))}
"$nextest" nextest run --locked --run-ignored all "$@"
