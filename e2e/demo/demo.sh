#!/usr/bin/env bash
# Deploys a Kubeconfig to a throwaway local backend, then previews a role change, a new CA and a move to another
# cluster. It needs no AWS account and no cluster: with name, endpoint and CA given, eksauth makes no call.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$here/../..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# An installed Pulumi brings its own YAML host. Otherwise both are built, once, which takes some minutes.
if ! pulumi=$(type -P pulumi); then
	pulumi=$("$root/e2e/tools/install.sh" pulumi)
	host=$("$root/e2e/tools/install.sh" pulumi-language-yaml)
	mkdir -p "$work/pulumi/plugins/language-yaml-v1.0.0"
	ln -s "$host" "$work/pulumi/plugins/language-yaml-v1.0.0/"
fi
shorten_base64() { sed -E 's#(LS0tLS1CRUdJTi)[A-Za-z0-9+/]{40,}([A-Za-z0-9+/=]{8})#\1...\2#g'; }
run() {
	env -i PATH="$PATH" HOME="$work" TERM="${TERM:-dumb}" PULUMI_HOME="$work/pulumi" PULUMI_BACKEND_URL="file://$work" \
		PULUMI_CONFIG_PASSPHRASE=demo PULUMI_SKIP_UPDATE_CHECK=true PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true \
		"$pulumi" --non-interactive --cwd "$work/project" "$@" 2>&1 | shorten_base64
}
configure() {
	local pair arguments=()
	for pair in "$@"; do arguments+=(--plaintext "$pair"); done
	run config set-all "${arguments[@]}"
}
trusting() { echo "certificateAuthorityData=$(cd "$here" && cat "$@" | base64 | tr -d '\n')"; }
step() { printf '\n=== %s\n\n' "$1"; }

mkdir "$work/project"
cp "$here/Pulumi.yaml" "$work/project"
plugin=$root/bin/pulumi-resource-eksauth
version=$("$plugin" version)
mkdir -p "$work/pulumi/plugins/resource-eksauth-v${version##* }"
cp "$plugin" "$work/pulumi/plugins/resource-eksauth-v${version##* }/"
run stack init demo >/dev/null

step "1. Deploy a kubeconfig for the cluster orchid"
configure endpoint=https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com "$(trusting first-ca.crt)" roleArn=arn:aws:iam::111122223333:role/deployer
run up --yes --skip-preview --suppress-outputs
run stack output kubeconfig

step "2. Change the role: an update"
configure roleArn=arn:aws:iam::111122223333:role/admin
run preview --diff --suppress-outputs

step "3. EKS adds a CA: refused, because it could delete your workloads"
configure roleArn=arn:aws:iam::111122223333:role/deployer "$(trusting first-ca.crt second-ca.crt)"
if run preview --diff --suppress-outputs; then
	echo "the preview should have failed" >&2
	exit 1
fi

step "4. Move to another cluster: a replacement"
configure endpoint=https://9Z8Y7X.gr7.eu-west-1.eks.amazonaws.com "$(trusting second-ca.crt)"
run preview --diff --suppress-outputs
