package token_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	clientcmd "k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestAgainstARealAPIServer(t *testing.T) {
	aws := rig.StartAWS(t)
	cluster := rig.StartCluster(t, aws, "orchid")
	for name, test := range map[string]func(*testing.T, *rig.AWS, *rig.Cluster){
		"the AWS CLI's kubeconfig":           testAWSCLIKubeconfig,
		"aws-iam-authenticator's kubeconfig": testAuthenticatorKubeconfig,
		"a web identity beside a profile":    testWebIdentityBesideAProfile,
		"MFA with a manifest on stdin":       testMFAWithAManifestOnStdin,
		"MFA under the Python client":        testMFAUnderThePythonClient,
		"MFA under pulumi plugin run":        testMFAUnderPulumiPluginRun,
		"a long-lived client":                testLongLivedClient,
	} {
		t.Run(name, func(t *testing.T) { test(t, aws, cluster) })
	}
}

// kubeconfig returns a file with the given lines of an exec block.
func kubeconfig(cluster *rig.Cluster, exec ...string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: orchid
clusters: [{name: orchid, cluster: {server: %q, certificate-authority-data: %q}}]
contexts: [{name: orchid, context: {cluster: orchid, user: orchid}}]
users:
- name: orchid
  user:
    exec:
      %s
`, cluster.Endpoint, cluster.CA.Base64(), strings.Join(exec, "\n      "))
}

// moveOver signs in with a peer's kubeconfig, and again with only its command changed. It returns who signed in,
// which must be the same user both times.
func moveOver(t *testing.T, w *rig.World, text, peer string) string {
	t.Helper()
	whoami := func(text string) string {
		return w.Run("kubectl", "--kubeconfig", w.WriteFile("kubeconfig", text), "auth", "whoami", "-o", "jsonpath={.status.userInfo.username}")
	}
	before := whoami(text)
	moved := strings.Replace(text, "command: "+peer+"\n", "command: eksauth\n", 1)
	require.NotEqual(t, text, moved)
	assert.Equal(t, before, whoami(moved))
	return before
}

func testAWSCLIKubeconfig(t *testing.T, aws *rig.AWS, _ *rig.Cluster) {
	bob := aws.AddUser(awstest.User{Name: "bob"})
	role := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer"), Trusts: []string{bob.ARN}})
	w := rig.NewWorld(t, aws, "aws", "eksauth", "kubectl")
	w.DropKeys()
	w.WriteFile(".aws/credentials", "[staging]\n"+bob.INI())
	path := w.WriteFile("written", "")
	w.Run("aws", "eks", "update-kubeconfig", "--name", "orchid", "--region", awstest.Region,
		"--profile", "staging", "--role-arn", role, "--kubeconfig", path)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "arn:aws:sts::111122223333:assumed-role/deployer/EKSGetTokenAuth", moveOver(t, w, string(text), "aws"))
}

func testAuthenticatorKubeconfig(t *testing.T, aws *rig.AWS, cluster *rig.Cluster) {
	role := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("partner"), ExternalID: "ext-1"})
	w := rig.NewWorld(t, aws, "aws-iam-authenticator", "eksauth", "kubectl")
	text := kubeconfig(cluster, "apiVersion: client.authentication.k8s.io/v1", "interactiveMode: IfAvailable",
		"command: aws-iam-authenticator", "args: [token, -i, orchid, -r, '"+role+"', -e, ext-1, -s, dana]",
		"env: [{name: AWS_STS_REGIONAL_ENDPOINTS, value: regional}, {name: AWS_DEFAULT_REGION, value: eu-west-1}]")
	assert.Equal(t, "arn:aws:sts::111122223333:assumed-role/partner/dana", moveOver(t, w, text, "aws-iam-authenticator"))
}

// The peers disagree on who signs here, and each one's kubeconfig must keep its identity.
func testWebIdentityBesideAProfile(t *testing.T, aws *rig.AWS, cluster *rig.Cluster) {
	pod := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("pod"), WebIdentityToken: "oidc-token"})
	ops := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("ops")})
	w := rig.NewWorld(t, aws, "aws", "aws-iam-authenticator", "eksauth", "kubectl")
	w.DropKeys()
	w.WriteFile(".aws/config", "[profile ops]\nrole_arn = "+ops+"\nrole_session_name = me\nsource_profile = base\n[profile base]\n"+aws.Developer.INI())
	w.Setenv("AWS_PROFILE=ops", "AWS_REGION="+awstest.Region,
		"AWS_ROLE_ARN="+pod, "AWS_ROLE_SESSION_NAME=me", "AWS_WEB_IDENTITY_TOKEN_FILE="+w.WriteFile("jwt", "oidc-token"))

	const version = "apiVersion: client.authentication.k8s.io/v1beta1"
	assert.Contains(t, moveOver(t, w,
		kubeconfig(cluster, version, "command: aws", "args: [eks, get-token, --cluster-name, orchid]"), "aws"), "/ops/me")
	assert.Contains(t, moveOver(t, w,
		kubeconfig(cluster, version, "command: aws-iam-authenticator", "args: [token, -i, orchid]"), "aws-iam-authenticator"), "/pod/me")
}

func testMFAWithAManifestOnStdin(t *testing.T, aws *rig.AWS, cluster *rig.Cluster) {
	w := mfaWorld(t, aws, "eksauth", "kubectl")
	w.WriteFile(".kube/config", kubeconfig(cluster, "apiVersion: client.authentication.k8s.io/v1beta1",
		"command: eksauth", "args: [token, --cluster-name, orchid, --region, eu-west-1, --profile, admin]"))
	apply := func() rig.Output {
		command := w.Command("kubectl", "create", "--validate=false", "-f", "-")
		command.Stdin = strings.NewReader("{apiVersion: v1, kind: ConfigMap, metadata: {name: piped}}\n")
		return rig.Capture(t, command)
	}
	refused := apply()
	require.NotZero(t, refused.ExitCode)

	// The hint's own command signs in.
	_, hint, _ := strings.Cut(refused.Stderr, "`")
	hint, _, _ = strings.Cut(hint, "`")
	require.NotEmpty(t, hint, refused.Stderr)
	answerMFA(t, w, hint)

	accepted := apply()
	require.Zero(t, accepted.ExitCode, accepted)
	assert.NotEmpty(t, cluster.UID(t, "piped"))
}

