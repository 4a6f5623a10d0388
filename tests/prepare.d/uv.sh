#!/usr/bin/env bash
# Prints the path of uv's Linux build from PyPI, which the allowlist's tests carry into a sandbox.
set -euo pipefail

folder=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)/target/test-tools/uv
if [ ! -x "$folder/bin/uv" ]; then
    python3 -m pip install --quiet --target "$folder" --only-binary :all: --platform "manylinux2014_$(uname -m)" uv >&2
fi
echo "$folder/bin/uv"
