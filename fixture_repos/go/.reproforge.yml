sandbox:
  image: golang:1.24
tests: [go test ./...]
reproduction: [go run ./repro]
expect:
  exit: 1
  stderr_contains: slice bounds out of range
