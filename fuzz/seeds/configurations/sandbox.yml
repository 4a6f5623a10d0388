sandbox:
  image: python:3.12-slim
  network: none
  limits: {timeout_seconds: 60, memory_mb: 512, cpus: 1.5}
setup: [pip install -e .]
expect: {exit: 1, stderr_contains: KeyError}
environment: {TZ: UTC}
