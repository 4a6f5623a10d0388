# shellcheck shell=sh
set -e
online=false
snippet=/cache/snippet/Cargo.toml

install_toolchain() {
    command -v rustup >/dev/null || return 0
    rustup toolchain install --profile minimal --no-self-update "$1"
    export RUSTUP_TOOLCHAIN="$1"
}

# The option is not stable yet, and the variable lets a stable Cargo take it.
lock_as_of() {
    RUSTC_BOOTSTRAP=1 cargo generate-lockfile -Zunstable-options --publish-time "$1T23:59:59Z" && return
    echo "The dependencies of $1 need Cargo 1.93 or later, and an index that says when crates were published." >&2
    exit 1
}

# Arguments: a crate that the project may use, and its version.
lock_at() {
    [ -e Cargo.lock ] || cargo generate-lockfile
    grep -qx "name = \"$1\"" Cargo.lock && cargo update --package "$1" --precise "$2"
}

# Whether every crate that a build needs is at hand. It fetches them where it may.
resolves() {
    cargo tree --quiet --edges normal,build "$@" >/dev/null
}

# Cargo builds nothing until it has resolved the tests' dependencies too, so those that an image lacks are taken out.
resolve_project() {
    [ -e Cargo.lock ] || [ ! -e /cache/Cargo.lock ] || cp /cache/Cargo.lock Cargo.lock
    if "$online"; then
        [ -e /cache/Cargo.lock ] || cargo fetch
    elif ! resolves --workspace 2>/dev/null; then
        find . -name Cargo.toml ! -path './vendor/*' -exec sed -i.whole '/^\[/h;G;/\n\[[^]]*dev[-_]dependencies/d;s/\n.*//' {} +
        # shellcheck disable=SC2016 # The inner shell expands it.
        if resolves --workspace 2>/dev/null; then mend='rm "$1"'; else mend='mv "$1" "${1%.whole}"'; fi
        find . -name Cargo.toml.whole -exec sh -c "$mend" sh {} \;
        echo "The image lacks some of the crates that the project's manifests name." >&2
    fi
    [ ! -e Cargo.lock ] || [ -e /cache/Cargo.lock ] || cp Cargo.lock /cache/Cargo.lock
}

# Arguments: the manifest, then dependencies to add to it where they can be had.
resolve_snippet_crate() {
    mkdir -p /cache/snippet
    : >/cache/snippet/empty.rs
    [ ! -e Cargo.lock ] || cp Cargo.lock /cache/snippet/
    printf %s "$1" | tee /cache/snippet/bare.toml >"$snippet"
    shift
    printf '%s\n' "$@" >>"$snippet"
    if [ $# -gt 0 ] && ! resolves --manifest-path "$snippet" 2>/dev/null; then
        cp /cache/snippet/bare.toml "$snippet"
        for line in "$@"; do
            printf '%s\n' "$line" >>"$snippet"
            resolves --manifest-path "$snippet" 2>/dev/null || sed -i '$d' "$snippet"
        done
    fi
    if "$online"; then cargo fetch --manifest-path "$snippet"; fi
}

# With the project's sources blanked, so that none of its code is cached. Arguments: the names of its crates.
compile_dependencies() {
    find . -name '*.rs' -type f ! -path './vendor/*' -exec sh -c 'for file; do echo "fn main() { }" >"$file"; done' sh {} +
    export CARGO_NET_OFFLINE=true
    if ! cargo build --quiet --lib --manifest-path "$snippet" 2>/dev/null; then
        cp /cache/snippet/bare.toml "$snippet"
        cargo build --quiet --lib --manifest-path "$snippet" 2>/dev/null || :
    fi
    cargo build --quiet --workspace 2>/dev/null || :
    cargo test --quiet --workspace --no-run 2>/dev/null || :
    for name in "$@"; do
        rm -rf /cache/target/debug/.fingerprint/"$name"-????????????????
    done
    find /cache/target/debug /cache/target/debug/examples -maxdepth 1 -type f -delete 2>/dev/null || :
}

# Offline, crates that are lacking fail the commands that need them, and not the set-up.
compile_libraries() {
    if "$online" || resolves --manifest-path "$snippet"; then
        cargo build --offline --lib --manifest-path "$snippet"
    fi
}

# Arguments: the features, then the commands. One that was not built must not fall through to a release on the PATH.
compile_commands() {
    if "$online" || resolves --workspace --features "$1"; then
        cargo build --offline --workspace --bins --features "$1"
    fi
    shift
    mkdir -p /cache/bin
    for name in "$@"; do
        printf '#!/bin/sh\nexec /cache/target/debug/%s "$@"\n' "$name" >"/cache/bin/$name"
        chmod +x "/cache/bin/$name"
    done
}

