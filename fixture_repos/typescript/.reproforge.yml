sandbox:
  image: node:22-slim
  setup_network: bridge # to install TypeScript
tests: [npm test]
reproduction: [node repro.js]
expect:
  exit: 1
  stderr_contains: 199 !== 200
