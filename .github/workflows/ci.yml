name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  RUST_VERSION: "1.95"

jobs:
  # The first two jobs run in Debian, whose packages the tests know and whose C library is old enough
  # for most hosts. They make network namespaces, which takes a privileged container.
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: rust:1.95-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory "$PWD"
      - run: rustup component add clippy rustfmt
      - name: Tests, lints, docs, licences and the fuzzer's build
        run: .ci/run

  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: rust:1.95-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
        with:
          # `cargo install --git` cannot fetch from a shallow clone.
          fetch-depth: 0
      - run: git config --global --add safe.directory "$PWD"
      - run: scripts/package x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu x86_64-pc-windows-gnu
      - run: deploy/check/packages deb tarball git windows arm
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: target/packages
          if-no-files-found: error

  # This one needs the runner's own systemd, and storage that is not already an overlay.
  unit-and-image:
    needs: packages
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: target/packages
      - run: rustup default "$RUST_VERSION"
      - run: sudo --preserve-env env "PATH=$PATH" deploy/check/unit target/packages/q3ded_*_amd64.deb
      - run: sudo --preserve-env env "PATH=$PATH" deploy/check/image
