#!/usr/bin/env bash
# Unpacks a release with a real bug, and the release with its fix.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

data=target/test-data

fail() {
    echo "error: $*" >&2
    exit 1
}

sha256() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Unpacks the source archive at URL $1, whose SHA-256 is $2, in $data. Its folder appears whole or not at all.
ensure_sdist() {
    local url=$1 checksum=$2 name scratch
    name=$(basename "$url" .tar.gz)
    [ -d "$data/$name" ] && return

    scratch=$data/$name.partial
    rm -rf "$scratch"
    mkdir -p "$scratch"
    curl --fail --silent --show-error --location --retry 3 --output "$scratch/archive" "$url" ||
        fail "$name could not be downloaded. Check the network, or unpack $url in $data."
    [ "$(sha256 <"$scratch/archive")" = "$checksum" ] ||
        fail "$url does not have the SHA-256 $checksum. Check what lies between this machine and PyPI."
    tar -xzf "$scratch/archive" -C "$scratch" --no-same-owner
    mv "$scratch/$name" "$data/"
    rm -rf "$scratch"
}

pypi=https://files.pythonhosted.org/packages
ensure_sdist "$pypi/f5/46/e8659771d3d0b5a255300bdcbaa68577ffd2f8c400dab72336f73f6e8620/marshmallow-3.0.0.tar.gz" \
    fa2d8a4b61d09b0e161a14acc5ad8ab7aaaf1477f3dd52819ddd6c6c8275733a
ensure_sdist "$pypi/e3/3f/791be443ce17d2b44965d9349432ca548833e7b063ae372f0b3d0dc3b7ec/marshmallow-3.0.1.tar.gz" \
    23f684b54b1955ebd5bdfbdda4062e438ef86218f14f1a356f570cdf0c016ab3
