package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet/synced"
)

func TestSyncTakesTheOnlySession(t *testing.T) {
	w := newSyncWorld(t)
	w.setAWSConfig("")
	assert.Contains(t, w.run(2).stderr, "eksauth login START-URL")
	w.setAWSConfig(awstest.SSOSessionINI("work") + awstest.SSOSessionINI("home"))
	assert.Contains(t, w.run(2).stderr, "several sessions: home, work")
	w.setAWSConfig(awstest.SSOSessionINI("work"))
	w.run(0)
	assert.Equal(t, []string{orchidAdmin, orchidViewer}, w.contexts())
}

func TestBareSyncRepeatsTheLastRequestForThatKubeconfig(t *testing.T) {
	w := newSyncWorld(t)
	other := filepath.Join(w.home, "other")
	w.sync(0, "--exclude-role", "Viewer", "--context-name", "{name}", "--auto-login", "--prune")
	w.run(0, "--kubeconfig", other, "--sso-role", "Viewer")
	w.run(0, "--dry-run", "--region", "us-west-2")
	w.run(1, "--sso-role", "Mistyped")

	awstest.Unsetenv(t, "AWS_REGION")
	w.setAWSConfig(awstest.SSOSessionINI("work") + awstest.SSOSessionINI("home"))
	w.PutCluster(readyCluster("rose"))
	w.DeleteCluster(w.lilyARN)
	assert.Contains(t, w.run(0).stderr, "Repeating `eksauth sync --sso-session work --region eu-west-1 --region us-east-2 --exclude-role Viewer --context-name ")
	assert.Equal(t, []string{"orchid", "lily", "rose"}, w.contexts(), "--prune is not remembered")
	assert.Contains(t, w.config(w.path).Users[2].User.Exec.Args, "--auto-login")
	w.run(0, "--prune")
	assert.Equal(t, []string{"orchid", "rose"}, w.contexts())
	assert.Contains(t, w.run(0, "--kubeconfig", other).stdout, "added    rose.eu-west-1.111122223333.Viewer\n1 added")

	origin, isSynced := synced.OriginOf(w.config(w.path).Contexts[0].Context)
	require.True(t, isSynced)
	assert.Contains(t, fleet.CommandFor(origin, w.path, true).String(), "eksauth sync --prune --kubeconfig ")
	assert.Contains(t, fleet.CommandFor(origin, other, false).String(), "eksauth sync --sso-session work --region eu-west-1 --account 111122223333 --sso-role Admin --kubeconfig ")

	folder, err := os.UserConfigDir()
	require.NoError(t, err)
	requests, err := filepath.Glob(filepath.Join(folder, "eksauth", "sync", "*.json"))
	require.NoError(t, err)
	for _, path := range requests {
		saveKubeconfig(t, path, `{"regions": ["eu-w`)
	}
	assert.Contains(t, w.run(1).stderr, "it is damaged")
	w.sync(0)
}

func TestExecOptionsAreWrittenAndThenKept(t *testing.T) {
	w := newSyncWorld(t)
	t.Chdir(w.home)
	w.sync(0, "--sso-role", "Viewer", "--command", filepath.Join("bin", "eksauth"), "--auto-login", "--cache")
	w.sync(0)
	users := w.config(w.path).Users
	for _, user := range users {
		assert.Equal(t, filepath.Join(w.home, "bin", "eksauth"), user.User.Exec.Command, "a new entry gets the path too")
	}
	assert.Subset(t, users[0].User.Exec.Args, []string{"--auto-login", "--cache"})

	w.sync(0, "--auto-login=false", "--command", "eksauth")
	exec := w.config(w.path).Users[0].User.Exec
	assert.Equal(t, "eksauth", exec.Command)
	assert.NotContains(t, exec.Args, "--auto-login")
	assert.Contains(t, exec.Args, "--cache")
}

func TestATunnelSurvivesWhileTheClusterIsTheSame(t *testing.T) {
	for _, tlsName := range []string{"", "orchid.example.com"} {
		for _, fromEarlierRelease := range []bool{false, true} {
			w := newSyncWorld(t)
			if w.sync(0); fromEarlierRelease {
				w.downgrade()
			}
			w.edit("server: https://orchid.example.com\n", fmt.Sprintf("server: https://localhost:8443\n    tls-server-name: %q\n", tlsName))
			for _, ca := range []string{"Q0E=", "TkVX"} {
				w.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: "https://orchid.example.com", CA: ca})
				assert.NotContains(t, w.sync(0).stderr, "warning")
				cluster := w.config(w.path).Clusters[0].Cluster
				assert.Equal(t, []string{"https://localhost:8443", tlsName, ca}, []string{cluster.Server, cluster.TLSServerName, cluster.CertificateAuthorityData})
			}

			w.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: "https://new.example.com", CA: "TkVX"})
			assert.Contains(t, w.sync(0).stderr, "replaced the server https://localhost:8443")
			cluster := w.config(w.path).Clusters[0].Cluster
			assert.Equal(t, []string{"https://new.example.com", ""}, []string{cluster.Server, cluster.TLSServerName})
		}
	}
}

