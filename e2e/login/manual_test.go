package login_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// newTeammate has an empty home, no keys and no AWS CLI.
func newTeammate(t *testing.T, tools ...string) (machine, *rig.Browser) {
	t.Parallel()
	m := machine{rig.NewWorld(t, rig.StartAWS(t), tools...), t}
	m.DropKeys()
	m.AWS.SetSSORoles(awstest.RoleARN("Admin"), awstest.RoleARN("View"))
	files, err := os.ReadDir(m.Home)
	require.NoError(t, err)
	require.Empty(t, files)
	require.NoFileExists(t, filepath.Join(m.Bin, "aws"))
	return m, m.InstallBrowser("xdg-open", 0)
}

func TestTheFirstDay(t *testing.T) {
	m, browser := newTeammate(t, "eksauth", "kubectl")
	orchid := rig.StartCluster(t, m.AWS, "orchid")
	page := rig.ReadPage(t, "docs/guides/first-day.md")
	for _, step := range []string{"1.", "2.", "3."} {
		page.Section(step).Run(m.World)
	}

	m.InstallPulumi()
	m.InstallKubernetesProvider()
	m.WriteFile("hello/Pulumi.yaml", page.Blocks("yaml")[0].Code)
	withNoProfile := m.Try("/bin/sh", "-c", "pulumi -C hello stack init early && pulumi -C hello up --yes")
	assert.NotZero(t, withNoProfile.ExitCode)
	assert.Contains(t, withNoProfile.String(), "AWS_PROFILE", "the hint names the step that is missing")
	page.Section("4.").Run(m.World)
	assert.NotEmpty(t, orchid.UID(t, "hello"))

	m.AWS.EndSSOLogins()
	m.age(awstest.SSOLoginPath(m.Home, "example"), -time.Hour)
	doctor := m.Try("eksauth", "doctor")
	assert.Equal(t, 1, doctor.ExitCode)
	assert.Contains(t, doctor.String(), "eksauth login")
	require.Len(t, browser.Opened(), 1, "doctor opens no browser")

	page.Section("5.").Run(m.World)
	assert.Len(t, browser.Opened(), 2)
	assert.Contains(t, m.Run("kubectl", "auth", "whoami"), "assumed-role/Admin/")
}

func TestTheReference(t *testing.T) {
	m, _ := newTeammate(t, "eksauth")
	page := rig.ReadPage(t, "docs/reference/login.md")
	page.Run(m.World)
	assert.Equal(t, page.Blocks("ini")[0].Code, m.read(filepath.Join(m.Home, ".aws", "config")))
}
