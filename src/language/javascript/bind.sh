# shellcheck shell=sh
reproforge_bind() {
    set -- "/workspace/node_modules/$1" "$2"
    # shellcheck disable=SC3013 # Every sh has -ef.
    [ "$1" -ef "$2" ] || { rm -rf "$1" && mkdir -p "${1%/*}" && ln -s "$2" "$1"; }
}
reproforge_command() {
    reproforge_bind ".bin/$1" "$2"
    if [ -f "$2" ]; then
        [ -x "$2" ] || chmod +x "$2"
    else
        # The shell would pass over a link to a file that was not built, and find a release.
        rm -f "/workspace/node_modules/.bin/$1"
        printf '#!/bin/sh\nexec "%s" "$@"\n' "$2" >"/workspace/node_modules/.bin/$1"
        chmod +x "/workspace/node_modules/.bin/$1"
    fi
}
