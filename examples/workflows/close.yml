name: Close what is fixed
on:
  schedule:
    - cron: "43 4 * * *"
  workflow_dispatch:
permissions: {}
concurrency: reproforge-close
jobs:
  close:
    runs-on: ubuntu-latest
    timeout-minutes: 360
    permissions:
      contents: read
      issues: write
      pull-requests: read # to name a pull request that was merged by rebasing
    steps:
      - uses: OWNER/reproforge@v0.1.0
        with:
          mode: sweep
          label: repro
          # The comment is also where a bug is remembered.
          post-comment: true
          close-fixed: true
          setup-network: allowlist
          fail-on: infrastructure-failure
