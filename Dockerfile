# The Action's image: the binary, the libraries that it loads and the root certificates.
ARG BUILD_IMAGE=rust:1.95-bookworm
ARG RUNTIME_IMAGE=scratch

FROM ${RUNTIME_IMAGE} AS runtime
# HOME is a folder of the runner's, which could not delete what root leaves there.
ENV REPROFORGE_HOME=/var/lib/reproforge \
    SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
# No shell comes between: it would drop the inputs that have a hyphen in their name.
ENTRYPOINT ["/usr/local/bin/reproforge"]

# For a binary that is built already: .github/image/prebuilt.sh. The pattern lets other builds pass without the archive.
FROM runtime AS prebuilt
ADD LICENSE rootfs*.tar /

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY . .
# Vendored crates must lie outside the workspace, or octocrab's build script takes itself for a member.
RUN if [ -d vendor ]; then mv vendor .cargo /; fi \
    && cargo build --release --locked \
    && .github/image/rootfs.sh target/release/reproforge /rootfs \
    && rm -rf target

FROM runtime
COPY LICENSE /
COPY --from=build /rootfs /