func TestSyncWritesProfiles(t *testing.T) {
	w := newSyncWorld(t)
	path, config := filepath.Join(w.home, ".aws", "config"), awstest.SSOSessionINI("work")+"[profile Viewer-111122223333]\noutput = json\n"
	w.setAWSConfig(config)
	flags := []string{"--write-profiles", "--exclude-account", otherAccount}
	assert.Contains(t, w.sync(0, append(flags, "--dry-run")...).stdout, "profile  Admin-111122223333\nProfiles: 1 added")
	assert.Equal(t, config, savedKubeconfig(t, path))

	run := w.sync(0, flags...)
	assert.Contains(t, run.stderr, `warning: profile "Viewer-111122223333" is there already`)
	assert.Contains(t, run.stderr, "set AWS_PROFILE to one of the profiles, such as Admin-111122223333")
	config += "\n[profile Admin-111122223333]\nsso_session = work\nsso_account_id = 111122223333\nsso_role_name = Admin\nregion = eu-west-1\n"
	assert.Equal(t, config, savedKubeconfig(t, path))

	assert.Contains(t, w.sync(0, flags...).stdout, "Profiles: 0 added, 1 already in")
	w.SetSSORoles(awstest.RoleARN("New"))
	w.run(0)
	assert.Equal(t, config, savedKubeconfig(t, path), "--write-profiles is not remembered")
}

// disable has a region answer an account as if the account had not enabled it.
func (w syncWorld) disable(region, account string) {
	w.InjectFunc(func(call awstest.Call) awstest.Fault {
		if call.Region == region && strings.Contains(call.Caller, account) {
			return awstest.RegionDisabled
		}
		return 0
	})
}

func TestARegionThatIsNotEnabledIsASkip(t *testing.T) {
	w := newSyncWorld(t)
	w.sync(0)
	w.disable("eu-west-1", awstest.Account)
	const skip = "skipped  account 111122223333: it has not enabled the region eu-west-1\n"
	assert.Equal(t, skip+"0 added, 0 changed, 0 removed, 1 skipped, 1 unchanged in "+w.path+"\n", w.sync(0, "--prune").stdout)

	// STS in that region does not know a profile's keys either.
	awstest.Unsetenv(t, "AWS_REGION")
	w.setAWSConfig("[profile a]\nregion = us-west-2\n" + w.AddUser(awstest.User{Name: "ann"}).INI())
	assert.Contains(t, w.run(0, "--profile", "a", "--region", "eu-west-1", "--region", "us-east-2").stdout, skip)
	assert.Contains(t, w.run(0, "--profile", "a", "--region", "eu-west-1").stdout, skip)
	w.Inject("GetCallerIdentity", awstest.RegionDisabled, awstest.Always)
	assert.Contains(t, w.run(1, "--profile", "a", "--region", "eu-west-1").stderr, "InvalidClientTokenId", "keys that no region knows")
}

func TestSyncReadsTheKubeconfigBeforeItAsksAWS(t *testing.T) {
	w := newSyncWorld(t)
	saveKubeconfig(t, w.path, "clusters: [\n")
	assert.Contains(t, w.sync(1).stderr, w.path+": line ")
	assert.Zero(t, w.Count(""))
}

func TestAResultPastTheLimitGivesTheCountAndTheFlags(t *testing.T) {
	w := newSyncWorld(t)
	for _, c := range []struct{ inFile, inEachCA int }{{0, 9 << 20}, {16<<20 - 100, 4}} {
		text := "#" + strings.Repeat("-", c.inFile) + "\n"
		saveKubeconfig(t, w.path, text)
		for _, name := range []string{"orchid", "rose"} {
			w.PutCluster(awstest.Cluster{Name: name, Endpoint: "https://example.com", CA: strings.Repeat("A", c.inEachCA)})
		}
		assert.Regexp(t, "5 contexts were found.* 16 MiB\nhint: .*--region, --account, --sso-role, --exclude-account", w.sync(1).stderr)
		assert.Equal(t, len(text), len(w.text()))
	}
}

func TestSyncSaysEachThingOnceAndEscapesControlCharacters(t *testing.T) {
	w := newSyncWorld(t)
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	saveKubeconfig(t, filepath.Join(cache, "eksauth", "credentials"), "a file in the folder's place")
	w.SetAccountName(awstest.Account, "Shop\x1b[2J\nadded")
	w.PutCluster(awstest.Cluster{Name: "young", Status: "\x1b[2J"})
	run := w.sync(0, "--context-name", "{accountName}/{role}")
	assert.Equal(t, 1, strings.Count(run.stderr, "not caching credentials"), run.stderr)
	assert.Contains(t, run.stdout, `added    Shop\x1b[2J\nadded/Admin`)
	assert.NotContains(t, run.stdout+run.stderr+strings.Join(w.contexts(), ""), "\x1b")
}

func TestTheStatusLineMakesWayForAPrompt(t *testing.T) {
	var screen bytes.Buffer
	status := &statusLine{stderr: &screen, onTerminal: true}
	status.progress("Work", 1, 3)
	resume := status.pause()
	status.progress("Work", 2, 3)
	resume()
	status.progress("End", 0, 0)
	assert.Equal(t, "\rWork: 1 of 3\r            \r\rEnd", screen.String())
}
