name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  test:
    name: Lint and test everything
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 17
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      # With it, make fetches the newer Node.js and JDK that a few tests need.
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install -y valgrind pkg-config
      - run: .ci/run

  package:
    name: Package for ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04, image: manylinux_2_28_x86_64 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, image: manylinux_2_28_aarch64 }
          - { platform: linux-x64-musl, runner: ubuntu-24.04, image: musllinux_1_2_x86_64 }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm, image: musllinux_1_2_aarch64 }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: win32-x64, runner: windows-2025 }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Build and try the packages in a container
        if: matrix.image
        env:
          IMAGE: quay.io/pypa/${{ matrix.image }}
        run: docker run --rm --volume "$PWD:/src" --workdir /src "$IMAGE" bash .github/in-container.sh

      - uses: actions/setup-python@v6
        if: ${{ !matrix.image }}
        with:
          python-version: "3.10"
      - uses: actions/setup-node@v5
        if: ${{ !matrix.image }}
        with:
          node-version: 20
      - name: Build and try the packages
        if: ${{ !matrix.image }}
        run: bash .github/package.sh

      - name: Test the core
        if: runner.os == 'macOS'
        run: cargo test --locked -p mcpdual-core
      - name: Test pipes, jobs and batch files through the C library
        if: runner.os == 'Windows'
        run: |
          cargo build --locked -p mcpdual-ffi
          cd target/debug
          gcc -Wall -Wextra -Werror -I../../include ../../ffi/tests/windows.c mcpdual.dll -o windows-test.exe
          ./windows-test.exe

      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.platform }}
          path: dist/*.whl
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.platform }}
          path: bindings/node/addons/${{ matrix.platform }}.node
          if-no-files-found: error
      - uses: actions/upload-artifact@v4
        if: matrix.platform == 'linux-x64'
        with:
          name: npm-tarball-linux-x64
          path: dist/*.tgz
          if-no-files-found: error

  tarball:
    name: One npm tarball with every addon
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: npm-tarball-linux-x64
      - run: tar -xzf mcpdual-*.tgz
      - uses: actions/download-artifact@v5
        with:
          pattern: addon-*
          merge-multiple: true
          path: package/bindings/node/addons
      - run: mkdir dist && npm pack ./package --pack-destination dist
      - uses: actions/upload-artifact@v4
        with:
          name: npm-tarball
          path: dist/*.tgz
          if-no-files-found: error
