sandbox:
  image: rust:1.95-slim
tests: [cargo test --offline]
reproduction: [cargo run --offline --quiet --example repro]
expect:
  exit: 101
  stderr_contains: is not a char boundary
