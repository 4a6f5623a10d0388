name: Fix check
on:
  pull_request:
    types: [opened, edited, synchronize, reopened]
permissions: {}
jobs:
  fix-check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    concurrency:
      group: reproforge-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    permissions:
      contents: read
      issues: read
      pull-requests: write
    steps:
      - uses: OWNER/reproforge@v0.1.0
        with:
          post-comment: true
          setup-network: allowlist
          fail-on: not-fixed, fails-differently, breaks-tests, setup-failure, infrastructure-failure
