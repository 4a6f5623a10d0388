#!/usr/bin/env bash
# Makes the images and fetches the tools and data that the tests with Docker need. What is there already is kept.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

if ! docker version >/dev/null 2>&1; then
    echo "error: no Docker engine answers. Start Docker, or point DOCKER_HOST at an engine. 'cargo test' runs the tests that need none." >&2
    exit 1
fi

tests/images/ensure.sh python node rust go services compilers
for prepare in tests/prepare.d/*.sh; do
    "$prepare"
done
