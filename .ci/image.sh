#!/usr/bin/env bash
# Builds the whole Dockerfile as reproforge-test/action-release, starts it and weighs it. It compiles everything for
# release, so it is a job of its own beside .ci/run.
#
# Where the build image cannot be pulled, one is made from Debian's packages, and the crates are vendored.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

image=reproforge-test/action-release
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

ensure_stand_in() {
    docker image inspect "$1" >/dev/null 2>&1 && return
    # This also installs mmdebstrap.
    tests/images/ensure.sh rust
    as_root env RUST_SYSROOT="$(rustc --print sysroot)" tests/images/bootstrap.sh "$PWD/.ci/builder" \
        >"$scratch/root.tar"
    docker import --change "ENV $(paste -s -d ' ' tests/images/rust/environment)" "$scratch/root.tar" "$1" >/dev/null
}

if docker pull --quiet "$(sed -n 's/^ARG BUILD_IMAGE=//p' Dockerfile)" >/dev/null 2>&1; then
    docker build --tag "$image" .
else
    builder=reproforge-test/builder:$(rustc --version | cut -d ' ' -f 2)
    ensure_stand_in "$builder"
    mkdir -p "$scratch/context/.cargo"
    git ls-files -z | xargs -0 cp --parents --target-directory "$scratch/context"
    (cd "$scratch/context" && cargo vendor --locked 2>"$scratch/log" >"$scratch/config.toml") || {
        cat "$scratch/log" >&2
        exit 1
    }
    mv "$scratch/config.toml" "$scratch/context/.cargo/"
    docker build --network none --build-arg "BUILD_IMAGE=$builder" --tag "$image" "$scratch/context"
fi

docker run --rm "$image" --version
benches/action-image.sh "$image"
