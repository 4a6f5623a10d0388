# shellcheck shell=sh
# Tells the tools that would ask git for the version, since the workspace has no .git.
reproforge_tag=${REPROFORGE_DESCRIBE:-0.0.0}
reproforge_tag=${reproforge_tag%-*-g*}
reproforge_tag=${reproforge_tag#"${reproforge_tag%%[0-9]*}"}
export SETUPTOOLS_SCM_PRETEND_VERSION="${SETUPTOOLS_SCM_PRETEND_VERSION:-${reproforge_tag:-0.0.0}}"
export PDM_BUILD_SCM_VERSION="$SETUPTOOLS_SCM_PRETEND_VERSION" POETRY_DYNAMIC_VERSIONING_BYPASS="$SETUPTOOLS_SCM_PRETEND_VERSION"
