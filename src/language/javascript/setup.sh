# shellcheck shell=sh
set -e
lacking=

# The project's own `prepare` is a build, which does not belong with its dependencies.
install_with_npm() {
    npm ci --ignore-scripts 2>/dev/null || npm install --ignore-scripts --legacy-peer-deps
    npm rebuild
}

install_with_classic_yarn() {
    command -v yarn >/dev/null || npm install --global yarn@1
    yarn install --non-interactive --ignore-engines --ignore-scripts
    npm rebuild
}

install_with_modern_yarn() {
    command -v corepack >/dev/null || npm install --global --force corepack
    corepack enable
    YARN_NODE_LINKER=node-modules YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install
}

install_with_pnpm() {
    command -v pnpm >/dev/null || npm install --global "pnpm@$1"
    pnpm install --no-frozen-lockfile --ignore-scripts --store-dir /var/cache/pnpm
    pnpm rebuild --recursive --store-dir /var/cache/pnpm
}

install_from_cache() {
    cache=${npm_config_cache:-${NPM_CONFIG_CACHE:-/root/.npm}}
    [ -d "$cache/_cacache" ] || return 0
    set -- ci --offline --ignore-scripts --cache "$cache"
    if npm "$@" || npm "$@" --omit=dev; then npm rebuild || :; else rm -rf node_modules; fi
}

# In a folder of their own, so that the project's tree stays as its lock file has it. Their peers come from that tree.
install_apart() {
    names=$1
    shift
    npm install --prefix node_modules/.reported --no-save --legacy-peer-deps "$@"
    for name in $names; do
        reproforge_bind "$name" "/workspace/node_modules/.reported/node_modules/$name"
    done
    for file in node_modules/.reported/node_modules/.bin/*; do
        [ ! -e "$file" ] || reproforge_bind ".bin/${file##*/}" "/workspace/$file"
    done
}

# `import` does not look in global folders, so their packages are linked in.
take_from_image() {
    node=$(command -v node || :)
    for name in "$@"; do
        [ ! -e "node_modules/$name" ] || continue
        for folder in /node_modules "${node%/bin/node}/lib/node_modules" /usr/local/lib/node_modules \
            /usr/share/nodejs /usr/lib/*/nodejs; do
            if [ -e "$folder/$name" ]; then
                reproforge_bind "$name" "$folder/$name"
                continue 2
            fi
        done
        lacking="$lacking $name"
    done
}

# A build that lacks a tool is passed over, unless an older build would then run in place of the source.
build_project() {
    committed=$1
    shift
    status=0
    output=$("$@" 2>&1) || status=$?
    printf '%s\n' "$output"
    [ "$status" != 0 ] || return 0
    # `make` and `npx` hide the 127 of a command that they cannot find or download.
    [ "$status" = 127 ] || [ -n "$lacking" ] ||
        printf '%s\n' "$output" | grep -Eq ': (command )?not found$|Error 127|ENOTCACHED|EAI_AGAIN|ENOTFOUND' ||
        exit "$status"
    if [ -n "$committed" ]; then
        echo "$committed may be older than its source, and the build lacks:${lacking:- a command}" >&2
        exit "$status"
    fi
    echo "Going on without the build, which lacks:${lacking:- a command}" >&2
}

