#!/usr/bin/env bash
# Writes the root file system of the recipe in folder $1 to stdout, as a tar archive. Needs root.
#
# Whatever no test reads is left out: on some storage drivers, each commit of a container walks every file of its image.
set -euo pipefail

recipe=$1
# shellcheck disable=SC2016 # mmdebstrap's own shell expands the hooks.
RECIPE=$recipe mmdebstrap --variant=essential --format=tar \
    --include="$(paste -s -d , "$recipe/packages")" \
    --dpkgopt='force-unsafe-io' \
    --dpkgopt='path-exclude=/usr/share/doc/*' \
    --dpkgopt='path-exclude=/usr/share/info/*' \
    --dpkgopt='path-exclude=/usr/share/lintian/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' \
    --dpkgopt='path-exclude=/usr/share/man/*' \
    --essential-hook='[ ! -f "$RECIPE/left-out" ] || cat "$RECIPE/left-out" >>"$1/var/lib/dpkg/status"' \
    --customize-hook='bash -eu "$RECIPE/debian.sh" "$1"' \
    --customize-hook='cd "$1" && rm -rf usr/share/doc usr/share/info usr/share/lintian usr/share/locale usr/share/man' \
    --customize-hook='cd "$1" && rm -rf usr/lib/*/gconv usr/lib/*/perl usr/share/perl usr/share/perl5 usr/share/zoneinfo/right usr/share/zoneinfo/posix' \
    --customize-hook='cd "$1" && rm -f var/lib/dpkg/info/* etc/hostname etc/resolv.conf' \
    bookworm - http://deb.debian.org/debian
