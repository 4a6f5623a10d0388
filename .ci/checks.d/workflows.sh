#!/usr/bin/env bash
# Lints and audits every workflow, the examples too.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

workflows=(.github/workflows/*.yml examples/workflows/*.yml)
actionlint=$(tests/prepare.d/tool actionlint)
zizmor=$(tests/prepare.d/tool zizmor)

"$actionlint" "${workflows[@]}"
"$zizmor" --offline --quiet --strict-collection --config .github/zizmor.yml "${workflows[@]}" action.yml
