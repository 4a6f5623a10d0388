#!/usr/bin/env bash
# Fills the folder $2 with the Linux binary $1 and all that it needs from this Debian or Ubuntu system.
set -euo pipefail

binary=$1 root=$2
certificates=/etc/ssl/certs/ca-certificates.crt

install -D "$binary" "$root/usr/local/bin/reproforge"
install -d -m 1777 "$root/tmp"
for file in $(ldd "$binary" | grep -o '/[^ ]*') "$certificates"; do
    install -D "$file" "$root$file"
done
for package in ca-certificates libc6 libgcc-s1 libssl3 libssl3t64 zlib1g; do
    notice=/usr/share/doc/$package/copyright
    if [ -f "$notice" ]; then install -D -m 644 "$notice" "$root$notice"; fi
done
