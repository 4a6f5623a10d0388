#!/usr/bin/env bash
# Checks the three ways by which the source reaches a user: git, the crate, and the Dockerfile's context.
#
# Only the first is compiled, outside the checkout, and it must reproduce a fixture. The other two must hold every file
# that the compiler read for it. The dev profile and the checkout's target folder spare it most dependencies.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

checkout=$PWD
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
scratch=$(mktemp -d)
binary=$scratch/bin/reproforge
image=reproforge-test/installed-$$
export REPROFORGE_HOME=$scratch/home

tidy() {
    "$binary" clean || true
    docker rm "${container:-}" || true
    docker rmi "$image" || true
    docker rmi "$image-context" || true
    rm -rf "$scratch"
}
trap 'tidy >/dev/null 2>&1' EXIT

fail() {
    echo "error: $*" >&2
    exit 1
}

# The folder $2, which $1 names, has a manifest and a lock file that agree, and all the source.
check_whole() {
    local file
    cargo tree --quiet --locked --manifest-path "$2/Cargo.toml" >/dev/null
    while read -r file; do
        cmp --silent "$scratch/git/$file" "$2/$file" || fail "$1 lacks $file, which the compiler reads."
    done <"$scratch/compiled"
    echo "All $(wc -l <"$scratch/compiled") source files are in $1."
}

tests/images/ensure.sh python

# A repository of its own has the uncommitted changes too, and is never shallow.
mkdir "$scratch/git"
git ls-files -z | xargs -0 cp --parents --no-dereference --target-directory "$scratch/git"
cd "$scratch/git"
git init --quiet
git add --all --force
git -c user.name=Test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet --message Install

# Cargo takes source from git for unchanging, and would reuse the library that an earlier check installed.
for listing in "$target"/debug/deps/reproforge-*.d; do
    ! grep -qs /checkouts/ "$listing" || rm -rf "$target/debug/.fingerprint/$(basename "$listing" .d)"
done

cd "$scratch"
touch began
cargo install --quiet --locked --debug --target-dir "$target" --root "$scratch" --git "file://$scratch/git" reproforge
cp -R "$checkout/fixture_repos/python" project
verdict=$("$binary" local project --issue project/issue.md --image reproforge-test/python)
[[ $verdict == reproduced:* ]] || fail "the installed binary did not reproduce the fixture. It said: $verdict"
(cd project/.reproforge && sha256sum --check --quiet SHA256SUMS)
echo "From git: ${verdict%%$'\n'*}"

# The compiler lists what it read, each file on a line that ends in a colon. Some are named through Cargo's checkout.
find "$target/debug/deps" -name 'reproforge-*.d' -newer began -exec cat {} + |
    sed -En '/^[^#].*:$/ { s|^/.*/checkouts/[^/]+/[^/]+/||; s|:$||p }' | sort -u >compiled
grep -qx src/lib.rs compiled || fail "nothing in $target/debug/deps lists the source that was installed."

(cd git && cargo package --quiet --locked --no-verify --target-dir "$scratch/packed")
tar -xzf packed/package/reproforge-*.crate
check_whole "the crate" "$scratch"/reproforge-*/

printf 'FROM scratch\nCOPY . /source\n' >context.Dockerfile
docker build --quiet --file context.Dockerfile --tag "$image-context" git >/dev/null
container=$(docker create "$image-context" none)
docker cp "$container:/source" context >/dev/null
check_whole "the Dockerfile's context" context
[ -x context/.github/image/rootfs.sh ] || fail "the Dockerfile's context lacks .github/image/rootfs.sh."

# Unoptimised, the binary is larger than a release's, so this bounds the size of a released image.
strip -o stripped "$binary"
"$checkout/.github/image/prebuilt.sh" stripped --tag "$image" >/dev/null
docker run --rm "$image" --version
"$checkout/benches/action-image.sh" "$image"
