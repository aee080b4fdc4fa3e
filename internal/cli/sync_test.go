package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

const (
	otherAccount = "444455556666"
	orchidAdmin  = "orchid.eu-west-1.111122223333.Admin"
	orchidViewer = "orchid.eu-west-1.111122223333.Viewer"
	lilyAdmin    = "lily.us-east-2.444455556666.Admin"
	otherAdmin   = "arn:aws:iam::" + otherAccount + ":role/Admin"
)

// syncWorld is logged in to two accounts. One has orchid and the roles Admin and Viewer, the other lily and Admin.
type syncWorld struct {
	updateWorld
	lilyARN string
}

func newSyncWorld(t *testing.T) syncWorld {
	w := syncWorld{updateWorld: newUpdateWorld(t)}
	lily := readyCluster("lily")
	lily.Account, lily.Region = otherAccount, "us-east-2"
	w.lilyARN = w.PutCluster(lily)
	w.SetSSORoles(awstest.RoleARN("Admin"), awstest.RoleARN("Viewer"), otherAdmin)
	w.SetAccountName(awstest.Account, "Shop")
	w.SetAccountName(otherAccount, "Blog: live")
	saveKubeconfig(t, filepath.Join(w.home, ".aws", "config"), awstest.SSOSessionINI("work"))
	_, err := w.StoreSSOLogin(w.home, "work", time.Hour)
	require.NoError(t, err)
	t.Setenv("AWS_MAX_ATTEMPTS", "1")
	return w
}

func (w syncWorld) run(code int, flags ...string) fileRun {
	w.t.Helper()
	run := runOnFiles(w.t, "", append([]string{"sync"}, flags...)...)
	require.Equal(w.t, code, run.code, run)
	return run
}

func (w syncWorld) sync(code int, flags ...string) fileRun {
	w.t.Helper()
	return w.run(code, append(flags, "--sso-session", "work", "--region", "eu-west-1", "--region", "us-east-2")...)
}

func (w syncWorld) contexts() (names []string) {
	for _, context := range w.config(w.path).Contexts {
		names = append(names, context.Name)
	}
	return names
}

func (w syncWorld) setAWSConfig(text string) {
	saveKubeconfig(w.t, filepath.Join(w.home, ".aws", "config"), text)
}

func (w syncWorld) text() string { return savedKubeconfig(w.t, w.path) }

func (w syncWorld) edit(old, replacement string) {
	require.Contains(w.t, w.text(), old)
	saveKubeconfig(w.t, w.path, strings.Replace(w.text(), old, replacement, 1))
}

func TestSyncWritesEachClusterAndRoleOnce(t *testing.T) {
	w := newSyncWorld(t)
	const added = "added    " + orchidAdmin + "\nadded    " + orchidViewer + "\nadded    " + lilyAdmin + "\n3 added, 0 changed, 0 removed, 0 skipped, 0 unchanged in "
	assert.Equal(t, added+w.path+" (dry run: nothing was written)\n", w.sync(0, "--dry-run").stdout)
	assert.NoDirExists(t, filepath.Dir(w.path))
	assert.Equal(t, []int{3, 6, 2}, []int{w.Count("GetRoleCredentials"), w.Count("ListClusters"), w.Count("DescribeCluster")})

	assert.Equal(t, fileRun{stdout: added + w.path + "\n", stderr: "next: choose a context, as in `kubectl config use-context " + orchidAdmin + "`\n"}, w.sync(0))
	config, text := w.config(w.path), w.text()
	assert.Equal(t, []int{2, 3}, []int{len(config.Clusters), len(config.Users)})
	assert.Empty(t, config.CurrentContext)

	assert.Equal(t, "0 added, 0 changed, 0 removed, 0 skipped, 3 unchanged in "+w.path+"\n", w.sync(0, "--prune").stdout)
	assert.Equal(t, text, w.text())
}

