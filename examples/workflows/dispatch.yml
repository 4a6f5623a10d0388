name: Reproduce by hand
on:
  workflow_dispatch:
    inputs:
      issue:
        description: The issue's URL or number
        required: true
      revision:
        description: A branch, tag or commit, in place of the default branch
permissions: {}
jobs:
  reproduce:
    if: inputs.issue != ''
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: reproforge-${{ inputs.issue }}
    permissions:
      contents: read
      issues: write
    steps:
      - uses: OWNER/reproforge@v0.1.0
        with:
          post-comment: true
          setup-network: allowlist
          issue-url: ${{ inputs.issue }}
          revision: ${{ inputs.revision }}
