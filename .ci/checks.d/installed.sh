#!/usr/bin/env bash
# Installs ReproForge in both ways that users can, outside the checkout, and has each binary reproduce a fixture.
#
# The dev profile and the checkout's target folder spare it a build of the dependencies.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

checkout=$PWD
target=${CARGO_TARGET_DIR:-$checkout/target}
scratch=$(mktemp -d)
export REPROFORGE_HOME=$scratch/home
trap '"$scratch/crate/bin/reproforge" clean >/dev/null 2>&1 || true; rm -rf "$scratch"' EXIT

tests/images/ensure.sh python

# A repository of its own has the uncommitted changes too, and is never shallow.
mkdir -p "$scratch/sources/git"
git ls-files -z | xargs -0 cp --parents --no-dereference --target-directory "$scratch/sources/git"
cd "$scratch/sources/git"
git init --quiet
git add --all --force
git -c user.name=Test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet --message Install
cargo package --quiet --locked --no-verify --target-dir "$scratch/sources/packed"
tar -xzf "$scratch"/sources/packed/package/reproforge-*.crate -C "$scratch/sources"

cd "$scratch"
options=(--quiet --locked --debug --target-dir "$target")
cargo install "${options[@]}" --root "$scratch/crate" --path "$scratch"/sources/reproforge-*/
cargo install "${options[@]}" --root "$scratch/git" --git "file://$scratch/sources/git" reproforge
rm -rf "$scratch/sources"

for way in crate git; do
    cp -R "$checkout/fixture_repos/python" "$way/project"
    verdict=$("$way/bin/reproforge" local "$way/project" --issue "$way/project/issue.md" --image reproforge-test/python)
    if [[ $verdict != reproduced:* ]]; then
        printf 'error: the binary from the %s did not reproduce the fixture.\n%s\n' "$way" "$verdict" >&2
        exit 1
    fi
    (cd "$way/project/.reproforge" && sha256sum --check --quiet SHA256SUMS)
    echo "From the $way: ${verdict%%$'\n'*}"
done
