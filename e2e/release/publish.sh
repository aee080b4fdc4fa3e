#!/usr/bin/env bash
# Publishes the files that `make dist` wrote, as the release TAG. Run it from the root of a checkout of that tag.
#
# Each step leaves alone what is already published, so after a failure the whole script can run again.
set -euo pipefail

tag=${1:?usage: publish.sh TAG}
version=${tag#v}
prerelease=false npm_tag=latest
if [[ $version == *-* ]]; then
	prerelease=true npm_tag=next
fi

# The release stays a draft, which nobody can download from, until it has every file.
publish_archives() {
	local draft
	if ! draft=$(gh release view "$tag" --json isDraft --jq .isDraft); then
		gh release create "$tag" --draft --verify-tag --generate-notes --prerelease="$prerelease"
	elif [ "$draft" = false ]; then
		echo "the release $tag is already published"
		return
	fi
	gh release upload "$tag" dist/* --clobber
	gh release edit "$tag" --draft=false
}

# Go fetches the SDK from git, so its version and download URL need a commit. Only the tag holds it.
publish_go_sdk() {
	local ref=refs/tags/sdk/go/$tag published
	published=$(git ls-remote origin "$ref")
	if [ -n "$published" ]; then
		echo "the Go SDK $tag is already published"
		return
	fi
	make sdk-for-release VERSION="$version" PLUGIN_DOWNLOAD_URL="${PLUGIN_DOWNLOAD_URL:-}"
	git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com \
		commit --allow-empty --message "Generate the Go SDK for $tag" -- sdk/go
	git push origin "HEAD:$ref"
}

publish_npm_package() {
	if [ "$(npm view "@pulumieksauth/eksauth@$version" version 2>/dev/null)" = "$version" ]; then
		echo "the npm package $version is already published"
		return
	fi
	npm publish ./dist/*.tgz --access public --tag "$npm_tag"
}

# The plugin goes first: both SDKs ask for it by version.
publish_archives
publish_go_sdk
publish_npm_package
