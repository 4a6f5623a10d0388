sandbox:
  image: python:3.11-slim
tests: [python -m unittest discover -s tests]
reproduction: [python repro.py]
expect:
  exit: 1
  stderr_contains: "IndexError: list index out of range"
