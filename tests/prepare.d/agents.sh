#!/usr/bin/env bash
# Makes the image reproforge-test/agents: the Python test image, with Codex, Claude Code and Aider from their makers'
# packages on PyPI. It is imported and not built, since a build would walk Aider's many files at each step.
set -euo pipefail

binaries=(openai-codex-cli-bin==0.169.0 claude-agent-sdk==0.2.205)
aider='aider-chat==0.86.2'
base=reproforge-test/python
label=dev.reproforge.test-recipe

"$(dirname "${BASH_SOURCE[0]}")/../images/ensure.sh" python node
recipe=$({ cat "${BASH_SOURCE[0]}" && docker image inspect --format '{{.Id}}' "$base"; } | cksum | cut -d ' ' -f 1)
built=$(docker image inspect --format "{{index .Config.Labels \"$label\"}}" reproforge-test/agents 2>/dev/null) || true
[ "$built" != "$recipe" ] || exit 0

echo "Building reproforge-test/agents, which takes a few minutes." >&2
scratch=$(mktemp -d)
container=$(docker create "$base")
trap 'rm -rf "$scratch"; docker rm "$container" >/dev/null' EXIT
agents=$scratch/opt/agents

install() {
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-compile --no-warn-conflicts --python-version 3.11 --only-binary :all: "$@"
}
install --no-deps --target "$agents/binaries" "${binaries[@]}"
install --target "$agents/aider" "$aider"

mkdir "$agents/bin" "$agents/lib"
# Aider's wheels need the C++ library, which Node has too and the Python image may lack.
docker run --rm --network none reproforge-test/node sh -c 'cat /usr/lib/*/libstdc++.so.6' >"$agents/lib/libstdc++.so.6"
ln -s ../binaries/codex_cli_bin/bin/codex "$agents/bin/codex"
ln -s ../binaries/claude_agent_sdk/_bundled/claude "$agents/bin/claude"
cat >"$agents/bin/aider" <<'END'
#!/bin/sh
LD_LIBRARY_PATH=/opt/agents/lib PYTHONPATH=/opt/agents/aider${PYTHONPATH:+:$PYTHONPATH} exec python3 -P -m aider "$@"
END
chmod +x "$agents/bin/aider" "$agents/bin/codex" "$agents/bin/claude"

docker export --output "$scratch/root.tar" "$container"
tar --append --file "$scratch/root.tar" --owner 0 --group 0 --directory "$scratch" opt/agents
docker import --change "LABEL $label=$recipe" --change 'CMD ["bash"]' --change 'ENV LANG=C.UTF-8' \
    --change 'ENV PATH=/opt/agents/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
    "$scratch/root.tar" reproforge-test/agents >/dev/null
