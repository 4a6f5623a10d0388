name: Reproduce
on:
  issues:
    types: [labeled]
permissions: {}
jobs:
  reproduce:
    if: github.event.label.name == 'repro'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: reproforge-${{ github.event.issue.number }}
    permissions:
      contents: read
      issues: write
    steps:
      - uses: OWNER/reproforge@v0.1.0
        with:
          post-comment: true
          setup-network: allowlist
