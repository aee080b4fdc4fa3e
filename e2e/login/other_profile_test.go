package login_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestAStoreInTheDefaultProfileIsSentNothing(t *testing.T) {
	m, _ := newTeammate(t, "eksauth", "kubectl")
	rig.StartCluster(t, m.AWS, "orchid")
	store := awstest.New(t)
	m.WriteFile(".aws/config", "[default]\nregion = auto\nendpoint_url = "+store.URL+"\nuse_fips_endpoint = true\n"+m.AWS.Developer.INI())

	m.Run("eksauth", "login", awstest.StartURL, "--sso-region", awstest.SSORegion)
	m.Run("eksauth", "login")
	m.Run("eksauth", "sync", "--region", awstest.Region)
	m.Run("eksauth", "update-kubeconfig", "--name", "orchid", "--region", awstest.Region,
		"--sso-session", "example", "--sso-account", awstest.Account, "--sso-role", "Admin")
	m.age(awstest.SSOLoginPath(m.Home, "example"), -time.Hour)
	assert.Contains(t, m.Run("kubectl", "--context", "orchid."+awstest.Region+"."+awstest.Account+".View", "auth", "whoami"), "assumed-role/View/")
	assert.Contains(t, m.Try("eksauth", "doctor").Stdout, "assumed-role/Admin/")

	// doctor cannot see which profile a script signs with.
	script := m.WriteFile("token.sh", "exec eksauth eks get-token --cluster-name orchid --region "+awstest.Region+
		" --sso-session example --sso-account "+awstest.Account+" --sso-role View\n")
	m.Run("kubectl", "config", "set-credentials", "script", "--exec-command", "/bin/sh", "--exec-arg", script,
		"--exec-api-version", "client.authentication.k8s.io/v1beta1")
	m.Run("kubectl", "config", "set-context", "--current", "--user", "script")
	assert.Contains(t, m.Try("eksauth", "doctor").Stdout, "assumed-role/View/")
	m.Run("eksauth", "logout")

	assert.NoFileExists(t, awstest.SSOLoginPath(m.Home, "example"))
	assert.Empty(t, store.Calls(""))
	for _, call := range m.AWS.Calls("") {
		assert.NotContains(t, call.Host, "fips")
	}
}
