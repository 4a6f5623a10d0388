# shellcheck shell=bash
# Lays out Debian's Go, in the root file system $1, like the official image's, without Go's own tests.
root=$1

ln -s ../lib/go "$root/usr/local/go"
install -d -m 1777 "$root/go" "$root/go/bin" "$root/go/src"

cd "$root"/usr/share/go-1.* || exit
rm -rf api/* misc/* test/* src/cmd
find src \( -name testdata -o -name '*_test.go' \) -prune -exec rm -rf {} +
