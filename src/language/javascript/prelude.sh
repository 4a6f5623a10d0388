# shellcheck shell=sh
export PATH="/workspace/node_modules/.bin:$PATH" NODE_PATH="/workspace/node_modules${NODE_PATH:+:$NODE_PATH}"
export npm_config_update_notifier=false npm_config_fund=false npm_config_audit=false HUSKY=0
export COREPACK_HOME="${COREPACK_HOME:-/usr/local/share/corepack}" COREPACK_ENABLE_DOWNLOAD_PROMPT=0
# pnpm 11 would install again before each script, and fail on a dependency whose script it skips.
export pnpm_config_verify_deps_before_run=false pnpm_config_strict_dep_builds=false
# Scripts in the scratch folders find the checkout before a release in /node_modules.
[ -L /tmp/node_modules ] || ln -sT /workspace/node_modules /tmp/node_modules 2>/dev/null || :
if [ -f /workspace/.yarnrc.yml ] || [ -f /workspace/node_modules/.yarn-state.yml ]; then
    export YARN_NODE_LINKER=node-modules YARN_INSTALL_STATE_PATH=/workspace/node_modules/.yarn-install-state.gz
fi
