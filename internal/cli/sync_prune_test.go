package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// usePortal changes the portal that the session "work" stands for, and logs in to it if logIn is set.
func (w syncWorld) usePortal(startURL string, logIn bool, roles ...string) {
	w.setAWSConfig(strings.ReplaceAll(awstest.SSOSessionINI("work"), awstest.StartURL, startURL))
	if logIn {
		w.SetSSORoles(roles...)
		path, err := w.StoreSSOLogin(w.home, "work", time.Hour)
		require.NoError(w.t, err)
		saveKubeconfig(w.t, path, strings.ReplaceAll(savedKubeconfig(w.t, path), awstest.StartURL, startURL))
	}
}

// downgrade takes out of the markers what release 0.2.0 did not write.
func (w syncWorld) downgrade() {
	saveKubeconfig(w.t, w.path, regexp.MustCompile(`(?m)^ *(ssoStartUrl|endpoint): .*\n`).ReplaceAllString(w.text(), ""))
}

// copyContext puts a copy of a context, marker and all, first in the file.
func (w syncWorld) copyContext(name, copyName string) string {
	entry := regexp.MustCompile(`(?m)^- name: ` + regexp.QuoteMeta(name) + `\n(  context:\n(?:    .*\n)*)`).FindStringSubmatch(w.text())
	require.NotNil(w.t, entry, name)
	copied := "- name: " + copyName + "\n" + entry[1]
	w.edit("contexts:\n", "contexts:\n"+copied)
	return copied
}

const otherPortal = "https://other.awsapps.com/start"

func TestSyncLeavesAnotherPortalsEntries(t *testing.T) {
	w := newSyncWorld(t)
	w.usePortal(awstest.StartURL, true, awstest.RoleARN("Admin"))
	w.sync(0)

	w.usePortal(otherPortal, false)
	assert.Contains(t, w.sync(1, "--prune").stderr, "is from the portal", "both files store their login under one name")
	w.usePortal(otherPortal, true, otherAdmin)
	w.sync(0, "--prune")
	w.sync(0, "--prune", "--exclude-account", awstest.Account)
	assert.Equal(t, []string{orchidAdmin, lilyAdmin}, w.contexts())

	w.usePortal(awstest.StartURL+"/#", true, awstest.RoleARN("Viewer"))
	w.sync(0, "--prune")
	assert.Equal(t, []string{lilyAdmin, orchidViewer}, w.contexts())
}

func TestEntriesWithNoPortalGainItAndAreNeverRemovedOnAGuess(t *testing.T) {
	w := newSyncWorld(t)
	w.sync(0)
	current := w.text()
	w.downgrade()
	assert.Contains(t, w.sync(0).stdout, "3 unchanged")
	assert.YAMLEq(t, current, w.text())

	w.downgrade()
	w.SetSSORoles(awstest.RoleARN("Admin"))
	assert.Contains(t, w.sync(0, "--prune").stdout, "skipped  "+orchidViewer+", "+lilyAdmin+": this portal does not give its role")
	w.sync(0, "--prune", "--exclude-role", "Viewer", "--exclude-account", otherAccount)
	require.Len(t, w.contexts(), 3)

	w.SetSSORoles(awstest.RoleARN("Admin"), otherAdmin)
	w.sync(0, "--prune", "--exclude-account", otherAccount)
	assert.Equal(t, []string{orchidAdmin, orchidViewer}, w.contexts(), "this portal gives the excluded role")
	w.DeleteCluster(orchidClusterARN)
	w.sync(0, "--prune", "--account", awstest.Account)
	assert.Empty(t, w.contexts(), "what EKS says holds for every portal")
}

func TestAListingProvesNothing(t *testing.T) {
	w := newSyncWorld(t)
	const template = "--context-name={accountName}/{name}/{role}"
	w.sync(0, template)
	before := w.text()
	for _, action := range []string{"ListAccounts", "ListAccountRoles", "ListClusters"} {
		for fault, code := range map[awstest.Fault]int{awstest.Empty: 1, awstest.Foreign: 1, awstest.Incomplete: 0} {
			w.Inject(action, fault, awstest.Always)
			if run := w.sync(code, "--prune", template); code == 0 {
				assert.Contains(t, run.stdout, "3 unchanged", action)
			}
			require.Equal(t, before, w.text(), action, fault)
			w.ClearFaults()
		}
	}
}

func TestSyncKeepsWhatAnotherSyncWroteMeanwhile(t *testing.T) {
	w := newSyncWorld(t)
	w.sync(0)
	before := w.text()
	w.PutCluster(readyCluster("rose"))
	w.PutCluster(awstest.Cluster{Name: "lily", Account: otherAccount, Region: "us-east-2", Endpoint: "https://new.example.com", CA: "TkVX"})
	w.SetSSORoles(awstest.RoleARN("Admin"), awstest.RoleARN("Viewer"), awstest.RoleARN("New"), otherAdmin)
	w.sync(0)
	newer := w.text()

	// The slow run sees AWS as it was before all that, with lily deleted and not yet made again.
	saveKubeconfig(t, w.path, before)
	w.DeleteCluster(awstest.Cluster{Name: "rose"}.ARN())
	w.DeleteCluster(w.lilyARN)
	w.SetSSORoles(awstest.RoleARN("Admin"), awstest.RoleARN("Viewer"), otherAdmin)
	otherSync := sync.OnceFunc(func() { assert.NoError(t, os.WriteFile(w.path, []byte(newer), 0o600)) })
	w.InjectFunc(func(call awstest.Call) awstest.Fault {
		if call.Action == "DescribeCluster" {
			otherSync()
		}
		return 0
	})
	w.sync(0, "--prune")
	assert.Equal(t, newer, w.text())
}

