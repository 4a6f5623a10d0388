# shellcheck shell=sh
# Arguments: whether set-up has a network, and a toolchain to prefer.
reproforge_cargo() {
    # Cargo writes to its home, so it gets one in the cache, with what the image's has.
    image_home=${CARGO_HOME:-/root/.cargo}
    if [ ! -d /cache/cargo ] && mkdir -p /cache/cargo/registry /cache/cargo/git; then
        for part in config config.toml registry/index registry/cache git/db; do
            [ -e "$image_home/$part" ] || continue
            if "$1"; then cp -RL "$image_home/$part" "/cache/cargo/$part"; else ln -s "$image_home/$part" "/cache/cargo/$part"; fi
        done
        # It stays in the cache, since Cargo files each crate under the source that it came from.
        if [ -n "${REPROFORGE_CARGO_MIRROR:-}" ]; then
            others=$(cat /cache/cargo/config /cache/cargo/config.toml 2>/dev/null | sed '/^\[/h;G;/\n\[source\./d;s/\n.*//')
            rm -f /cache/cargo/config /cache/cargo/config.toml
            printf '%s\n[source.crates-io]\nreplace-with = "mirror"\n[source.mirror]\nregistry = "sparse+%s/"\n' \
                "$others" "$REPROFORGE_CARGO_MIRROR" >/cache/cargo/config.toml
        fi
    fi
    export PATH="/cache/bin:/cache/target/debug:/cache/target/release:/cache/cargo/bin:$PATH:$image_home/bin"
    export CARGO_HOME=/cache/cargo CARGO_TARGET_DIR=/cache/target CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=1
    export CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS=fallback RUST_BACKTRACE="${RUST_BACKTRACE:-1}"
    "$1" || export CARGO_NET_OFFLINE=true
    [ -e /workspace/target ] || [ -L /workspace/target ] || ln -s /cache/target /workspace/target 2>/dev/null || :

    # Left to itself, rustup would try to download whatever a toolchain file names.
    export RUSTUP_HOME="${RUSTUP_HOME:-/root/.rustup}"
    if [ -z "${RUSTUP_TOOLCHAIN:-}" ] && [ -r "$RUSTUP_HOME/settings.toml" ]; then
        RUSTUP_TOOLCHAIN=$(sed -n 's/^default_toolchain = "\(.*\)"/\1/p' "$RUSTUP_HOME/settings.toml")
        for part in "$RUSTUP_HOME/toolchains/${2:-none}"-*; do
            [ ! -d "$part" ] || RUSTUP_TOOLCHAIN=${part##*/}
        done
        export RUSTUP_TOOLCHAIN
    fi
}
