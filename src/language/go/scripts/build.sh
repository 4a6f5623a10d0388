# Compiles the packages "$@" and installs their commands.
# A package that does not compile is left to the attempts, since that may be the reported bug.
# shellcheck shell=sh disable=SC2154,SC2086
set -f
cp -R "$GOCACHE/../manifests/." . || exit 1
[ -n "$compile" ] || exit 0
if [ -z "$online" ]; then
    export GOPROXY=off GOSUMDB=off
fi
rm -rf "$GOBIN"
packages=$(go list -e -f '{{if and .GoFiles (not .Incomplete) (not .DepsErrors)}}{{.ImportPath}}{{end}}' "$@") || exit 1
[ -z "$packages" ] || go install $packages || echo "Some packages do not compile."
