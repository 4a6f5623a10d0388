#!/usr/bin/env bash
# Builds ReproForge and reproduces the bug report of the Python fixture.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

fail() {
    echo "error: $*" >&2
    exit 1
}

command -v cargo >/dev/null ||
    fail "cargo is not on the PATH. Install Rust from https://rustup.rs"
command -v "${CC:-cc}" >/dev/null ||
    fail "there is no C compiler. Install one: 'apt-get install build-essential', 'dnf install gcc' or 'xcode-select --install'."
if [ -z "${OPENSSL_DIR:-}" ]; then
    command -v pkg-config >/dev/null ||
        fail "pkg-config is missing. Install it: 'apt-get install pkg-config', 'dnf install pkgconf' or 'brew install pkgconf'."
    pkg-config --exists openssl ||
        fail "OpenSSL's headers are missing. Install them: 'apt-get install libssl-dev', 'dnf install openssl-devel' or 'brew install openssl'."
fi
command -v docker >/dev/null ||
    fail "Docker is not installed. See https://docs.docker.com/get-docker/"
docker version >/dev/null 2>&1 ||
    fail "no Docker engine answers. Start Docker, or point DOCKER_HOST at an engine. 'docker version' shows the cause."

# REPROFORGE names a binary that is built already.
if [ -z "${REPROFORGE:-}" ]; then
    cargo build --locked
    REPROFORGE=${CARGO_TARGET_DIR:-target}/debug/reproforge
fi

fixture=fixture_repos/python
image=$(sed -n 's/^  image: //p' "$fixture/.reproforge.yml")
if ! docker image inspect "$image" >/dev/null 2>&1 && ! docker pull "$image" 2>/dev/null; then
    echo "$image cannot be pulled, so a local image stands in for it." >&2
    tests/images/ensure.sh python
    image=reproforge-test/python
fi

arguments=(local "$fixture" --issue "$fixture/issue.md" --image "$image")
echo "\$ reproforge ${arguments[*]}" >&2
exec "$REPROFORGE" "${arguments[@]}"
