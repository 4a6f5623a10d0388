#!/usr/bin/env bash
# Installs act ahead of the Action's tests. They build the image themselves, around the binary under test.
set -euo pipefail

"$(dirname "${BASH_SOURCE[0]}")/tool" act >/dev/null
