# shellcheck shell=bash
# A stand-in for the Dockerfile's build image: the Rust test image's toolchain, with OpenSSL's headers.
bash -eu "$RECIPE/../../tests/images/rust/debian.sh" "$1"
