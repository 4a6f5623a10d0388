name: Control group
on:
  push:
    branches: ["**"]
  workflow_dispatch:
permissions: {}
jobs:
  control-group:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    concurrency:
      group: control-group-${{ github.ref }}
      cancel-in-progress: true
    permissions:
      contents: read
    steps:
      - uses: OWNER/reproforge@v0.1.0
        with:
          mode: control-group
          setup-network: allowlist
