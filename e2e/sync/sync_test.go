// Package sync_test follows a new teammate from an SSO start URL to the real API server.
package sync_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func syncArgs(flags ...string) []string {
	return append([]string{"sync", "--sso-session", "work", "--region", "eu-west-1", "--region", "us-east-2"}, flags...)
}

func newTeammate(t *testing.T, aws *rig.AWS) *rig.World {
	w := rig.NewWorld(t, aws, "eksauth", "kubectl")
	w.WriteFile(".aws/config", awstest.SSOSessionINI("work"))
	return w
}

func contexts(w *rig.World) []string {
	return strings.Fields(w.Run("kubectl", "config", "get-contexts", "-o", "name"))
}

func read(t *testing.T, w *rig.World, name string) string {
	data, err := os.ReadFile(filepath.Join(w.Home, name))
	require.NoError(t, err)
	return string(data)
}

func TestTwoCommandsReachEveryClusterAsEachRole(t *testing.T) {
	t.Parallel()
	aws := rig.StartAWS(t)
	orchid := rig.StartCluster(t, aws, "orchid")
	lily := aws.PutCluster(awstest.Cluster{Name: "lily", Account: "444455556666", Region: "us-east-2", Endpoint: orchid.Endpoint, CA: orchid.CA.PEM})
	viewer := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("Viewer"), Allow: []string{}})
	aws.SetSSORoles(awstest.RoleARN("Admin"), viewer, "arn:aws:iam::444455556666:role/Admin")
	w := newTeammate(t, aws)
	w.DropKeys()
	require.NoFileExists(t, filepath.Join(w.Bin, "aws"))

	var said strings.Builder
	run := func(exitCode int, args ...string) string {
		output := w.Try("eksauth", args...)
		require.Equal(t, exitCode, output.ExitCode, output)
		said.WriteString(output.String())
		return output.String()
	}
	assert.Contains(t, run(1, syncArgs()...), "eksauth login --sso-session work")
	login := w.Login("eksauth", "login", "--sso-session", "work", "--no-browser")
	require.Zero(t, login.ExitCode, login)
	run(0, syncArgs()...)

	const prefix = "orchid.eu-west-1.111122223333."
	require.Equal(t, []string{"lily.us-east-2.444455556666.Admin", prefix + "Admin", prefix + "Viewer"}, contexts(w))
	w.Setenv(aws.Developer.Env()...) // Exported keys must not sign in a role's place.
	for _, role := range []string{"Admin", "Viewer"} {
		assert.Contains(t, w.Run("kubectl", "--context", prefix+role, "auth", "whoami"), "assumed-role/"+role+"/")
	}

	// kubectl rewrites the whole file as it saves.
	w.Run("kubectl", "config", "rename-context", prefix+"Viewer", "mine")
	w.Run("kubectl", "config", "set-context", "mine", "--namespace", "apps")
	w.Run("kubectl", "config", "use-context", "mine")
	byHand := read(t, w, ".kube/config")
	assert.Contains(t, run(0, syncArgs("--prune")...), "3 unchanged")
	assert.Equal(t, byHand, read(t, w, ".kube/config"))

	aws.DeleteCluster(lily)
	run(0, syncArgs("--prune")...)
	assert.Equal(t, []string{"mine", prefix + "Admin"}, contexts(w))
	assert.Contains(t, w.Run("kubectl", "auth", "whoami"), "assumed-role/Viewer/")
	assert.Equal(t, awstest.SSOSessionINI("work"), read(t, w, ".aws/config"))

	aws.EndSSOLogins()
	assert.Contains(t, run(1, syncArgs("--prune")...), "eksauth login --sso-session work")
	assert.Len(t, contexts(w), 2)

	require.GreaterOrEqual(t, len(aws.SSOSecrets()), 3, "an access token, a refresh token and a client secret")
	for _, secret := range aws.SSOSecrets() {
		assert.NotContains(t, login.String()+said.String()+byHand, secret)
	}
}

func TestSyncRacingUpdateKubeconfigLosesNoEntry(t *testing.T) {
	t.Parallel()
	aws := rig.StartAWS(t)
	aws.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: "https://orchid.example.com", CA: "Q0E="})
	w := newTeammate(t, aws)
	var roles, want []string
	var writers []*exec.Cmd
	for i := range 10 {
		role, alias := fmt.Sprint("Role", i), fmt.Sprint("alias", i)
		roles, want = append(roles, awstest.RoleARN(role)), append(want, alias, "orchid.eu-west-1.111122223333."+role)
		writers = append(writers, w.Command("eksauth", syncArgs("--sso-role", role, "--prune")...),
			w.Command("eksauth", "update-kubeconfig", "--name", "orchid", "--region", awstest.Region, "--user-alias", alias))
	}
	aws.SetSSORoles(roles...)
	_, err := aws.StoreSSOLogin(w.Home, "work", time.Hour)
	require.NoError(t, err)

	for _, writer := range writers {
		require.NoError(t, writer.Start())
	}
	for _, writer := range writers {
		assert.NoError(t, writer.Wait(), writer.Args)
	}
	assert.ElementsMatch(t, want, contexts(w))
	assert.Len(t, strings.Fields(w.Run("kubectl", "config", "get-users")), 1+len(want))
}
