//go:build realeks

// Package realeks_test reaches a real EKS cluster with the caller's own AWS credentials. It is the one
// test that leaves loopback, so it is built only with its tag, and CI never runs it:
//
//	make test-real-eks CLUSTER=orchid REGION=eu-west-1
//
// It changes nothing in the account or the cluster.
package realeks_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

func TestEachAuthenticatorSignsInToARealCluster(t *testing.T) {
	cluster, region := os.Getenv("EKSAUTH_CLUSTER"), os.Getenv("EKSAUTH_REGION")
	require.True(t, cluster != "" && region != "", "run: make test-real-eks CLUSTER=name REGION=region")

	world := rig.NewWorld(t, rig.StartAWS(t), "eksauth", "aws", "aws-iam-authenticator", "kubectl")
	// Swap the stand-in for the caller's own AWS settings. Pulumi's home and backend stay throwaway ones.
	for _, pair := range world.Environ() {
		if name, _, _ := strings.Cut(pair, "="); isAWSSetting(name) {
			world.Unsetenv(name)
		}
	}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); isAWSSetting(name) {
			world.Setenv(pair)
		}
	}
	world.Setenv("PATH=" + world.Bin + ":" + os.Getenv("PATH")) // for a credential_process

	program := "name: real\nruntime: yaml\nresources:\n"
	outputs := "outputs:\n"
	authenticators := []string{"awsCli", "iamAuthenticator", "eksauth", "pulumi"}
	for _, name := range authenticators {
		program += fmt.Sprintf("  by-%s:\n    type: eksauth:Kubeconfig\n    options: {customTimeouts: {create: 1m}}\n"+
			"    properties: {clusterName: %q, region: %q, authenticator: %s, waitUntilReady: true}\n", name, cluster, region, name)
		outputs += fmt.Sprintf("  %s: ${by-%s.kubeconfig}\n", name, name)
	}
	stack := world.YAMLStack(program + outputs)
	stack.Up()
	assert.Empty(t, stack.Preview().Changes())
	for name, kubeconfig := range stack.Outputs() {
		path := world.WriteFile(name, kubeconfig.(string))
		t.Log(name, world.Run("kubectl", "--kubeconfig", path, "auth", "whoami"))
		assert.Contains(t, world.Run("eksauth", "doctor", "--kubeconfig", path), "authentication")
	}
}

func isAWSSetting(name string) bool {
	return name == "HOME" || strings.HasPrefix(name, "AWS_") || strings.HasSuffix(strings.ToUpper(name), "_PROXY")
}
