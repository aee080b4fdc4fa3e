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
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"
      - uses: mamba-org/setup-micromamba@v2
      - name: Keep the test tools, which are slow to build
        uses: actions/cache@v4
        with:
          path: ~/.cache/eksauth-rig
          key: rig-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('e2e/tools/**') }}
      - run: .ci/run