// client-go does not retry a 401, so a token kept too long fails this. It runs for longer than the 10 seconds for
// which the API server remembers a good token.
func testLongLivedClient(t *testing.T, aws *rig.AWS, cluster *rig.Cluster) {
	const lifetime = 6 * time.Second
	role := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("brief"), Lifetime: lifetime})
	w := rig.NewWorld(t, aws)
	// client-go adds to this process's environment, so env -i starts from nothing.
	args := append(append([]string{"-i"}, w.Environ()...),
		rig.Tool(t, "eksauth"), "token", "--cluster-name", "orchid", "--region", awstest.Region, "--role-arn", role)
	client, err := rest.HTTPClientFor(&rest.Config{
		Host: cluster.Endpoint, TLSClientConfig: rest.TLSClientConfig{CAData: []byte(cluster.CA.PEM)},
		ExecProvider: &clientcmd.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1beta1", Command: "env", Args: args, InteractiveMode: clientcmd.NeverExecInteractiveMode,
		},
	})
	require.NoError(t, err)

	aws.ResetCalls()
	for start := time.Now(); time.Since(start) < 2*lifetime+time.Second; time.Sleep(100 * time.Millisecond) {
		response, err := client.Get(cluster.Endpoint + "/api/v1/namespaces/default")
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, 200, response.StatusCode, "after %s", time.Since(start))
	}
	assert.GreaterOrEqual(t, aws.Count("AssumeRole"), 3, "the client outlived two sessions")
}
