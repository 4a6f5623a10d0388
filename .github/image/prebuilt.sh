#!/usr/bin/env bash
# Builds the Action's image around the binary $1, with no compile. Further arguments go to `docker build`.
set -euo pipefail

here=$(dirname "${BASH_SOURCE[0]}")
binary=$1
shift
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$here/rootfs.sh" "$binary" "$scratch/root"
mkdir "$scratch/context"
cp "$here/../../Dockerfile" "$here/../../LICENSE" "$scratch/context"
# With fixed times and owners, an unchanged binary is found in Docker's cache.
tar -C "$scratch/root" --sort=name --mtime=@0 --owner=0 --group=0 -cf "$scratch/context/rootfs.tar" .
docker build --quiet --target prebuilt "$@" "$scratch/context"
