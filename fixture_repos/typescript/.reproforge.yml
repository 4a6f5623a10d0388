sandbox:
  image: node:22-slim
  setup_network: allowlist # to install TypeScript
tests: [npm test]
reproduction: [node repro.js]
expect:
  exit: 1
  stderr_contains: 199 !== 200
