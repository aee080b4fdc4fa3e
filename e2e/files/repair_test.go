package files_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
)

// kubeconfigWith returns a kubeconfig for orchid, whose TLS name is the only sign of its region.
func kubeconfigWith(user string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
clusters:
- name: kubernetes
  cluster: {server: %q, tls-server-name: %s, certificate-authority-data: %s}
contexts:
- name: aws
  context: {cluster: kubernetes, user: aws}
current-context: aws
users:
- name: aws
  user: {%s}
`, orchid.Endpoint, orchidHost, orchid.CA.Base64(), user)
}

func execBlock(version, command, args, more string) string {
	return fmt.Sprintf("exec: {apiVersion: client.authentication.k8s.io/%s, command: %q, args: [%s]%s}", version, command, args, more)
}

// The token of a URL that has only X-Amz-Date=20200101T000000Z.
const expiredToken = bearer.Prefix + "aHR0cHM6Ly9zdHMuYW1hem9uYXdzLmNvbS8_WC1BbXotRGF0ZT0yMDIwMDEwMVQwMDAwMDBa"

func TestKubectlSignsInWithRepairedKubeconfigs(t *testing.T) {
	const getToken = "eks, get-token, --cluster-name, orchid"
	asRole := fmt.Sprintf("token, -i, orchid, -r, %q, -s, alice", deployer)
	pin := `, env: [{name: KUBERNETES_EXEC_INFO, value: '{"apiVersion": "client.authentication.k8s.io/v1alpha1"}'}]`
	for name, c := range map[string]struct {
		user, who string
		// untriedBefore is set where running the block as it is would make
		// aws-iam-authenticator ask the metadata service for a region.
		untriedBefore bool
	}{
		"no region, text output": {user: execBlock("v1beta1", "aws", getToken, ""), who: "user/developer"},
		"v1alpha1, pinned":       {user: execBlock("v1alpha1", "aws", getToken, pin), who: "user/developer"},
		"v1 with no mode":        {user: execBlock("v1", "eksauth", asRole, ""), who: "deployer/alice"},
		"heptio":                 {user: execBlock("v1beta1", "heptio-authenticator-aws", asRole, ", env: null"), who: "deployer/alice"},
		"expired token":          {user: "token: " + expiredToken + ", " + execBlock("v1beta1", "eksauth", asRole+", --region, eu-west-1", ""), who: "deployer/alice"},
		"wrapper": {
			user: execBlock("v1beta1", "aws-vault", "exec, ops, '--', aws-iam-authenticator, "+asRole, ""),
			who:  "deployer/alice", untriedBefore: true,
		},
		"full path, joined flag": {
			user: execBlock("v1beta1", rig.Tool(t, "eksauth"), fmt.Sprintf("eks, get-token, --cluster-name=orchid, '--role=%s'", deployer), ""),
			who:  "deployer/EKSGetTokenAuth",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLaptop(t, "aws", "aws-iam-authenticator")
			l.WriteFile(".aws/config", "[default]\noutput = text\n")
			l.installWrapper()
			broken := kubeconfigWith(c.user)
			l.save(broken)
			if !c.untriedBefore {
				require.NotZero(t, l.Try("kubectl", "get", "--raw", "/api").ExitCode, "it works with no repair")
			}

			moved := l.WriteFile("moved", l.Run("eksauth", "repair", "--authenticator", "eksauth"))
			assert.Contains(t, read(t, moved), "eksauth")
			assert.Contains(t, l.whoami("--kubeconfig", moved), c.who)

			l.Run("eksauth", "repair", "--write")
			assert.Contains(t, l.whoami(), c.who)
			requireLinesKept(t, broken, read(t, l.config), "  user: ")
			l.Run("eksauth", "repair", "--check")
		})
	}
}

func TestKubectlSignsInOnceTheSlipsInAListAreMended(t *testing.T) {
	t.Parallel()
	const signIn = "token, -i, orchid"
	sound := kubeconfigWith(execBlock("v1beta1", "eksauth", signIn+", --region, eu-west-1", ""))
	rest, users, _ := strings.Cut(kubeconfigWith(execBlock("v1beta1", "eksauth", signIn, "")), "users:")
	for name, texts := range map[string][]string{
		"the exec version at the top": {strings.Replace(sound, "v1\n", authenticator.ExecV1Beta1+"\n", 1)},
		"a number in another file":    {sound, "contexts:\n- name: other\n  context: {namespace: 2031}\n"},
		"a misspelt version":          {strings.Replace(sound, "v1beta1", "v1beta", 1)},
		"a dead version in a shell":   {kubeconfigWith(execBlock("v1alpha1", "/bin/sh", `-c, "eksauth token -i orchid --region eu-west-1"`, ""))},
		"the region in another file":  {"users:" + users, rest},
	} {
		l := newLaptop(t)
		var paths []string
		for i, text := range texts {
			paths = append(paths, l.WriteFile(fmt.Sprint("config", i), text))
		}
		l.Setenv("KUBECONFIG=" + strings.Join(paths, string(os.PathListSeparator)))
		require.NotZero(t, l.Try("kubectl", "get", "--raw", "/api").ExitCode, "%s: it works with no repair", name)
		require.Equal(t, 1, l.Try("eksauth", "repair", "--check").ExitCode, name)
		l.Run("eksauth", "repair", "--write")
		assert.Contains(t, l.whoami(), "user/developer", name)
	}
}

func TestRepairLeavesWhatItShould(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, "aws")
	l.Run("aws", append([]string{"eks"}, updateArgs("--role-arn", deployer)...)...)
	fresh := strings.TrimSpace(l.Run("eksauth", "token", "--cluster-name", "orchid", "--region", awstest.Region, "--token-only"))
	for _, c := range []struct{ text, warning string }{
		{read(t, l.config), ""},
		{handWritten, ""},
		{kubeconfigWith(execBlock("v1beta1", "bash", `-c, "aws eks get-token --cluster-name orchid"`, "")), "a shell"},
		{kubeconfigWith("token: " + fresh + ", " + execBlock("v1beta1", "eksauth", "token, -i, orchid, --region, eu-west-1", "")), "still valid"},
	} {
		l.save(c.text)
		output := l.Try("eksauth", "repair")
		assert.Zero(t, output.ExitCode)
		assert.Equal(t, c.text, output.Stdout)
		assert.Equal(t, c.warning != "", strings.Contains(output.Stderr, "warning"), output.Stderr)
		assert.Contains(t, output.Stderr, c.warning)
		assert.NotContains(t, output.Stderr, fresh)
	}
}

// platformProgram exports, as an object, a kubeconfig like those of pulumi-eks before it wrote a region.
func platformProgram() string {
	text := kubeconfigWith(execBlock("v1beta1", "aws", "eks, get-token, --cluster-name, orchid", ""))
	return "name: platform\nruntime: yaml\noutputs:\n  kubeconfig:\n    " + strings.ReplaceAll(text, "\n", "\n    ")
}

func TestTheExampleRepairsAnotherStacksKubeconfig(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, "aws")
	l.YAMLStack(platformProgram()).Up()
	app := l.Example("repair-ts")
	app.SetConfig("platformStack=organization/platform/dev")
	app.Up()
	assert.NotEmpty(t, orchid.UID(t, "hello-repair"))
	assert.Contains(t, app.Outputs()["changes"], `user "aws": added --region eu-west-1, from its cluster`)
}

func TestTheExampleTransformRepairsAComponentsProvider(t *testing.T) {
	t.Parallel()
	stack := newLaptop(t).Example("repair-transform-ts")
	stack.SetConfig("clusterName=orchid", "endpoint="+orchid.Endpoint, "certificateAuthorityData="+orchid.CA.Base64(),
		"region="+awstest.Region, "authenticator=eksauth")
	stack.Up() // There is no AWS CLI here, and v1alpha1 would be refused.
	assert.NotEmpty(t, orchid.UID(t, "hello-transform"))
	assert.Empty(t, stack.Preview().Changes())
}

func TestRepairingUnderALiveProviderIsAnUpdate(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.Setenv("AWS_REGION=" + awstest.Region)
	program := func(kubeconfig string) string {
		return fmt.Sprintf(`name: live
runtime: yaml
variables:
  original: %q
  repaired:
    fn::invoke:
      function: eksauth:repairKubeconfig
      arguments: {kubeconfig: "${original}"}
resources:
  k8s:
    type: pulumi:providers:kubernetes
    properties: {kubeconfig: %q}
  workload:
    type: kubernetes:core/v1:ConfigMap
    properties: {metadata: {name: live-repair}}
    options: {provider: "${k8s}"}
`, kubeconfigWith(execBlock("v1beta1", "eksauth", "token, --cluster-name, orchid", "")), kubeconfig)
	}
	stack := l.YAMLStack(program("${original}"))
	stack.Up()
	uid := orchid.UID(t, "live-repair")
	require.NotEmpty(t, uid)

	l.Unsetenv("AWS_REGION")
	stack.SetProgram(program("${repaired.kubeconfig}"))
	assert.Equal(t, []string{"update kubernetes k8s"}, stack.Up().Changes())
	assert.Equal(t, uid, orchid.UID(t, "live-repair"))
}

// installWrapper puts on PATH an aws-vault that runs the words after `exec PROFILE --`.
func (l laptop) installWrapper() {
	path := l.WriteFile("aws-vault", "#!/bin/sh\nshift 3\nexec \"$@\"\n")
	require.NoError(l.t, os.Chmod(path, 0o700))
	l.Link("aws-vault", path)
}
