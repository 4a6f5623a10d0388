# Releases the version in Cargo.toml. Its tag is one commit ahead of the branch: there, action.yml names the image.
name: Release
on: workflow_dispatch
permissions: {}
concurrency: release
jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-latest, arch: amd64 }
          - { runner: ubuntu-24.04-arm, arch: arm64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Build the binary
        # The binary needs the glibc that it was linked against: here 2.31, whatever the runner has.
        run: |
          docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD:/source" --workdir /source --env CARGO_HOME=/tmp/cargo \
            rust:1.95-bullseye cargo build --release --locked --features vendored-openssl
          tar -czf "reproforge-linux-$ARCH.tar.gz" LICENSE -C target/release reproforge
      - name: Build and push the image
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_SHA-$ARCH"
          .github/image/prebuilt.sh target/release/reproforge --tag "$image" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          docker run --rm "$image" --version
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker push "$image"
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: ${{ matrix.arch }}
          path: reproforge-linux-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          path: dist
          merge-multiple: true
      - name: Join the images, pin the Action to them, and release
        run: |
          tag="v$(sed -n '0,/^version = /s/^version = "\(.*\)"/\1/p' Cargo.toml)"
          if gh release view "$tag" >/dev/null 2>&1; then
            echo "::error::$tag is released already. Raise the version in Cargo.toml."
            exit 1
          fi

          image="ghcr.io/${GITHUB_REPOSITORY,,}"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$image:$tag" "$image:$GITHUB_SHA-amd64" "$image:$GITHUB_SHA-arm64"
          digest=$(docker buildx imagetools inspect "$image:$tag" --format '{{json .Manifest}}' | jq -er .digest)

          sed -i "s|^  image: Dockerfile$|  image: docker://$image@$digest|" action.yml
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          git commit --message "Release $tag" action.yml
          gh auth setup-git
          git push origin "HEAD:refs/tags/$tag"

          (cd dist && sha256sum -- *.tar.gz >SHA256SUMS)
          gh release create "$tag" --verify-tag --generate-notes dist/*
