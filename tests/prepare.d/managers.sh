#!/usr/bin/env bash
# Makes the image reproforge-test/managers: the Python test image, with Node 26, pnpm and Yarn from conda-forge, which
# are newer than Debian's. Yarn 4 and TypeScript lie under /opt, where only a project that names them finds them.
set -euo pipefail

base=reproforge-test/python
label=dev.reproforge.test-recipe

"$(dirname "${BASH_SOURCE[0]}")/../images/ensure.sh" python
recipe=$({ cat "${BASH_SOURCE[0]}" && docker image inspect --format '{{.Id}}' "$base"; } | cksum | cut -d ' ' -f 1)
built=$(docker image inspect --format "{{index .Config.Labels \"$label\"}}" reproforge-test/managers 2>/dev/null) || true
[ "$built" != "$recipe" ] || exit 0

installer=$(command -v micromamba mamba conda "${CONDA:-/opt/conda}/bin/conda" | head -n 1) || true
if [ -z "$installer" ]; then
    echo "error: Node 26, pnpm and Yarn come from conda-forge. Install micromamba." >&2
    exit 1
fi
echo "Building reproforge-test/managers." >&2
scratch=$(mktemp -d)
container=$(docker create "$base")
trap 'rm -rf "$scratch"; docker rm "$container" >/dev/null' EXIT

install() {
    "$installer" create --yes --quiet --override-channels --channel conda-forge --prefix "$scratch/opt/$1" "${@:2}" >&2
}
install node nodejs=26
install tools --no-deps pnpm=10.33.0 yarn=1.22.22 typescript=5.9.3
install yarn4 --no-deps yarn=4.13.0
rm -rf "$scratch"/opt/*/{conda-meta,include,share}

docker export --output "$scratch/root.tar" "$container"
tar --append --file "$scratch/root.tar" --owner 0 --group 0 --directory "$scratch" opt/{node,tools,yarn4}
docker import --change "LABEL $label=$recipe" --change 'CMD ["bash"]' --change 'ENV LANG=C.UTF-8' \
    --change 'ENV PATH=/opt/node/bin:/opt/tools/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
    "$scratch/root.tar" reproforge-test/managers >/dev/null
