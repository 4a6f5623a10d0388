# Runs on a maintainer's /repro, and again when the reporter edits or replies while the label is on.
name: Reproduce on request
on:
  issue_comment:
    types: [created]
  issues:
    types: [edited]
permissions: {}
jobs:
  reproduce:
    # This only spares a runner. The Action itself checks the sender's permission.
    if: >-
      !github.event.issue.pull_request && (
        contains(github.event.comment.body, '/repro') ||
        (github.event.sender.login == github.event.issue.user.login && contains(github.event.issue.labels.*.name, 'repro'))
      )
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
          rerun-on-reply: true