func TestTheFormatOfSyncsEntriesIsFrozen(t *testing.T) {
	w := newSyncWorld(t)
	w.run(0, "--sso-session", "work", "--sso-role", "Viewer") // in the environment's region
	const origin = `    extensions:
    - name: eksauth-sync
      extension:
        arn: arn:aws:eks:eu-west-1:111122223333:cluster/orchid
`
	const identity = origin + "        ssoSession: work\n        ssoRole: Viewer\n        ssoStartUrl: https://example.awsapps.com/start\n"
	assert.YAMLEq(t, `apiVersion: v1
kind: Config
clusters:
- name: orchid.eu-west-1.111122223333
  cluster:
    server: https://orchid.example.com
    certificate-authority-data: Q0E=
`+origin+`        endpoint: https://orchid.example.com
contexts:
- name: orchid.eu-west-1.111122223333.Viewer
  context:
    cluster: orchid.eu-west-1.111122223333
    user: orchid.eu-west-1.111122223333.sso:work:Viewer
`+identity+`        name: orchid.eu-west-1.111122223333.Viewer
users:
- name: orchid.eu-west-1.111122223333.sso:work:Viewer
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: eksauth
      args: [eks, get-token, --cluster-name, orchid, --region, eu-west-1, --sso-session, work, --sso-account, "111122223333", --sso-role, Viewer]
      installHint: This kubeconfig signs in with the eksauth CLI. Install it and put it on PATH.
`+identity, w.text())
}

func TestSyncKeepsWhatWasAddedByHand(t *testing.T) {
	w := newSyncWorld(t)
	w.update("--name", "orchid")
	w.sync(0)
	w.edit("- name: "+orchidViewer+"\n  context:\n", "- name: mine # daily\n  context:\n    namespace: apps\n")
	w.edit("      - Viewer\n", "      - Viewer\n      env:\n      - {name: AWS_PROFILE, value: outranked}\n")
	before := w.text()
	w.sync(0, "--prune")
	assert.Equal(t, before, w.text())

	rotated := readyCluster("orchid")
	rotated.CA = "TkVX"
	w.PutCluster(rotated)
	assert.Contains(t, w.sync(0).stdout, "changed  "+orchidAdmin+"\nchanged  mine\n0 added, 2 changed")
	assert.Equal(t, before, strings.Replace(w.text(), "TkVX", "Q0E=", 1))
	assert.Equal(t, "Q0E=", w.config(w.path).Clusters[0].Cluster.CertificateAuthorityData, "update-kubeconfig's entry is not sync's")
}

func TestSyncNamesContextsByATemplate(t *testing.T) {
	w := newSyncWorld(t)
	assert.Contains(t, w.sync(1, "--context-name", "{name}").stderr, "add {role} to it")
	assert.NoFileExists(t, w.path)

	w.sync(0)
	w.edit("users:", "current-context: "+lilyAdmin+"\nusers:")
	const template = "--context-name={accountName}/{name}@{role}"
	assert.Contains(t, w.sync(0, template).stdout, "changed  Shop/orchid@Admin (was "+orchidAdmin+")")
	assert.Equal(t, []string{"Shop/orchid@Admin", "Shop/orchid@Viewer", "Blog: live/lily@Admin"}, w.contexts())
	assert.Equal(t, "Blog: live/lily@Admin", w.config(w.path).CurrentContext)

	w.edit("- name: Shop/orchid@Viewer", "- name: mine")
	before := w.text()
	w.sync(0, template)
	w.sync(0)
	assert.Equal(t, before, w.text())
}

func TestSyncTouchesNoEntryOfOthers(t *testing.T) {
	w := newSyncWorld(t)
	w.update("--name", "orchid", "--alias", orchidAdmin)
	theirs := w.config(w.path)
	assert.Contains(t, w.sync(1).stderr, `another context already has the name "`+orchidAdmin)
	assert.Equal(t, []string{orchidAdmin, orchidViewer, lilyAdmin}, w.contexts())
	assert.Equal(t, theirs.Contexts[0], w.config(w.path).Contexts[0])

	w.update("--name", "orchid", "--alias", orchidViewer)
	w.DeleteCluster(orchidClusterARN)
	w.sync(0, "--prune")
	assert.Len(t, w.contexts(), 3, "one was never sync's, and one was taken over")

	w.edit("users:", "- {name: copy, context: {cluster: lily.us-east-2.444455556666, user: nobody}}\nusers:")
	before := w.text()
	w.PutCluster(awstest.Cluster{Name: "lily", Account: otherAccount, Region: "us-east-2", Endpoint: "https://new.example.com", CA: "Q0E="})
	assert.Contains(t, w.sync(1).stderr, `would change the server of the context "copy"`)
	assert.Equal(t, before, w.text())

	w.DeleteCluster(w.lilyARN)
	assert.Contains(t, w.sync(0, "--prune").stderr, "was left, since another context uses it")
	assert.Contains(t, w.text(), "https://lily.example.com")
}

