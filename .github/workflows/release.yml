# Publishes a release when a tag such as v1.2.3 is pushed. It needs the secret NPM_TOKEN.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write
    env:
      TAG: ${{ github.ref_name }}
      PLUGIN_DOWNLOAD_URL: github://api.github.com/${{ github.repository }}
      PRERELEASE: ${{ contains(github.ref_name, '-') }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - run: make dist VERSION="${TAG#v}" PLUGIN_DOWNLOAD_URL="$PLUGIN_DOWNLOAD_URL"

      # The plugin goes first: both SDKs ask for it by version.
      - name: Publish the archives
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$TAG" dist/* --verify-tag --generate-notes --prerelease="$PRERELEASE"

      # Go fetches the SDK from git, so its version and download URL need a commit. Only the tag holds it.
      - name: Publish the Go SDK
        run: |
          make sdk-for-release VERSION="${TAG#v}" PLUGIN_DOWNLOAD_URL="$PLUGIN_DOWNLOAD_URL"
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com \
            commit --allow-empty --message "Generate the Go SDK for $TAG" -- sdk/go
          git tag "sdk/go/$TAG"
          git push origin "sdk/go/$TAG"

      - name: Publish the npm package
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          npm publish ./dist/*.tgz --access public --tag "$([ "$PRERELEASE" = true ] && echo next || echo latest)"
