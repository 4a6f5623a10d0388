# ReproForge on its own issues, built from the default branch.
name: Reproduce
on:
  issues:
    types: [labeled]
  issue_comment:
    types: [created]
permissions: {}
jobs:
  reproduce:
    if: >-
      github.event.label.name == 'repro' ||
      (!github.event.issue.pull_request && contains(github.event.comment.body, '/repro'))
    runs-on: ubuntu-latest
    timeout-minutes: 60
    concurrency: reproforge-${{ github.event.issue.number }}
    permissions:
      contents: read
      issues: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./
        with:
          post-comment: true
          status-labels: true
          setup-network: allowlist
