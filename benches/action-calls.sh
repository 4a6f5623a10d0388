#!/usr/bin/env bash
# Prints how many REST calls a run makes on an issue with under 100 comments, as the fake GitHub counts them.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cargo test --locked --quiet --test integration a_run_makes_at_most_ten_rest_calls -- --nocapture | grep 'REST calls'
