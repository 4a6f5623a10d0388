# Downloads the modules that the packages "$@" need, and compiles them with the standard library.
# shellcheck shell=sh disable=SC2154,SC2086,SC2046
set -f
if [ -z "$online" ]; then
    GOPROXY=$(echo "$GOPROXY" | tr ',|' '[\n*]' | grep '^file:' | tr '\n' ,)off
    export GOPROXY GOSUMDB=off
fi
fetch() { "$@" || [ -z "$online" ] || exit 1; }

if [ ! -f go.mod ] && [ ! -f go.work ]; then
    go mod init "$module" || exit 1
    fetch go mod tidy
    changed=yes
elif [ ! -f vendor/modules.txt ]; then
    fetch go mod download
fi
if [ -n "$asked" ] && [ ! -f vendor/modules.txt ]; then
    fetch go get $asked
    changed=yes
fi
mkdir -p "$GOCACHE" "$GOCACHE/../manifests"
if [ -n "${changed:-}" ]; then
    for file in go.mod go.sum; do
        [ ! -f $file ] || cp $file "$GOCACHE/../manifests/"
    done
fi

go build std || exit 1
others='{{if and .Module (not .Module.Main) (not .Incomplete) (not .DepsErrors) (not .ForTest)}}{{.ImportPath}}{{end}}'
packages=$(go list -e -deps -test -f "$others" "$@" $(echo "$asked" | sed 's/@[^ ]*//g'))
[ -z "$packages" ] || go build $packages || echo "Some dependencies do not compile here."