func TestSyncNeverRemovesWhatWasMadeByHand(t *testing.T) {
	w := newSyncWorld(t)
	w.sync(0)
	copied := w.copyContext(orchidViewer, "mine")
	w.edit("- name: "+orchidAdmin+"\n", "- name: renamed\n")
	w.edit("      - us-east-2\n", "      - us-west-2\n")
	w.DeleteCluster(orchidClusterARN)
	w.DeleteCluster(w.lilyARN)
	for range 2 { // By the second run, the copy has no original beside it.
		run := w.sync(0, "--prune")
		assert.Contains(t, run.stdout, "skipped  mine: its cluster or role is gone, but it was copied by hand")
		assert.Contains(t, run.stdout, "skipped  "+lilyAdmin+": its cluster or role is gone, but its user was changed by hand")
		config := w.config(w.path)
		assert.Equal(t, []int{2, 2, 2}, []int{len(config.Clusters), len(config.Contexts), len(config.Users)})
	}

	w.PutCluster(readyCluster("orchid"))
	w.sync(0)
	assert.Equal(t, []string{"mine", lilyAdmin, orchidAdmin, orchidViewer}, w.contexts())
	assert.Contains(t, w.text(), copied)
}

func TestSyncMindsTheOtherFilesInKubeconfig(t *testing.T) {
	w := newSyncWorld(t)
	w.sync(0)
	synced := w.text()
	copied := w.copyContext(orchidViewer, "mine")
	saveKubeconfig(t, w.path, synced)
	firstText := "current-context: " + lilyAdmin + "\ncontexts:\n" + copied
	first := saveKubeconfig(t, filepath.Join(w.home, "first"), firstText)
	t.Setenv("KUBECONFIG", first+string(os.PathListSeparator)+w.path)
	w.SetSSORoles(awstest.RoleARN("Admin"))

	assert.Contains(t, w.sync(0, "--prune").stderr, first+` still has "`+lilyAdmin+`" as its current context`)
	assert.Equal(t, []string{orchidAdmin}, w.contexts())
	assert.Len(t, w.config(w.path).Users, 2, "the copy in the first file needs its user")
	assert.Equal(t, firstText, savedKubeconfig(t, first))
}

func TestWhatWasRemovedIsKeptInAPrivateKubeconfig(t *testing.T) {
	w := newSyncWorld(t)
	w.sync(0)
	w.edit("- name: "+orchidViewer+"\n  context:\n", "- name: "+orchidViewer+"\n  context:\n    namespace: apps\n")
	before := w.config(w.path)
	assert.NotContains(t, w.sync(0, "--prune", "--dry-run", "--exclude-role", "Viewer").stdout, "is kept")

	keptIn := func(flags ...string) string {
		match := regexp.MustCompile("What was removed is kept in (.*)\n").FindStringSubmatch(w.sync(0, append(flags, "--prune")...).stdout)
		require.NotNil(t, match)
		return match[1]
	}
	path := keptIn("--exclude-role", "Viewer")
	assert.NotEqual(t, path, keptIn("--exclude-account", otherAccount))
	kept := w.config(path)
	assert.Equal(t, before.Contexts[1:2], kept.Contexts)
	assert.Equal(t, before.Users[1:2], kept.Users)
	assert.Equal(t, before.Clusters[:1], kept.Clusters)
	if info, err := os.Stat(path); assert.NoError(t, err) && runtime.GOOS != "windows" {
		assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	}

	require.NoError(t, os.RemoveAll(filepath.Dir(path)))
	saveKubeconfig(t, filepath.Dir(path), "a file in the folder's place")
	text := w.text()
	assert.Contains(t, w.sync(1, "--prune", "--exclude-role", "Viewer").stderr, "cannot keep a copy")
	assert.Equal(t, text, w.text())
}

func TestExclusions(t *testing.T) {
	w := newSyncWorld(t)
	w.sync(0)
	assert.Contains(t, w.sync(0, "--exclude-role", "Viewer").stdout, "skipped  "+orchidViewer+": you excluded it; --prune removes it")
	assert.Contains(t, w.sync(0, "--prune", "--exclude-role", "viewer").stderr, `--exclude-role "viewer" matches no role`)
	require.Len(t, w.contexts(), 3)

	w.ResetCalls()
	w.sync(0, "--prune", "--exclude-role", "View*", "--exclude-account", otherAccount)
	config := w.config(w.path)
	assert.Equal(t, []int{1, 1, 1}, []int{len(config.Clusters), len(config.Contexts), len(config.Users)})
	assert.Equal(t, []int{1, 2}, []int{w.Count("ListAccountRoles"), w.Count("ListClusters")})

	w.setAWSConfig("[profile a]\n" + w.AddUser(awstest.User{Name: "ann"}).INI() + "[profile b]\n" + w.AddUser(awstest.User{Name: "bob"}).INI())
	w.run(0, "--profile", "*")
	w.run(0, "--profile", "*", "--prune", "--exclude-role", "bob")
	assert.Equal(t, []string{orchidAdmin, "orchid.eu-west-1.111122223333.a"}, w.contexts())
}
