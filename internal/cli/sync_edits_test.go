package cli

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// signerOf runs a context's exec block as kubectl would, and returns who STS says signed, or "" if nobody did.
func (w updateWorld) signerOf(context string) string {
	config := w.config(w.path)
	for _, user := range config.Users {
		for _, named := range config.Contexts {
			if named.Name == context && named.Context.User == user.Name {
				return w.runBlock(user.User.Exec.Args, user.User.Exec.Variables())
			}
		}
	}
	return ""
}

func (w updateWorld) runBlock(args []string, env map[string]string) string {
	for name, value := range env {
		if old, isSet := os.LookupEnv(name); isSet {
			defer w.t.Setenv(name, old)
		} else {
			defer awstest.Unsetenv(w.t, name)
		}
		w.t.Setenv(name, value)
	}
	var credential struct{ Status struct{ Token string } }
	if json.Unmarshal([]byte(runOnFiles(w.t, "", args...).stdout), &credential) != nil {
		return ""
	}
	signer, err := w.WhoSigned(credential.Status.Token, regexp.MustCompile(`--cluster-name (\S+)`).FindStringSubmatch(strings.Join(args, " "))[1])
	require.NoError(w.t, err)
	return signer
}

func TestSyncSkipsAUserThatWasEditedToSignAsSomeoneElse(t *testing.T) {
	w := newSyncWorld(t)
	w.run(0, "--sso-role", "Admin", "--account", awstest.Account)
	written := w.text()
	const lastArg, command = "      - Admin\n", "command: eksauth\n      args:\n"
	for named, edit := range map[string][2]string{
		"(--role-arn)":                 {lastArg, lastArg + "      - --role-arn\n      - " + awstest.RoleARN("readonly") + "\n"},
		"(--sso-role)":                 {lastArg, "      - Viewer\n"},
		"(--region)":                   {"      - eu-west-1\n", "      - us-east-2\n"},
		"(--cluster-name)":             {"      - orchid\n", "      - lily\n"},
		"(the order of credentials)":   {"      - eks\n      - get-token\n", "      - token\n"},
		"(wrapper)":                    {command, "command: aws-vault\n      args:\n      - exec\n      - --\n      - eksauth\n"},
		"(exec)":                       {lastArg, lastArg + "      - --from-a-later-release\n"},
		"(as)":                         {"    exec:\n", "    as: viewer\n    exec:\n"},
		"(token)":                      {"    exec:\n", "    token: hunter2\n    exec:\n"},
		"from other AWS files than th": {lastArg, lastArg + "      env:\n      - {name: AWS_CONFIG_FILE, value: team}\n"},
	} {
		saveKubeconfig(t, w.path, written)
		w.edit(edit[0], edit[1])
		edited := w.text()
		for _, flags := range []string{"--auto-login --context-name {name}", "--prune --exclude-role Admin"} {
			run := w.run(0, strings.Fields("--sso-session work --region eu-west-1 --exclude-role Viewer "+flags)...)
			assert.Regexp(t, "^skipped  "+orchidAdmin+": .*"+regexp.QuoteMeta(named), run.stdout)
			require.Equal(t, edited, w.text(), named)
		}
	}
}

func TestASkippedContextStillFollowsItsCA(t *testing.T) {
	w := newSyncWorld(t)
	w.run(0, "--sso-role", "Viewer")
	w.edit("    exec:\n", "    as: nobody\n    exec:\n")
	edited := w.text()
	w.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: "https://orchid.example.com", CA: "TkVX"})
	w.run(0)
	assert.Equal(t, strings.Replace(edited, "Q0E=", "TkVX", 1), w.text())

	saveKubeconfig(t, w.path, edited[:strings.Index(edited, "users:")])
	assert.Contains(t, w.run(0).stdout, "changed  "+orchidViewer, "deleting the user has it written again")
}

func TestSyncKeepsTheFlagsThatAPersonAddedOrRemoved(t *testing.T) {
	w := newSyncWorld(t)
	w.run(0, "--sso-role", "Viewer", "--auto-login")
	w.edit("      - --auto-login\n", "      - --no-cache\n      - --debug\n      - --cli-read-timeout=5\n")
	w.edit("/v1beta1\n", "/v1\n      interactiveMode: Never\n")
	edited := w.text()
	assert.NotContains(t, w.run(0).stderr, "warning")
	assert.Equal(t, edited, w.text())
	w.run(0, "--auto-login")
	assert.Subset(t, w.config(w.path).Users[0].User.Exec.Args, []string{"--auto-login", "--no-cache", "--debug"})
}

