# shellcheck shell=sh
build_snippet() {
    # A configured set-up does not make this crate.
    if [ ! -e /cache/snippet/Cargo.toml ]; then
        mkdir -p /cache/snippet
        : >/cache/snippet/empty.rs
        cp _reproforge/snippet.toml /cache/snippet/Cargo.toml
        [ ! -e Cargo.lock ] || cp Cargo.lock /cache/snippet/
    fi
    cargo build --offline --manifest-path /cache/snippet/Cargo.toml --bin reproforge_snippet --features "$1"
}
