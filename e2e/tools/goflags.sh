#!/usr/bin/env bash
# Prints the GOFLAGS for every build in the checkout, after those that the machine already has.
#
# Go shares compiled code only between builds with the same flags, so all builds take the release's -trimpath.
# Pulumi's Kubernetes SDK is huge, and only tests and examples use it. It compiles in half the time without
# inlining and debugging data.
set -euo pipefail

ours="-trimpath '-gcflags=github.com/pulumi/pulumi-kubernetes/sdk/...=-l -dwarf=false'"
theirs=$(go env GOFLAGS)
echo "${theirs% "$ours"} $ours"