func TestANameGivenByHandOutlivesARenamedAccountAndANewTemplate(t *testing.T) {
	w := newSyncWorld(t)
	w.run(0, "--context-name", "{accountName}/{role}")
	w.edit("- name: Shop/Admin\n", "- name: Store/Admin\n")
	for _, account := range []string{"Store", "Market"} {
		w.SetAccountName(awstest.Account, account)
		w.run(0)
		assert.Equal(t, []string{"Store/Admin", account + "/Viewer"}, w.contexts())
	}
	w.run(0, "--context-name", "{role}")
	assert.Equal(t, []string{"Store/Admin", "Viewer"}, w.contexts())
}

// useProject gives this shell a project's AWS config file, by a relative path. Its profile "dev" signs as "project".
func (w updateWorld) useProject() {
	saveKubeconfig(w.t, filepath.Join(w.home, "project", "aws"), "[profile dev]\n"+w.AddUser(awstest.User{Name: "project"}).INI())
	w.t.Chdir(filepath.Join(w.home, "project"))
	w.t.Setenv("AWS_CONFIG_FILE", "aws")
}

func (w updateWorld) leaveProject() {
	w.t.Chdir(w.home)
	awstest.Unsetenv(w.t, "AWS_CONFIG_FILE")
}

func TestSyncRecordsTheAWSFilesThatItRead(t *testing.T) {
	const orchid, rose = "orchid.eu-west-1.111122223333.dev", "rose.eu-west-1.111122223333.dev"
	w := newSyncWorld(t)
	w.setAWSConfig("[profile dev]\n" + w.AddUser(awstest.User{Name: "home"}).INI())
	usual := w.in("usual")
	w.run(0, "--profile", "dev", "--kubeconfig", usual.path)
	w.useProject()
	w.run(0, "--profile", "dev")
	w.PutCluster(readyCluster("rose"))
	w.run(0, "--kubeconfig", usual.path)
	assert.Contains(t, w.run(0, "--profile", "dev", "--kubeconfig", usual.path).stdout, "2 skipped")
	assert.NotContains(t, usual.text(), "AWS_CONFIG_FILE")

	w.leaveProject()
	w.run(0)
	assert.Contains(t, w.run(0, "--profile", "dev", "--prune", "--exclude-role", "home").stdout, "2 skipped")
	for _, context := range []string{orchid, rose} {
		assert.Contains(t, w.signerOf(context), "user/project")
	}
}

func TestAnEarlierReleasesEntryGainsTheFileThatItCannotSignWithout(t *testing.T) {
	w := newSyncWorld(t)
	w.useProject()
	w.run(0, "--profile", "dev")
	recorded := w.text()
	saveKubeconfig(t, w.path, regexp.MustCompile(`      env:\n.*\n.*\n`).ReplaceAllString(recorded, ""))
	run := w.run(0)
	assert.Contains(t, run.stdout, "1 changed")
	assert.NotContains(t, run.stderr, "warning")
	assert.YAMLEq(t, recorded, w.text())
}

func TestSyncPrintsOneLineForEachCause(t *testing.T) {
	w := newSyncWorld(t)
	var roles []string
	for i := range 12 {
		cluster := readyCluster("orchid")
		cluster.Account = fmt.Sprint(100000000000 + i)
		w.PutCluster(cluster)
		roles = append(roles, w.AddRole(awstest.Role{ARN: "arn:aws:iam::" + cluster.Account + ":role/Billing", Allow: []string{}}),
			w.AddRole(awstest.Role{ARN: "arn:aws:iam::" + cluster.Account + ":role/Lister", Allow: []string{"eks:ListClusters"}}))
	}
	w.SetSSORoles(roles...)
	run := w.sync(1)
	assert.Regexp(t, "^skipped  role Billing in 12 accounts: it may not list clusters in eu-west-1, us-east-2, .*\n0 added", run.stdout)
	assert.Equal(t, 1, strings.Count(run.stderr, "eksauth: "), run.stderr)
	assert.Contains(t, run.stderr, "and 8 more")
}

func TestARoleThatThePortalListsAndThenRefusesIsNeverPruned(t *testing.T) {
	w := newSyncWorld(t)
	w.sync(0)
	require.Zero(t, runOnFiles(t, "", "cache", "clear").code)
	standIn, err := url.Parse(w.URL)
	require.NoError(t, err)
	portal := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(standIn)
		if query := r.Out.URL.Query(); query.Has("role_name") && query.Get("account_id") == awstest.Account {
			query.Set("role_name", "InAClosedAccount")
			r.Out.URL.RawQuery = query.Encode()
		}
	}})
	defer portal.Close()
	t.Setenv("AWS_ENDPOINT_URL_SSO", portal.URL)
	run := w.run(1, "--prune")
	assert.Contains(t, run.stderr, "leave it out with --exclude-account "+awstest.Account+";")
	assert.NotContains(t, run.stderr, "profile")
	assert.Equal(t, 1, strings.Count(run.stderr, "eksauth: "), run.stderr)
	assert.Len(t, w.contexts(), 3)

	w.run(0, "--exclude-account", awstest.Account, "--prune")
	assert.Equal(t, []string{lilyAdmin}, w.contexts())
}
