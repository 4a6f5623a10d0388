#!/usr/bin/env bash
# Makes sure that the local image reproforge-test/NAME exists for each NAME, and is as new as its recipe.
#
# A recipe is a folder beside this script. Its Dockerfile derives the image from the language's official one.
# Where that cannot be pulled, its debian.sh builds a stand-in from Debian's packages.
set -euo pipefail

images=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
label=dev.reproforge.test-recipe

fail() {
    echo "error: $*" >&2
    exit 1
}

recipe_hash() {
    cat "$images/$1"/* "$images/bootstrap.sh" | if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c1-16
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

ensure_mmdebstrap() {
    command -v mmdebstrap >/dev/null && return
    command -v apt-get >/dev/null ||
        fail "$1 cannot be pulled, and building a stand-in needs mmdebstrap. Make 'docker pull $1' work, or install mmdebstrap."
    { as_root apt-get update -qq && as_root apt-get install -y -qq --no-install-recommends mmdebstrap debian-archive-keyring; } >&2 ||
        fail "$1 cannot be pulled, and mmdebstrap could not be installed. Run 'apt-get install mmdebstrap' as root, then try again."
}

build_from_debian() {
    local name=$1 hash=$2 variable sysroot=
    local changes=(--change "LABEL $label=$hash" --change 'CMD ["bash"]')
    while read -r variable; do
        changes+=(--change "ENV $variable")
    done <"$images/$name/environment"
    # Asked before sudo, since root may have no toolchain.
    if command -v rustc >/dev/null; then sysroot=$(rustc --print sysroot); fi

    as_root env RUST_SYSROOT="$sysroot" "$images/bootstrap.sh" "$images/$name" >"$scratch/root.tar" 2>"$scratch/log" || {
        tail -n 30 "$scratch/log" >&2
        fail "reproforge-test/$name could not be built from Debian's packages. The end of the log is above."
    }
    docker import "${changes[@]}" "$scratch/root.tar" "reproforge-test/$name" >/dev/null
}

ensure() {
    local name=$1 hash official
    [ -f "$images/$name/Dockerfile" ] || fail "there is no test image '$name'. Each folder in $images is one."
    hash=$(recipe_hash "$name")
    if [ "$(docker image inspect --format "{{index .Config.Labels \"$label\"}}" "reproforge-test/$name" 2>/dev/null)" = "$hash" ]; then
        return
    fi

    official=$(sed -n 's/^FROM //p' "$images/$name/Dockerfile")
    if docker pull --quiet "$official" >/dev/null 2>&1; then
        echo "Building reproforge-test/$name from $official" >&2
        docker build --quiet --label "$label=$hash" --tag "reproforge-test/$name" "$images/$name" >/dev/null
    else
        echo "$official cannot be pulled. Building reproforge-test/$name from Debian's packages, which takes a minute or two." >&2
        ensure_mmdebstrap "$official"
        build_from_debian "$name" "$hash"
    fi
}

[ $# -gt 0 ] || fail "usage: tests/images/ensure.sh NAME...   (python, node, rust, go)"
docker version >/dev/null 2>&1 || fail "no Docker engine answers. Start Docker, or point DOCKER_HOST at an engine."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for name in "$@"; do
    ensure "$name"
done
