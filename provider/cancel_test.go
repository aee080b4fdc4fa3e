package provider

import (
	"io"
	"net"
	"os"
	"runtime"
	"testing"
	"time"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func (e *engine) cancel() {
	_, err := e.server.Cancel(e.t.Context(), &emptypb.Empty{})
	require.NoError(e.t, err)
}

// start makes a resource's Check, or calls a function, and sends the error when that ends.
func (e *engine) start(inputs props) <-chan error {
	ended := make(chan error, 1)
	go func() {
		if _, isFunction := e.server.functions[e.token]; isFunction {
			ended <- e.invoke(inputs).err
			return
		}
		_, err := e.server.Check(e.t.Context(), &pulumirpc.CheckRequest{Urn: e.urn, News: inputs.message()})
		ended <- err
	}()
	return ended
}

func TestCancelEndsALookUp(t *testing.T) {
	for _, name := range []string{"Kubeconfig", "getKubeconfig", "getClusterInfo"} {
		aws := awsWithOrchid(t)
		aws.Inject("DescribeCluster", awstest.Hang, awstest.Always)
		e := newEngine(t, name, nil)
		ended := e.start(lookedUp().with(inUseFor(name)))
		require.Eventually(t, func() bool { return aws.Count("DescribeCluster") == 1 }, time.Minute, time.Millisecond)

		e.cancel()
		assert.ErrorContains(t, <-ended, "cancel", name)
		assert.Empty(t, e.warnings, name)
		assert.Equal(t, 1, aws.Count("DescribeCluster"), name)
	}
}

func TestCancelStopsAProgram(t *testing.T) {
	path := os.Getenv("PATH")
	aws := awsWithOrchid(t)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	program := newFakeProgram(t, "aws", behaviour{HangOn: listener.Addr().String()})
	useAWSConfig(t, "[profile vault]\ncredential_process = \""+program.path+"\"\n")
	byProcess := lookedUp().with(props{"profile": "vault"})

	type request struct {
		token  string
		inputs props
	}
	requests := map[string]request{
		"a look-up":                {"Kubeconfig", byProcess},
		"a look-up through a role": {"Kubeconfig", byProcess.with(props{"roleArn": deployerRole})},
		"checkSignIn":              {"Kubeconfig", orchid().with(props{"checkSignIn": true, "command": program.path})},
		"getKubeconfig":            {"getKubeconfig", byProcess.with(inUse)},
		"getToken":                 {"getToken", byProcess},
		"getClusterInfo":           {"getClusterInfo", byProcess},
	}
	// The SDK's rules run the process in a shell. Wine, which runs the Windows tests, cannot kill a tree of processes.
	if runtime.GOOS != "windows" {
		t.Setenv("PATH", path)
		requests["a look-up by the SDK's rules"] = request{"Kubeconfig", lookedUp().with(props{"authenticator": "iamAuthenticator"})}
	}
	for name, c := range requests {
		t.Run(name, func(t *testing.T) {
			// The deadline only ends a test that fails. It comes before any of the product's own.
			deadline := time.Now().Add(25 * time.Second)
			e := newEngine(t, c.token, props{"profile": "vault"})
			ended := e.start(c.inputs)
			require.NoError(t, listener.SetDeadline(deadline))
			running, err := listener.Accept()
			require.NoError(t, err)
			defer running.Close()

			e.cancel()
			require.NoError(t, running.SetDeadline(deadline))
			_, err = io.Copy(io.Discard, running) // It returns when the program is gone.
			require.NotErrorIs(t, err, os.ErrDeadlineExceeded, "the program is still running")
			assert.ErrorContains(t, <-ended, "cancel")
		})
	}
	assert.Zero(t, aws.Count(""))
}

// A refresh token works once, and the engine stops the plugin soon after its last request has ended.
func TestCancelLetsARenewalBeStored(t *testing.T) {
	aws := awsWithOrchid(t)
	aws.SetSSORoles(aws.AddRole(awstest.Role{ARN: deployerRole}))
	useAWSConfig(t, "[profile sso]\nsso_session = work\nsso_account_id = 111122223333\nsso_role_name = deployer\n"+
		"[sso-session work]\nsso_start_url = https://example.awsapps.com/start\nsso_region = eu-west-1\n")
	home, err := os.UserHomeDir()
	require.NoError(t, err)
	path, err := aws.StoreSSOLogin(home, "work", -time.Minute)
	require.NoError(t, err)
	before, err := os.ReadFile(path)
	require.NoError(t, err)

	e := newEngine(t, "getClusterInfo", nil)
	aws.InjectFunc(func(awstest.Call) awstest.Fault { // The renewal has arrived, and its answer is slow.
		e.server.cancel()
		time.Sleep(200 * time.Millisecond)
		return 0
	})
	assert.ErrorContains(t, e.invoke(lookedUp().with(props{"profile": "sso"})).err, "cancel")
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.NotEqual(t, string(before), string(after))
	assert.Equal(t, 1, aws.Count("CreateToken"))
}
