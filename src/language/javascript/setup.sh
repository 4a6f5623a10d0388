# shellcheck shell=sh
set -e
lacking=

# Arguments: a package manager's command, the package that has it, and the starts of the versions that will do.
provide() {
    tool=$1 package=$2
    shift 2
    # Outside the project, where a manager may refuse to answer or download another version.
    found=$(cd / && "$tool" --version 2>/dev/null) || found=
    for version in "$@"; do
        case $found. in "$version".*) return 0 ;; esac
    done
    (cd / && npm install --global --force "$package")
}

# A bare `npm rebuild` would also run the checkout's `prepare`, which is a build, and fail on an optional add-on.
rebuild_with_npm() {
    builds=$(list_builds)
    printf '%s\n' "$builds" | while read -r need name folder; do
        [ -d "$folder" ] || continue
        npm rebuild "$folder" </dev/null && continue
        [ "$need" = optional ] || exit 1
        echo "Going on without $name, which is optional and did not build." >&2
        rm -rf "$folder"
    done
}

# Before version 11, npm runs a workspace's `prepare` despite --ignore-scripts. These files go when the install ends.
drop_prepare_scripts() {
    with_packages node -e 'for (const file of process.argv.slice(1).map((folder) => folder + "package.json")) {
        const manifest = JSON.parse(fs.readFileSync(file, "utf8").trim());
        if (manifest.scripts?.prepare && delete manifest.scripts.prepare) fs.writeFileSync(file, JSON.stringify(manifest));
    }'
}

# Arguments: the releases to take, if they can be had.
install_with_npm() {
    drop_prepare_scripts
    npm ci --ignore-scripts 2>/dev/null ||
        { [ $# -gt 0 ] && npm install --ignore-scripts --legacy-peer-deps --save-exact "$@"; } ||
        npm install --ignore-scripts --legacy-peer-deps
    rebuild_with_npm
}

# The lock file that the install has just written holds all other packages where they are.
force_with_npm() {
    unset npm_config_before
    npm install --ignore-scripts --legacy-peer-deps --save-exact "$1"
    rebuild_with_npm
}

install_with_classic_yarn() {
    # The lock file has whole addresses, which would pass a mirror by.
    if [ -n "${YARN_REGISTRY:-}" ] && [ -f yarn.lock ]; then
        sed -i -E "s#https://registry\.(yarnpkg\.com|npmjs\.org)/#${YARN_REGISTRY%/}/#" yarn.lock
    fi
    yarn install --non-interactive --ignore-engines --ignore-scripts
    rebuild_with_npm
}

install_with_modern_yarn() {
    export YARN_NODE_LINKER=node-modules YARN_ENABLE_IMMUTABLE_INSTALLS=false
    export YARN_INSTALL_STATE_PATH="$PWD/node_modules/.yarn-install-state.gz" YARN_ENABLE_TELEMETRY=0
    yarn install
}

# Given names, pnpm leaves the checkout's scripts alone. `rb` is `rebuild`, which a script of that name can shadow.
install_with_pnpm() {
    pnpm install --no-frozen-lockfile --ignore-scripts --store-dir /var/cache/pnpm
    builds=$(list_builds)
    # shellcheck disable=SC2046 # Each name is a word.
    [ -z "$builds" ] || pnpm rb --recursive --store-dir /var/cache/pnpm $(printf '%s\n' "$builds" | cut -d ' ' -f 2)
}

install_from_cache() {
    cache=${npm_config_cache:-${NPM_CONFIG_CACHE:-/root/.npm}}
    [ -d "$cache/_cacache" ] || return 0
    drop_prepare_scripts
    set -- ci --offline --ignore-scripts --cache "$cache"
    if npm "$@" || npm "$@" --omit=dev; then rebuild_with_npm || :; else rm -rf node_modules; fi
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

