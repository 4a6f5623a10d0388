name: Sweep the backlog
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
permissions: {}
concurrency: reproforge-sweep
jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 360
    permissions:
      contents: read
      issues: read # write, with post-comment or status-labels
    strategy:
      fail-fast: false
      matrix:
        shard: [1/2, 2/2]
    steps:
      - uses: OWNER/reproforge@v0.1.0
        with:
          mode: sweep
          label: bug
          shard: ${{ matrix.shard }}
          # Every shard tests the same commit, even if someone pushes meanwhile.
          revision: ${{ github.sha }}
          setup-network: allowlist
          fail-on: infrastructure-failure

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: OWNER/reproforge@v0.1.0
        with:
          mode: sweep
          merge: true
          fail-on: infrastructure-failure
