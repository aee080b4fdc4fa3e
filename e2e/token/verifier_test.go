// Package token_test runs the built eksauth against the real verifier, the real peers and a real API server.
package token_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/aws-iam-authenticator/pkg/endpoints"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// bearer returns the token in an ExecCredential.
func bearer(t *testing.T, stdout string) string {
	t.Helper()
	var credential struct{ Status struct{ Token string } }
	require.NoError(t, json.Unmarshal([]byte(stdout), &credential))
	return credential.Status.Token
}

func TestTheVerifierAcceptsOurTokensInEveryPartition(t *testing.T) {
	regions := map[string]string{
		"aws": "us-east-1", "aws-cn": "cn-northwest-1", "aws-us-gov": "us-gov-west-1", "aws-eusc": "eusc-de-east-1",
		"aws-iso": "us-iso-east-1", "aws-iso-b": "us-isob-east-1", "aws-iso-e": "eu-isoe-west-1", "aws-iso-f": "us-isof-south-1",
	}
	aws := rig.StartAWS(t)
	for _, partition := range endpoints.PARTITIONS {
		t.Run(partition, func(t *testing.T) {
			region := regions[partition]
			require.NotEmpty(t, region, "the verifier knows a partition that this test does not")
			user := aws.AddUser(awstest.User{Name: "alice", Partition: partition})
			role := aws.AddRole(awstest.Role{ARN: "arn:" + partition + ":iam::" + awstest.Account + ":role/deployer"})
			w := rig.NewWorld(t, aws, "eksauth")
			w.Setenv(user.Env()...)
			args := []string{"token", "--cluster-name", "orchid", "--region", region}

			identity, err := aws.Verify("orchid", region, bearer(t, w.Run("eksauth", append(args, "--role-arn", role)...)))
			require.NoError(t, err)
			assert.Equal(t, role, identity.CanonicalARN)

			for _, fips := range []string{"false", "true"} {
				for _, dualStack := range []string{"false", "true"} {
					w.Setenv("AWS_USE_FIPS_ENDPOINT="+fips, "AWS_USE_DUALSTACK_ENDPOINT="+dualStack)
					token := bearer(t, w.Run("eksauth", args...))
					identity, err := aws.Verify("orchid", region, token)
					require.NoError(t, err, "FIPS %s, dual-stack %s", fips, dualStack)
					assert.Equal(t, user.ARN, identity.ARN)
					_, err = aws.Verify("fern", region, token)
					require.ErrorContains(t, err, "SignatureDoesNotMatch")
				}
			}
		})
	}
}

func presigned(t *testing.T, signed string) *url.URL {
	t.Helper()
	text, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(signed, "k8s-aws-v1."))
	require.NoError(t, err)
	address, err := url.Parse(string(text))
	require.NoError(t, err)
	return address
}

// Neither program's clock can be set, so ours signs over and over while the AWS CLI runs, and one of its tokens is
// from the same second.
func TestOurSignatureEqualsTheAWSCLIs(t *testing.T) {
	aws := rig.StartAWS(t)
	for name, keys := range map[string]awstest.Keys{
		"a user": aws.Developer, "a session": aws.AddSession(awstest.RoleARN("ci"), "job", time.Hour),
	} {
		t.Run(name, func(t *testing.T) {
			w := rig.NewWorld(t, aws, "eksauth", "aws")
			w.Setenv(keys.Env()...)
			args := []string{"--region", awstest.Region, "eks", "get-token", "--cluster-name", "orchid", "--output", "json"}
			for range 5 { // A busy machine can make ours miss a second.
				var stdout bytes.Buffer
				peer := w.Command("aws", args...)
				peer.Stdout = &stdout
				done := make(chan error, 1)
				go func() { done <- peer.Run() }()
				ours := map[string]*url.URL{}
				for running := true; running; time.Sleep(50 * time.Millisecond) {
					running = len(done) == 0
					address := presigned(t, bearer(t, w.Run("eksauth", args...)))
					ours[address.Query().Get("X-Amz-Date")] = address
				}
				require.NoError(t, <-done)
				theirs := presigned(t, bearer(t, stdout.String()))
				if same := ours[theirs.Query().Get("X-Amz-Date")]; same != nil {
					assert.Equal(t, theirs.Host, same.Host)
					assert.Equal(t, theirs.Query(), same.Query())
					assert.Len(t, same.Query().Get("X-Amz-Signature"), 64)
					return
				}
			}
			t.Fatal("the two never signed in the same second")
		})
	}
}

func TestFiftyProcessesMakeOneAssumeRoleCall(t *testing.T) {
	aws := rig.StartAWS(t)
	role := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")})
	// The first process is kept retrying, so that the others arrive while the cache is still empty.
	aws.Inject("AssumeRole", awstest.Throttle, 3)
	w := rig.NewWorld(t, aws, "eksauth")

	commands, outputs := make([]*exec.Cmd, 50), make([]bytes.Buffer, 50)
	for i := range commands {
		commands[i] = w.Command("eksauth", "token", "--cluster-name", "orchid", "--region", awstest.Region, "--role-arn", role)
		commands[i].Stdout, commands[i].Stderr = &outputs[i], &outputs[i]
		require.NoError(t, commands[i].Start())
	}
	for i, command := range commands {
		require.NoError(t, command.Wait(), "%s", &outputs[i])
		identity, err := aws.Verify("orchid", awstest.Region, bearer(t, outputs[i].String()))
		require.NoError(t, err)
		assert.Equal(t, role, identity.CanonicalARN)
	}
	var answers []string
	for _, call := range aws.Calls("AssumeRole") {
		answers = append(answers, call.Error)
	}
	assert.Equal(t, []string{"Throttling", "Throttling", "Throttling", ""}, answers)
}

func TestThePluginAnswersTheSameCommands(t *testing.T) {
	aws := rig.StartAWS(t)
	w := rig.NewWorld(t, aws, "eksauth", "pulumi-resource-eksauth")
	assert.Equal(t, w.Run("eksauth", "version"), w.Run("pulumi-resource-eksauth", "version"))
	for _, args := range [][]string{
		{"token", "--cluster-name", "orchid", "--region", awstest.Region},
		{"--region", awstest.Region, "eks", "get-token", "--cluster-name", "orchid"},
	} {
		identity, err := aws.Verify("orchid", awstest.Region, bearer(t, w.Run("pulumi-resource-eksauth", args...)))
		require.NoError(t, err)
		assert.Equal(t, aws.Developer.ARN, identity.ARN)
	}
}
