#!/usr/bin/env bash
# Prints the compressed size of the Action's image, and fails above 40 MB. .ci/image.sh builds the image.
set -euo pipefail

image=${1:-reproforge-test/action-release}
limit=40000000

bytes=$(docker save "$image" | gzip | wc -c)
awk -v image="$image" -v bytes="$bytes" 'BEGIN { printf "%s: %.1f MB with gzip\n", image, bytes / 1e6 }'
if [ "$bytes" -gt "$limit" ]; then
    echo "error: the image is over its limit of 40 MB." >&2
    exit 1
fi
