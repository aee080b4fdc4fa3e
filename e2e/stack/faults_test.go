//go:build unix

package stack_test

import (
	"bytes"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestAFailingEKSNeverReplacesOrLosesAResource(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]awstest.Fault{
		"throttle": awstest.Throttle, "500": awstest.ServerError, "cut short": awstest.CutShort, "hang": awstest.Hang,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			world, _ := ownAWS(t)
			stack := world.YAMLStack(lookupProgram)
			world.AWS.Inject("DescribeCluster", fault, 1)
			assert.Empty(t, stack.Up().Warnings("kc"), "one fault is retried")
			assert.Equal(t, 2, world.AWS.Count("DescribeCluster"))

			world.AWS.Inject("DescribeCluster", fault, awstest.Always)
			up := stack.Up()
			assert.Empty(t, up.Changes())
			assert.Contains(t, up.Warnings("kc"), "keeping the endpoint and CA of the last update")
			assert.Equal(t, orchid.Endpoint, stack.Outputs()["endpoint"])
		})
	}
}

// interrupt starts an update, and presses Ctrl-C once it has reached a point.
func interrupt(t *testing.T, stack *rig.Stack, reached func() bool) {
	var output bytes.Buffer
	command := stack.Command("up", "--yes", "--skip-preview")
	command.Stdout, command.Stderr = &output, &output
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, command.Start())
	assert.Eventually(t, reached, 2*time.Minute, 20*time.Millisecond)
	require.NoError(t, syscall.Kill(-command.Process.Pid, syscall.SIGINT))
	err := command.Wait()
	require.Error(t, err, "%s", &output)
	require.True(t, command.ProcessState.Exited(), "Pulumi had to be killed:\n%s", &output)
	assert.NotContains(t, stack.Export(), "pending_operations")
}

func TestCtrlCDuringALookUp(t *testing.T) {
	t.Parallel()
	world, _ := ownAWS(t)
	stack := world.YAMLStack(lookupProgram)
	world.AWS.Inject("DescribeCluster", awstest.Hang, awstest.Always)
	interrupt(t, stack, func() bool { return world.AWS.Count("DescribeCluster") > 0 })
	assert.Less(t, world.AWS.Count("DescribeCluster"), 3, "the look-up must stop, not run out of retries")

	world.AWS.ClearFaults()
	assert.Equal(t, []string{"create Kubeconfig kc"}, stack.Up().Changes())
}

func TestCtrlCDuringAWait(t *testing.T) {
	t.Parallel()
	role := newRole("interrupted")
	orchid.Refuse(role)
	stack := rig.NewWorld(t, aws, "eksauth").YAMLStack(
		strings.Replace(lookupProgram, "region:", "authenticator: eksauth, waitUntilReady: true, roleArn: '"+role+"', region:", 1))
	stack.Preview()
	require.NotContains(t, orchid.Refused(), role, "a preview must not wait")
	interrupt(t, stack, func() bool { return strings.Contains(strings.Join(orchid.Refused(), " "), role) })

	orchid.Allow(role, "deployer")
	assert.Equal(t, []string{"create Kubeconfig kc"}, stack.Up().Changes())
}

func TestBadInputLeavesTheStateAsItWas(t *testing.T) {
	t.Parallel()
	world, _ := ownAWS(t)
	stack := world.YAMLStack(lookupProgram)
	stack.Up()
	before := resourceState(t, stack.Export(), "kc")

	stack.SetProgram(strings.Replace(lookupProgram, "region: eu-west-1", "endpoint: 'http://k8s.example.com', externalId: abc", 1))
	failed := stack.Try("up")
	assert.NotZero(t, failed.ExitCode)
	for _, text := range []string{"endpoint does not use https", "region is not given", `set authenticator to "iamAuthenticator"`} {
		assert.Contains(t, failed.String(), text)
	}
	assert.Equal(t, before, resourceState(t, stack.Export(), "kc"))

	imported := rig.Capture(t, stack.Command("import", "eksauth:index:Kubeconfig", "other", "orchid", "--yes", "--generate-code=false"))
	assert.Contains(t, imported.String(), "nothing to import")
}
