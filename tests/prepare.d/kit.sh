#!/usr/bin/env bash
# Installs shellcheck, which every kit's script must pass.
set -euo pipefail

"$(dirname "${BASH_SOURCE[0]}")/tool" shellcheck >/dev/null
