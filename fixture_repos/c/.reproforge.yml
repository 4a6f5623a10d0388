sandbox:
  image: gcc:13
  setup_network: allowlist
reproduction: ["cc -fsanitize=address -Iinclude -o /tmp/repro repro.c src/quote.c && /tmp/repro"]
expect:
  stderr_contains: heap-buffer-overflow
