package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// in returns the same world, with another kubeconfig in its home folder as the one to look at.
func (w syncWorld) in(name string) syncWorld {
	w.path = filepath.Join(w.home, name)
	return w
}

func (w syncWorld) forgetRequests() {
	folder, err := os.UserConfigDir()
	require.NoError(w.t, err)
	require.NoError(w.t, os.RemoveAll(filepath.Join(folder, "eksauth", "sync")))
}

func TestEachFileOfAListKeepsItsOwnRequest(t *testing.T) {
	w := newSyncWorld(t)
	prod, dev := w.in("prod"), w.in("dev")
	w.sync(0, "--kubeconfig", prod.path, "--account", awstest.Account)
	w.sync(0, "--kubeconfig", dev.path, "--account", otherAccount, "--auto-login")
	t.Setenv("KUBECONFIG", prod.path+string(os.PathListSeparator)+dev.path)
	w.PutCluster(awstest.Cluster{Name: "rose", Account: otherAccount, Endpoint: "https://rose.example.com", CA: "Q0E="})
	inDev := []string{lilyAdmin, "rose.eu-west-1.444455556666.Admin"}
	for _, flags := range []string{"", "", "--sso-session work", "--account " + otherAccount, "--sso-session work --region eu-west-1 --account " + otherAccount} {
		w.run(0, strings.Fields(flags)...)
		assert.Equal(t, [][]string{{orchidAdmin, orchidViewer}, inDev}, [][]string{prod.contexts(), dev.contexts()}, flags)
	}
	assert.NotContains(t, prod.text(), "--auto-login")
	assert.Contains(t, w.run(2, "--region", "eu-west-1").stderr, "name the file with --kubeconfig")

	w.run(0, "--exclude-role", "Viewer", "--prune")
	assert.Equal(t, [][]string{{orchidAdmin}, inDev}, [][]string{prod.contexts(), dev.contexts()})

	saveKubeconfig(t, prod.path, "clusters: [\n")
	run := w.run(1)
	assert.Contains(t, run.stdout, "unchanged in "+dev.path, "one file's failure does not stop the next")
}

func TestOneMoreFlagAddsToTheLastRequest(t *testing.T) {
	w := newSyncWorld(t)
	w.SetSSORoles(awstest.RoleARN("Admin"), awstest.RoleARN("Viewer"), awstest.RoleARN("Billing"), otherAdmin)
	w.run(0, "--region", "eu-west-1", "--exclude-role", "Billing", "--auto-login")
	w.ResetCalls()
	w.run(0, "--region", "us-east-2")
	assert.Equal(t, 3, w.Count("ListClusters"), "only that region is searched")
	assert.Equal(t, 3, strings.Count(w.text(), "--auto-login"))

	w.run(0, "--exclude-role", "Admin", "--prune")
	assert.Equal(t, []string{orchidViewer}, w.contexts(), "the remembered regions come before AWS_REGION")
	assert.Contains(t, w.run(0).stderr, "--region eu-west-1 --region us-east-2 --exclude-role Billing --exclude-role Admin`")

	w.run(0, "--sso-role", "Admin")
	assert.Equal(t, []string{orchidViewer, orchidAdmin, lilyAdmin}, w.contexts(), "asking for a role ends its exclusion")
	w.run(0, "--exclude-role", "Viewer", "--prune")
	assert.Equal(t, []string{orchidAdmin, lilyAdmin}, w.contexts())

	w.run(0, "--sso-role", "Billing")
	w.addProfiles("ops")
	w.run(0, "--profile", "ops")
	assert.Contains(t, w.run(0, "--sso-session", "work").stderr, "--region us-east-2 --sso-role Admin --sso-role Billing", "a search of profiles did not replace it")
	assert.Contains(t, w.sync(0).stderr, "This takes the place of the last request")
	assert.Len(t, w.contexts(), 5)
	assert.Equal(t, 5, strings.Count(w.text(), "--auto-login"))
}

func TestWithEntriesAndNoRequestSyncAsksForTheFlags(t *testing.T) {
	w := newSyncWorld(t)
	w.sync(0, "--sso-role", "Viewer")
	w.forgetRequests()
	w.ResetCalls()
	for _, flags := range []string{"", "--prune", "--exclude-account " + otherAccount} {
		assert.Contains(t, w.run(2, strings.Fields(flags)...).stderr, "--sso-session work --region eu-west-1 --account 111122223333 --sso-role Viewer", flags)
	}
	assert.Zero(t, w.Count(""))
	w.run(0, "--region", "eu-west-1", "--sso-role", "Viewer")
	w.run(0)
	assert.Equal(t, []string{orchidViewer}, w.contexts())
}

func TestARepeatedRequestSearchesTheSameRegionsInAnyShell(t *testing.T) {
	w := newSyncWorld(t)
	w.PutCluster(awstest.Cluster{Name: "rose", Region: "us-east-2", Endpoint: "https://rose.example.com", CA: "Q0E="})
	w.setAWSConfig("[profile a]\nregion = us-east-2\n" + w.AddUser(awstest.User{Name: "ann"}).INI())
	byShell, byProfile := w.in("by-shell"), w.in("by-profile")
	w.run(0, "--profile", "a", "--kubeconfig", byShell.path)
	awstest.Unsetenv(t, "AWS_REGION")
	w.run(0, "--kubeconfig", byShell.path)
	w.run(0, "--profile", "a", "--kubeconfig", byProfile.path)
	t.Setenv("AWS_REGION", "eu-west-1")
	w.run(0, "--kubeconfig", byProfile.path)
	assert.Equal(t, []string{"orchid.eu-west-1.111122223333.a"}, byShell.contexts())
	assert.Equal(t, []string{"rose.us-east-2.111122223333.a"}, byProfile.contexts())

	w.run(0, "--kubeconfig", byProfile.path, "--region", "eu-west-1")
	assert.Contains(t, w.run(0, "--kubeconfig", byProfile.path).stderr, "--region us-east-2 --region eu-west-1")
}
