# Publishes a release when a tag such as v1.2.3 is pushed. See docs/contributing/releasing.md.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

concurrency: release-${{ github.ref_name }}

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write
      id-token: write # npm trusts this workflow, so no token is stored.
    env:
      TAG: ${{ github.ref_name }}
      PLUGIN_DOWNLOAD_URL: github://api.github.com/${{ github.repository }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
          cache: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24 # Its npm can publish without a token.
          package-manager-cache: false

      # A plugin that Pulumi builds from the git URL has no version but the one in the source.
      - name: Check that the source has the tag's version
        run: test "v$(jq --raw-output .version schema.json)" = "${TAG%%-*}"

      - run: make dist VERSION="${TAG#v}" PLUGIN_DOWNLOAD_URL="$PLUGIN_DOWNLOAD_URL"

      - run: e2e/release/publish.sh "$TAG"
        env:
          GH_TOKEN: ${{ github.token }}
