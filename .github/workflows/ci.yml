name: ci

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"
      - uses: mamba-org/setup-micromamba@v3
      - name: Keep the test tools, which are slow to build
        uses: actions/cache@v6
        with:
          path: ~/.cache/eksauth-rig
          key: rig-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('e2e/tools/**') }}
      - name: Install Wine, for the Windows build's tests
        run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends wine wine64
      - run: .ci/run

  # These two jobs have not been run yet. So far the Windows build has run only under Wine, and the macOS build has
  # only been compiled.
  unit:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      CGO_ENABLED: "0"
    steps:
      - name: Keep the line ends of the test files as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - run: go test ./...
