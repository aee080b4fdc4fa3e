#!/usr/bin/env bash
# Prints the path of each tool named, installing it first if it is missing. With no name, all of them.
#
# Tools are kept under EKSAUTH_RIG (default: eksauth-rig in the user's cache folder), by version, so
# every checkout shares them. To use one that is already installed, set a variable to its path:
# EKSAUTH_PULUMI, EKSAUTH_KUBE_APISERVER, EKSAUTH_KUBECTL_OLD and so on.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
rig=${EKSAUTH_RIG:-${XDG_CACHE_HOME:-$HOME/.cache}/eksauth-rig}

all=(kubectl kubectl-old helm helm-3 kube-apiserver kube-controller-manager etcd aws node npm golangci-lint actionlint ruff pwsh python terraform k9s
	pulumi pulumi-language-yaml aws-iam-authenticator pulumi-resource-kubernetes)
current=(kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4 kubernetes-helm=4.2 awscli=2.36 nodejs=22
	golangci-lint=2.12 actionlint=1.7)
old=(kubernetes-client=1.21.2 kubernetes-helm=3.9.0)
# The provider is pinned to a commit. It reports the version of the SDKs that the examples use.
kubernetes_provider_version=4.24.1

# conda PROGRAM PACKAGE... prints the path of PROGRAM in an environment of those packages.
conda() {
	local program=$1 prefix client
	shift
	prefix=$rig/conda-$(echo "$*" | cksum | cut -d' ' -f1)
	if [ ! -e "$prefix/.complete" ]; then
		client=$(type -P micromamba mamba conda | head -n 1) || true
		if [ -z "$client" ]; then
			echo "$program comes from conda-forge: install micromamba or conda, then run this again" >&2
			exit 1
		fi
		echo "installing $*" >&2
		rm -rf "$prefix"
		"$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
		touch "$prefix/.complete"
	fi
	echo "$prefix/bin/$program"
}

# pinned FOLDER MODULE prints the version of MODULE in FOLDER's go.mod.
pinned() {
	awk -v module="$2" '$1 == module { print $2 } $1 == "require" && $2 == module { print $3 }' "$here/$1/go.mod"
}

# built PROGRAM FOLDER MODULE PACKAGE [LDFLAGS] prints the path of PROGRAM, built from PACKAGE in FOLDER's module.
built() {
	local program=$1 folder=$2 module=$3 package=$4 ldflags=${5:-} target
	target=$rig/$program-$(pinned "$folder" "$module")
	if [ ! -x "$target/$program" ]; then
		echo "building $program, which can take several minutes" >&2
		mkdir -p "$target"
		CGO_ENABLED=0 GOFLAGS=$("$here/goflags.sh") go -C "$here/$folder" build -ldflags "$ldflags" -o "$target/partial.$$" "$package" >&2
		if [ "$program" = pulumi-resource-kubernetes ]; then
			install -m 644 "$(go -C "$here/$folder" list -m -f '{{.Dir}}' "$module")/cmd/$program/schema.json" "$target"
		fi
		mv "$target/partial.$$" "$target/$program"
	fi
	echo "$target/$program"
}

locate() {
	local variable module
	variable=EKSAUTH_$(echo "$1" | tr 'a-z-' 'A-Z_')
	if [ -n "${!variable:-}" ]; then
		[ -x "${!variable}" ] || { echo "$variable is not the path of a program" >&2 && exit 1; }
		echo "${!variable}"
		return
	fi
	case $1 in
	kubectl | helm | kube-apiserver | kube-controller-manager | etcd | aws | node | npm | golangci-lint | actionlint) conda "$1" "${current[@]}" ;;
	jq) conda jq jq=1.8 ;;
	ruff) conda ruff ruff=0.16 ;;
	pwsh) conda ../powershell/pwsh powershell=7 ;; # The one in bin is a script that needs a PATH.
	python) conda python python=3.13 python-kubernetes=35 ;;
	terraform | k9s) conda "$1" terraform=1.15 terraform-provider-kubernetes=3.1 k9s=0.50 ;;
	kubectl-old | helm-3) conda "${1%-*}" "${old[@]}" ;;
	pulumi)
		module=github.com/pulumi/pulumi/pkg/v3
		built "$1" pulumi $module $module/cmd/pulumi \
			"-s -w -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=$(pinned pulumi $module)"
		;;
	pulumi-language-yaml) built "$1" yaml github.com/pulumi/pulumi-yaml "github.com/pulumi/pulumi-yaml/cmd/$1" "-s -w" ;;
	aws-iam-authenticator) built "$1" authenticator "sigs.k8s.io/$1" "sigs.k8s.io/$1/cmd/$1" "-s -w" ;;
	pulumi-resource-kubernetes)
		module=github.com/pulumi/pulumi-kubernetes/provider/v4
		built "$1" kubernetes $module . "-s -w -X $module/pkg/version.Version=v$kubernetes_provider_version"
		;;
	*) echo "no tool is called $1; the tools are: ${all[*]}" >&2 && exit 2 ;;
	esac
}

[ $# -gt 0 ] || set -- "${all[@]}"
for tool in "$@"; do
	locate "$tool"
done
