name: Cache the dependencies for ReproForge
on:
  push:
    branches: [main]
  schedule:
    - cron: "17 4 * * 1,4"
  workflow_dispatch:
permissions: {}
jobs:
  cache:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: reproforge-cache
    permissions:
      contents: read
    steps:
      - uses: OWNER/reproforge@v0.1.0
        with:
          mode: cache
          setup-network: allowlist
