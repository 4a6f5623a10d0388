#!/usr/bin/env bash
# Unpacks Debian's docker-registry for the test of digests. Installing the package would also start its service.
set -euo pipefail

tools=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)/target/test-tools
if command -v docker-registry >/dev/null || [ -x "$tools/docker-registry" ]; then exit; fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p lists/partial cache "$tools"
# With lists of its own, apt needs no root.
own=(-qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache" -o "APT::Sandbox::User=$(id -un)")
if ! { apt-get "${own[@]}" update && apt-get "${own[@]}" download docker-registry; }; then
    echo "error: docker-registry could not be downloaded. Put it on the PATH." >&2
    exit 1
fi
dpkg-deb --extract docker-registry_*.deb unpacked
mv unpacked/usr/bin/docker-registry "$tools/"
