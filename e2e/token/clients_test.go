package token_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// mfaWorld has the profile admin, whose role wants the code 123456 from a user of its own.
func mfaWorld(t *testing.T, aws *rig.AWS, tools ...string) *rig.World {
	role := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("admin"), MFACode: "123456"})
	w := rig.NewWorld(t, aws, tools...)
	keys := aws.AddUser(awstest.User{Name: "mfa-user"})
	w.WriteFile(".aws/config", "[profile admin]\nrole_arn = "+role+"\nmfa_serial = token-123456\nsource_profile = base\n[profile base]\n"+keys.INI())
	return w
}

func answerMFA(t *testing.T, w *rig.World, script string) string {
	t.Helper()
	terminal := w.OnTerminal(w.Command("/bin/sh", "-c", script))
	terminal.WaitFor("MFA code for")
	terminal.Type("123456")
	output := terminal.Wait()
	require.Zero(t, output.ExitCode, output)
	return output.Stdout
}

// The Python client says that it is interactive whenever its stdout is a terminal, whatever is on its stdin.
func testMFAUnderThePythonClient(t *testing.T, aws *rig.AWS, cluster *rig.Cluster) {
	w := mfaWorld(t, aws, "eksauth", "python")
	w.DropProxy()
	w.WriteFile(".kube/config", kubeconfig(cluster, "apiVersion: client.authentication.k8s.io/v1beta1",
		"command: eksauth", "args: [eks, get-token, --cluster-name, orchid, --region, eu-west-1, --profile, admin]"))
	w.WriteFile("read.py", `import sys
from kubernetes import client, config
config.load_kube_config()
print(client.CoreV1Api().read_namespace(sys.stdin.read().strip()).metadata.name, "was read")`)
	assert.Contains(t, answerMFA(t, w, "echo kube-system | python read.py"), "kube-system was read")
}

func testMFAUnderPulumiPluginRun(t *testing.T, aws *rig.AWS, cluster *rig.Cluster) {
	w := mfaWorld(t, aws, "kubectl")
	w.InstallPulumi()
	w.Setenv("PULUMI_CREDENTIAL_HELPER=none")
	w.WriteFile(".kube/config", kubeconfig(cluster, "apiVersion: client.authentication.k8s.io/v1beta1", "command: pulumi",
		"args: [plugin, run, --kind, resource, eksauth, --, token, --cluster-name, orchid, --region, eu-west-1, --profile, admin]"))
	assert.Contains(t, answerMFA(t, w, "kubectl auth whoami"), "assumed-role/admin")
}

func TestEveryCommandAsksForAnMFACodeOnTheTerminal(t *testing.T) {
	aws := rig.StartAWS(t)
	aws.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: "https://127.0.0.1:1", CA: rig.NewAuthority(t).Base64()})
	for _, command := range []string{"token --cluster-name orchid", "update-kubeconfig --name orchid", "sync"} {
		w := mfaWorld(t, aws, "eksauth")
		w.WriteFile("data", "the caller's data\n")
		answerMFA(t, w, fmt.Sprintf("{ eksauth %s --region eu-west-1 --profile admin >out 2>&1 && /bin/cat >rest; } <data", command))
		rest, err := os.ReadFile(filepath.Join(w.Home, "rest"))
		require.NoError(t, err)
		assert.Equal(t, "the caller's data\n", string(rest), command)
	}
}

// A read from the terminal would stop a job in the background, and whatever waits for it would hang.
func TestAJobInTheBackgroundIsNotAskedForACode(t *testing.T) {
	w := mfaWorld(t, rig.StartAWS(t), "eksauth")
	output := w.OnTerminal(w.Command("/bin/sh", "-mc", "eksauth token --cluster-name orchid --region eu-west-1 --profile admin & wait $!")).Wait()
	assert.Equal(t, 1, output.ExitCode, output)
	assert.Contains(t, output.Stdout, "needs an MFA code")
}

func TestAnEmptyValueMeansWhatItDoesToTheAWSCLI(t *testing.T) {
	aws := rig.StartAWS(t)
	w := rig.NewWorld(t, aws, "aws", "eksauth")
	w.DropKeys()
	w.Setenv("AWS_PROFILE=ops", "AWS_REGION="+awstest.Region)
	w.WriteFile(".aws/credentials", "[default]\n"+aws.Developer.INI()+"[ops]\n"+aws.AddUser(awstest.User{Name: "ops"}).INI())
	signer := func(program string, flags []string) string {
		output := w.Try(program, append([]string{"eks", "get-token", "--cluster-name", "orchid"}, flags...)...)
		var credential struct{ Status struct{ Token string } }
		if json.Unmarshal([]byte(output.Stdout), &credential) != nil {
			t.Log(program, flags, strings.TrimSpace(output.Stderr))
			return "nobody"
		}
		who, err := aws.Verify("orchid", awstest.Region, credential.Status.Token)
		require.NoError(t, err)
		return who.CanonicalARN
	}
	for _, flags := range [][]string{{"--profile", ""}, {"--profile", "default", "--profile="}, {"--region", ""}, {"--role-arn", ""}} {
		assert.Equal(t, signer("aws", flags), signer("eksauth", flags), flags)
	}
	assert.Contains(t, signer("eksauth", []string{"--profile", ""}), "user/ops")
}

func TestTheSamplesInTheReference(t *testing.T) {
	rig.ReadPage(t, "docs/reference/tokens.md").Run(rig.NewWorld(t, rig.StartAWS(t), "eksauth"))
}
