name: Reproduce, with an agent for reports that have no code
on:
  issues:
    types: [labeled]
permissions: {}
jobs:
  reproduce:
    if: github.event.label.name == 'repro'
    runs-on: ubuntu-latest
    timeout-minutes: 45
    # The environment holds the key, so that no other job can read it.
    environment: agent
    concurrency: reproforge-${{ github.event.issue.number }}
    permissions:
      contents: read
      issues: write
    steps:
      - name: Build the harness image
        run: |
          docker build --tag harness - <<'END'
          FROM python:3.12-slim
          RUN pip install --no-deps --target /opt/codex openai-codex-cli-bin==0.169.0 \
              && ln -s /opt/codex/codex_cli_bin/bin/codex /usr/local/bin/codex
          END
      - uses: OWNER/reproforge@v0.1.0
        with:
          post-comment: true
          setup-network: allowlist
          harness: codex
          harness-image: harness
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          REPROFORGE_SECRET_GRANTS: OPENAI_API_KEY
