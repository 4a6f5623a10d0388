sandbox:
  image: node:22-slim
  setup_network: allowlist # to install React and esbuild
tests: [npm test]
reproduction: [node repro.js]
expect:
  exit: 0
  stdout_contains: Cart0</a>
