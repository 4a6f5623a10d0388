sandbox:
  image: maven:3.9-eclipse-temurin-17
  setup_network: allowlist
reproduction: [java Repro.java]
expect:
  exit: 1
  stderr_contains: NumberFormatException
