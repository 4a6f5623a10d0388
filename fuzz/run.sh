#!/usr/bin/env bash
# Fuzzes one parser, with feedback from coverage. It needs a C++ compiler, and stable Rust is enough.
#
#   fuzz/run.sh TARGET [SECONDS [MORE...]]
#
# TARGET is a folder of fuzz/seeds. MORE goes to libFuzzer: folders of further seeds, or its options. With 0 seconds
# it only builds. What it learns is kept in target/fuzz/corpus, and an input that fails in target/fuzz/found.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$root/target/fuzz
target=${1:-} seconds=${2:-180}
if [ -z "$target" ] || [ ! -d "$root/fuzz/seeds/$target" ]; then
    echo "error: name a target, one of: $(cd "$root/fuzz/seeds" && echo *)" >&2
    exit 2
fi

# The dependencies are those that the product is built with.
cp "$root/Cargo.lock" "$root/fuzz/"
RUSTC_WRAPPER=$root/fuzz/instrument.sh cargo build --manifest-path "$root/fuzz/Cargo.toml" --target-dir "$work"
[ "$seconds" != 0 ] || exit 0

corpus=$work/corpus/$target
mkdir -p "$corpus" "$work/found"
seeds=("$root/fuzz/seeds/$target")
case $target in
agents) seeds+=("$root/tests/agents/streams") ;;
reports) seeds+=("$root/tests/reports") ;;
esac
FUZZ_TARGET=$target exec "$work/debug/reproforge-fuzz" -max_total_time="$seconds" -max_len=4096 -len_control=0 -timeout=20 \
    -print_final_stats=1 -artifact_prefix="$work/found/$target-" "$corpus" "${seeds[@]}" "${@:3}"
