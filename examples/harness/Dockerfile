# A harness image with Codex, for a Python project: docker build --tag my-harness examples/harness
# Start from the project's own image and add what its code needs, so that the agent can run that code.
ARG BASE=python:3.12-slim
FROM $BASE
RUN pip install --no-cache-dir --no-deps --target /opt/codex openai-codex-cli-bin==0.169.0 \
    && ln -s /opt/codex/codex_cli_bin/bin/codex /usr/local/bin/codex
