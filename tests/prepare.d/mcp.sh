#!/usr/bin/env bash
# Prints the folder of the official Python SDK for MCP, from PyPI, which is the client in the server's tests.
set -euo pipefail

folder=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)/target/test-tools/mcp
if [ ! -d "$folder/mcp" ]; then
    python3 -m pip install --quiet --target "$folder" 'mcp>=2.4,<3' >&2
fi
echo "$folder"