func TestSyncGoesOnPastARoleThatMayNotLook(t *testing.T) {
	w := newSyncWorld(t)
	w.AddRole(awstest.Role{ARN: awstest.RoleARN("Viewer"), Allow: []string{}})
	w.AddRole(awstest.Role{ARN: otherAdmin, Allow: []string{}})
	w.PutCluster(awstest.Cluster{Name: "young", Status: "CREATING"})
	run := w.sync(0)
	assert.Equal(t, []string{orchidAdmin, orchidViewer}, w.contexts())
	assert.Contains(t, run.stdout, "skipped  role Viewer in 111122223333, role Admin in 444455556666: it may not list clusters in eu-west-1, us-east-2, so")
	assert.Regexp(t, "skipped  cluster young .*CREATING", run.stdout)

	w.AddRole(awstest.Role{ARN: awstest.RoleARN("Admin"), Allow: []string{"eks:ListClusters"}})
	w.AddRole(awstest.Role{ARN: otherAdmin})
	assert.Contains(t, w.sync(1).stderr, "access denied for eks:DescribeCluster")
	assert.Contains(t, w.contexts(), lilyAdmin, "the rest is written")

	w.AddRole(awstest.Role{ARN: awstest.RoleARN("Viewer"), Allow: []string{"eks:DescribeCluster"}})
	assert.Contains(t, w.sync(0).stdout, "3 unchanged", "one role lists, and the other describes")
}

func TestSyncPrunesOnlyWhatItCoveredAndAWSSaysIsGone(t *testing.T) {
	w := newSyncWorld(t)
	w.sync(0)
	w.edit("users:", "current-context: "+lilyAdmin+"\nusers:")
	before := w.text()
	w.DeleteCluster(w.lilyARN)
	w.SetSSORoles(awstest.RoleARN("Admin"), otherAdmin)

	assert.Contains(t, w.sync(0).stdout, "skipped  "+orchidViewer+", "+lilyAdmin+": its cluster or role is gone; --prune removes it")
	assert.Contains(t, w.sync(0, "--prune", "--dry-run").stdout, "removed  "+lilyAdmin)
	w.run(0, "--prune", "--sso-session", "work", "--region", "us-west-2")
	w.sync(0, "--prune", "--account", awstest.Account, "--sso-role", "Admin")
	w.addProfiles("ops")
	w.run(0, "--prune", "--profile", "ops", "--region", "us-east-2")
	for _, action := range []string{"ListAccounts", "ListAccountRoles", "ListClusters"} {
		w.Inject(action, awstest.ServerError, awstest.Always)
		w.run(1, "--prune", "--sso-session", "work", "--region", "us-east-2")
		w.ClearFaults()
	}
	w.Inject("ListAccountRoles", awstest.ServerError, awstest.Always)
	w.sync(1, "--prune")
	w.ClearFaults()
	w.AddRole(awstest.Role{ARN: otherAdmin, Allow: []string{}})
	w.sync(0, "--prune", "--sso-role", "Admin")
	require.Equal(t, before, w.text())

	w.AddRole(awstest.Role{ARN: otherAdmin})
	run := w.sync(0, "--prune")
	assert.Contains(t, run.stdout, "removed  "+orchidViewer+"\nremoved  "+lilyAdmin+"\n")
	assert.Contains(t, run.stderr, "was the current context")
	config := w.config(w.path)
	assert.Equal(t, []int{1, 1, 1}, []int{len(config.Clusters), len(config.Contexts), len(config.Users)})
	assert.Empty(t, config.CurrentContext)
}

