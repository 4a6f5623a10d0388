sandbox:
  image: python:3.11-slim
tests: [python -m unittest discover -s tests]
reproduction: [python repro.py]
expect:
  exit: 0
  stdout_contains: HTTP/1.1 404 Not Found
