# yaml-language-server: $schema=schemas/config.schema.json
sandbox:
  image: rust:1.95
  limits: {timeout_seconds: 1200, memory_mb: 6144, pids: 1024}

# The tests that need no Docker. Their dependencies need `--setup-network allowlist`.
tests:
  - {argv: [cargo, test, --locked, --lib], timeout_seconds: 1200}
