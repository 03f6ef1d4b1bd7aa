# Builds and tests on each real system, and tests the cross-built jar there too.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  # Naming the folder makes a suite fail where it would otherwise skip.
  TENSORSCOPE_TEST_DATA: build/data

defaults:
  run:
    shell: bash

jobs:
  dist:
    name: Cross-build the jar
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with: { distribution: temurin, java-version: 17 }
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends gcc-mingw-w64-x86-64-win32
      - run: ./dev dist
      - run: ./dev data
      - uses: actions/upload-artifact@v4
        with: { name: data, path: build/data }
      - uses: actions/upload-artifact@v4
        with: { name: jar, path: build/dist }
      - uses: actions/upload-artifact@v4
        with: { name: natives, path: build/natives }

  test:
    name: Test on ${{ matrix.system }}
    needs: dist
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15, macos-15-intel]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - name: Install a new JDK for the tests of native access
        id: new-jdk
        uses: actions/setup-java@v5
        with: { distribution: temurin, java-version: 25 }
      - uses: actions/setup-java@v5
        with: { distribution: temurin, java-version: 17 }
      - uses: actions/download-artifact@v4
        with: { name: natives, path: build/natives }
      - uses: actions/download-artifact@v4
        with: { name: data, path: build/data }
      - name: Run the JVM tests on the libraries that ship
        run: ./gradlew --continue :core:test :kotlin:test :tests:test -Pnative.prebuilt=build/natives
        env:
          TENSORSCOPE_TEST_JDK: ${{ steps.new-jdk.outputs.path }}
      - name: Run the Rust tests
        if: ${{ !cancelled() }}
        run: cargo test --workspace --locked --no-fail-fast
      - name: Build from source here, and run the core's tests on that
        if: ${{ !cancelled() }}
        run: ./gradlew :core:test

  alpine:
    name: Test on Alpine, on ${{ matrix.system }}
    needs: dist
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v4
        with: { name: natives, path: build/natives }
      - uses: actions/download-artifact@v4
        with: { name: data, path: build/data }
      # Actions cannot run inside an Alpine container on arm64, so the container is one step.
      - name: Run the JVM tests on the library that ships, and the Rust tests
        run: >
          docker run --rm --volume "$PWD:/project" --workdir /project --env TENSORSCOPE_TEST_DATA rust:alpine sh -ec '
          apk add --no-cache bash git musl-dev openjdk17-jdk;
          git config --global --add safe.directory /project;
          ./gradlew --continue :core:test :kotlin:test -Pnative.prebuilt=build/natives;
          cargo test --workspace --locked --no-fail-fast'