func TestSyncOverProfiles(t *testing.T) {
	w := newSyncWorld(t)
	awstest.Unsetenv(t, "AWS_REGION")
	profile := func(name, region, account string) string {
		return fmt.Sprintf("[profile %s]\nregion = %s\n%s", name, region, w.AddUser(awstest.User{Name: "zoe", Account: account}).INI())
	}
	saveKubeconfig(t, filepath.Join(w.home, ".aws", "config"), "[profile settings]\nregion = eu-west-1\n"+
		profile("team/shop", "eu-west-1", awstest.Account)+profile("team/blog", "us-east-2", otherAccount))

	w.run(0, "--profile", "team/*", "--account", otherAccount)
	assert.Equal(t, []string{"lily.us-east-2.444455556666.team/blog"}, w.contexts())
	assert.Subset(t, w.config(w.path).Users[0].User.Exec.Args, []string{"get-token", "--profile", "team/blog"})

	run := w.run(0, "--profile", "*", "--profile", "team/shop", "--context-name", "{name}-{role}")
	assert.Contains(t, run.stdout, `skipped  profile "settings": it has no credentials`)
	assert.Equal(t, []string{"lily-zoe", "orchid-zoe"}, w.contexts())

	assert.Contains(t, w.run(1, "--profile", "settings").stderr, "no AWS credentials")
	assert.Contains(t, w.run(1, "--profile", "nope*").stderr, `no AWS profile matches "nope*"`)
}

func TestSyncReportsAnEndedLoginOnce(t *testing.T) {
	w := newSyncWorld(t)
	config := awstest.SSOSessionINI("work")
	for _, role := range []string{"Admin", "Viewer"} {
		config += fmt.Sprintf("[profile %s]\nsso_session = work\nsso_account_id = %s\nsso_role_name = %[1]s\n", role, awstest.Account)
	}
	saveKubeconfig(t, filepath.Join(w.home, ".aws", "config"), config)
	w.EndSSOLogins()
	for _, run := range []fileRun{w.sync(1), w.run(1, "--profile", "*")} {
		assert.Equal(t, 1, strings.Count(run.stderr, "eksauth login"), run.stderr)
	}
	assert.NoDirExists(t, filepath.Dir(w.path))
}

func TestSyncStaysInTheFileThatHasItsEntries(t *testing.T) {
	w := newSyncWorld(t)
	w.sync(0, "--sso-role", "Viewer")
	first := filepath.Join(w.home, "first")
	t.Setenv("KUBECONFIG", first+string(os.PathListSeparator)+w.path)
	w.sync(0)
	assert.Len(t, w.contexts(), 3)
	assert.NoFileExists(t, first)
}

func TestSyncRefusals(t *testing.T) {
	w := newSyncWorld(t)
	awstest.Unsetenv(t, "AWS_REGION")
	work := []string{"--sso-session", "work"}
	for line, want := range map[string]string{
		"":                                          "1 pass --region",
		"--sso-session home":                        "2 more than once",
		"--profile ops":                             "2 give one of --sso-session and --profile",
		"--region eu-west-1,us-east-2":              "2 repeat the flag",
		"--region= --region eu-west-1":              "2 --region is",
		"--sso-role= --sso-role Admin":              "2 --sso-role is empty",
		"--exclude-account Shop":                    "2 --exclude-account is not",
		"--sso-role Admin --exclude-role A*":        "2 both name Admin",
		"--kubeconfig -":                            "2 --kubeconfig",
		"--command /bin/aws":                        "2 --command names aws",
		"--account Shop":                            "2 --account is not",
		"--context-name {cluster}":                  "2 --context-name has a brace",
		"--context-name {profile}":                  "2 --context-name has {profile}",
		"--region eu-west-1 --sso-role admin":       `1 has no role "admin"`,
		"--region eu-west-1 --account 999999999999": `1 has no account "999999999999"`,
	} {
		run := runOnFiles(t, "", slices.Concat([]string{"sync"}, work, strings.Fields(line))...)
		code, text, _ := strings.Cut(want, " ")
		assert.Equal(t, code, fmt.Sprint(run.code), line)
		assert.Contains(t, run.stderr, text)
	}
	w.run(2, "--profile", "*", "--write-profiles")
	w.run(2, "--profile", "*", "--sso-role", "Admin")
	w.run(2, "--profile", "*", "--context-name", "{accountName}")
	assert.Contains(t, w.run(1, "--sso-session", "home").stderr, "home")
	assert.NoDirExists(t, filepath.Dir(w.path))
}
