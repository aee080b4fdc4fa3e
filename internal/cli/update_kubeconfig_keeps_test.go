package cli

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestUpdateKubeconfigKeepsARolesOptionsOrNamesThoseThatGo(t *testing.T) {
	w := newUpdateWorld(t)
	role := w.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer"), ExternalID: "ext"})
	block := "command: eksauth, args: [eks, get-token, --cluster-name, orchid, --role-arn, '" + role + "', --external-id, ext, --session-name, zoe, --no-cache, --debug]"
	w.saveEntry(orchidServer, block)
	run, config := w.update("--name", "orchid", "--role-arn", role, "--assume-role-arn", role)
	assert.Regexp(t, "^warning: user .*: no longer has --debug\n$", run.stderr)
	assert.Contains(t, config.Users[0].User.Exec.Args, "--no-cache")
	assert.Contains(t, w.signerOf(orchidClusterARN), "deployer/zoe")
	w.signerOf(orchidClusterARN)
	assert.Equal(t, 3, w.Count("AssumeRole"), "the look-up cached no session")

	w.update("--name", "orchid", "--role-arn", role, "--session-name", "ann")
	assert.Contains(t, w.signerOf(orchidClusterARN), "deployer/ann")

	for flags, want := range map[string]string{
		"": "no longer has --external-id, --session-name, --debug",
		"--authenticator awsCli --role-arn " + role: "no longer has --external-id, --session-name, --no-cache, --debug",
	} {
		w.saveEntry(orchidServer, block)
		run, _ = w.update(append(strings.Fields(flags), "--name", "orchid")...)
		assert.Contains(t, run.stderr, want)
	}
}

func TestUpdateKubeconfigRecordsTheAWSFilesThatItRead(t *testing.T) {
	w := newUpdateWorld(t)
	saveKubeconfig(t, filepath.Join(w.home, ".aws", "config"), "[profile dev]\n"+w.AddUser(awstest.User{Name: "home"}).INI())
	w.useProject()
	w.update("--name", "orchid", "--profile", "dev", "--alias", "project")
	_, config := w.update("--name", "orchid", "--user-alias", "keys")
	assert.Empty(t, config.Users[1].User.Exec.Env, "the files have no say beside exported keys")

	w.leaveProject()
	w.update("--name", "orchid", "--profile", "dev", "--alias", "project")
	w.update("--name", "orchid", "--profile", "dev", "--alias", "home")
	assert.Contains(t, w.signerOf("project"), "user/project")
	assert.Contains(t, w.signerOf("home"), "user/home")
}

func TestUpdateKubeconfigKeepsACopyOfTheKeyThatItRemoves(t *testing.T) {
	w := newUpdateWorld(t)
	const old = "users:\n- {name: me, user: {client-certificate-data: Q0VSVA==, client-key-data: S0VZ}}\n"
	saveKubeconfig(t, w.path, old)
	assert.NotContains(t, w.try("--name", "orchid", "--user-alias", "me", "--dry-run").stderr, "is kept in")
	run, _ := w.update("--name", "orchid", "--user-alias", "me")
	match := regexp.MustCompile("is kept in (.*)\n").FindStringSubmatch(run.stderr)
	require.NotNil(t, match, run.stderr)
	assert.Equal(t, old, savedKubeconfig(t, match[1]))
	assert.NotContains(t, savedKubeconfig(t, w.path), "S0VZ")
}
