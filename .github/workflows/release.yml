# For a tag such as v0.3.0: builds the archives and the wheels, makes a release of them, and publishes the playground.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    strategy:
      matrix:
        platform: [x86_64-linux, aarch64-linux, x86_64-windows, aarch64-macos]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag names this version
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: scripts/release dist ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.platform }}
          path: dist

  check:
    runs-on: ubuntu-24.04
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: git config --global --add safe.directory "$PWD"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      - run: .ci/run --release

  # Each build runs on its own kind of machine, and must give the stored results.
  try:
    needs: [build, check]
    strategy:
      matrix:
        include:
          - { platform: x86_64-linux, machine: ubuntu-24.04 }
          - { platform: aarch64-linux, machine: ubuntu-24.04-arm }
          - { platform: x86_64-windows, machine: windows-2022 }
          - { platform: aarch64-macos, machine: macos-14 }
    runs-on: ${{ matrix.machine }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v4
        with:
          name: dist-${{ matrix.platform }}
          path: dist
      - run: python -m pip install dist/*.whl
      - run: inlab sweep experiments/thresholds.toml --reproduce

  release:
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --notes "CHANGELOG.md lists what has changed."
        env:
          GH_TOKEN: ${{ github.token }}

  playground:
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-wasip1
      - run: sudo apt-get update && sudo apt-get install -y clang-19 llvm-19 wasi-libc
      - run: scripts/build-playground site
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v4
