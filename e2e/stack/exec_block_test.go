package stack_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// None of these has clusterIdentifier, so nothing but our own output keeps the workloads.
func TestEachExecBlockInputIsOnlyAnUpdate(t *testing.T) {
	t.Parallel()
	world := rig.NewWorld(t, aws, "eksauth", "aws", "aws-iam-authenticator")
	world.WriteFile(".aws/credentials", "[staging]\n"+aws.AddUser(awstest.User{Name: "exec-staging"}).INI())
	base := given(orchid).with(inputs{"roleArn": newRole("exec")})
	changes := map[string]inputs{
		"aws-cli":           {"authenticator": "awsCli"},
		"iam-authenticator": {"authenticator": "iamAuthenticator", "externalId": "-abc", "sessionName": "iam"},
		"pulumi":            {"authenticator": "pulumi"},
		"region":            {"region": "us-east-2"},
		"outpost":           {"outpostClusterId": "orchid"},
		"profile":           {"profile": "staging"},
		"role":              {"roleArn": newRole("exec-other")},
		"external-id":       {"externalId": "-7f3a"},
		"session-name":      {"sessionName": "ci"},
		"session-tags":      {"sessionTags": map[string]string{"team": "a b=c"}},
		"source-identity":   {"sourceIdentity": "pipeline"},
		"duration":          {"durationSeconds": 1800},
		"command":           {"command": rig.Tool(t, "pulumi-resource-eksauth")},
		"wrapper":           {"wrapper": []string{"/usr/bin/env", "A=b"}},
		"env":               {"env": map[string]string{"A": "b"}},
		"api-version":       {"execApiVersion": "v1"},
		"interactive-mode":  {"interactiveMode": "Never"},
		"entry-names":       {"contextName": "c", "clusterEntryName": "k", "userName": "u"},
	}
	stack := newFleet(world)
	for name := range changes {
		stack.units["exec-"+name] = unit{inputs: base}
	}
	uids := stack.deploy(t)

	for name, change := range changes {
		stack.units["exec-"+name] = unit{inputs: base.with(change), revision: "2"}
	}
	preview, up := stack.Preview(), stack.Up()
	for name, uid := range uids {
		want := []string{"update ConfigMap " + name, "update Kubeconfig " + name, "update kubernetes " + name}
		assert.Equal(t, want, preview.ChangesOf(name))
		assert.Equal(t, want, up.ChangesOf(name))
		assert.Empty(t, preview.Warnings(name))
		assert.Equal(t, uid, orchid.UID(t, name), name)
	}

	var asked strings.Builder
	for _, call := range aws.Calls("AssumeRole") {
		fmt.Fprintln(&asked, call.Caller, call.Params.Encode())
	}
	for _, option := range []string{
		"user/exec-staging", "exec-other", "ExternalId=-abc", "ExternalId=-7f3a", "RoleSessionName=ci", "Value=a+b%3Dc",
		"SourceIdentity=pipeline", "DurationSeconds=1800",
	} {
		assert.Contains(t, asked.String(), option, "STS must have been given each option")
	}
}

// The two routes in docs/guides/moving-over.md.
func TestMovingOver(t *testing.T) {
	t.Parallel()
	// As pulumi-eks writes it, but for how the server is trusted.
	handWritten := func(trust string) string {
		return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "aws",
			"clusters": [{"name": "kubernetes", "cluster": {"server": %q, %s}}],
			"contexts": [{"name": "aws", "context": {"cluster": "kubernetes", "user": "aws"}}],
			"users": [{"name": "aws", "user": {"exec": {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "aws",
				"args": ["eks", "get-token", "--cluster-name", "orchid"],
				"env": [{"name": "KUBERNETES_EXEC_INFO", "value": "{\"apiVersion\": \"client.authentication.k8s.io/v1beta1\"}"}]}}}]}`,
			orchid.Endpoint, trust)
	}
	sameEntry, otherEntry := handWritten(`"certificate-authority-data": "`+orchid.CA.Base64()+`"`), handWritten(`"insecure-skip-tls-verify": true`)
	world := rig.NewWorld(t, aws, "aws")
	world.Setenv("AWS_REGION=eu-west-1")
	stack := newFleet(world)
	stack.units = map[string]unit{"same-entry": {handWritten: sameEntry}, "other-entry": {handWritten: otherEntry}}
	uids := stack.deploy(t)

	ours := given(orchid).with(inputs{"authenticator": "awsCli"})
	providers := []string{"update kubernetes other-entry", "update kubernetes same-entry"}
	stack.units = map[string]unit{"same-entry": {inputs: ours}, "other-entry": {inputs: ours, wired: true, handWritten: otherEntry}}
	assert.Equal(t, append([]string{"create Kubeconfig other-entry", "create Kubeconfig same-entry"}, providers...), stack.Preview().Changes())
	stack.Up()
	stack.units = map[string]unit{"same-entry": {inputs: ours, wired: true}, "other-entry": {inputs: ours, wired: true}}
	assert.Equal(t, providers, stack.Up().Changes())
	for name, uid := range uids {
		assert.Equal(t, kept, fateOf(t, name, uid))
	}
}
