package cli

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// saveEntry saves entries for orchid under the AWS CLI's names. exec is the inside of a flow mapping.
func (w updateWorld) saveEntry(server, exec string) {
	saveKubeconfig(w.t, w.path, strings.NewReplacer("ARN", `"`+orchidClusterARN+`"`, "SERVER", server, "EXEC", exec).Replace(`clusters:
- {name: ARN, cluster: {server: "SERVER"}}
contexts:
- {name: ARN, context: {cluster: ARN, user: ARN}}
users:
- {name: ARN, user: {exec: {apiVersion: client.authentication.k8s.io/v1beta1, EXEC}}}
`))
}

// paired returns a context's server, and how it signs.
func (w updateWorld) paired(context string) (string, authenticator.Invocation) {
	list, _, err := kubeconfig.OpenList("")
	require.NoError(w.t, err)
	selected, err := list.Resolve(context)
	require.NoError(w.t, err)
	block, err := authenticator.ParseExec(*selected.User.Value.Exec)
	require.NoError(w.t, err)
	return selected.Cluster.Value.Server, block
}

func (w updateWorld) addProfiles(names ...string) {
	var text string
	for _, name := range names {
		text += "[" + name + "]\n" + w.AddUser(awstest.User{Name: name}).INI()
	}
	saveKubeconfig(w.t, filepath.Join(w.home, ".aws", "credentials"), text)
}

const (
	orchidServer = "https://orchid.example.com"
	awsBlock     = "command: aws, args: [eks, get-token, --cluster-name, orchid]"
)

func TestUpdateKubeconfigKeepsTheRulesOfTheBlockThatItReplaces(t *testing.T) {
	w := newUpdateWorld(t)
	for exec, verb := range map[string]string{
		awsBlock: "eks",
		"command: eksauth, args: [eks, get-token, --cluster-name, orchid]":                       "eks",
		"command: team-login, args: [token]":                                                     "eks",
		"command: eksauth, args: [token, --cluster-name, orchid]":                                "token",
		"command: aws-iam-authenticator, args: [token, -i, orchid]":                              "token",
		"command: sh, args: [-c, aws-iam-authenticator token -i orchid]":                         "token",
		"command: aws-vault, args: [exec, ops, --, eksauth, token, -i, orchid]":                  "token",
		"command: pulumi, args: [plugin, run, --kind, resource, eksauth, --, token, -i, orchid]": "token",
	} {
		for _, target := range []string{"--name=orchid", "--name=" + orchidClusterARN, "--all"} {
			w.saveEntry(orchidServer, exec)
			_, config := w.update(target)
			assert.Equal(t, verb, config.Users[0].User.Exec.Args[0], exec)
		}
	}
}

func TestUpdateKubeconfigGivesAnotherSignerAUserOfItsOwn(t *testing.T) {
	w := newUpdateWorld(t)
	w.addProfiles("ro", "admin")
	profileOf := func(context string) string {
		_, signing := w.paired(context)
		return signing.Profile
	}
	w.update("--name", "orchid", "--profile", "ro", "--alias", "ro")
	run, _ := w.update("--name", "orchid", "--profile", "admin", "--alias", "admin")
	assert.Contains(t, run.stderr, `would change the signer of the context "ro"`)
	_, config := w.update("--name", "orchid")
	assert.Len(t, config.Clusters, 1)
	assert.Equal(t, []string{"ro", "admin", ""}, []string{profileOf("ro"), profileOf("admin"), profileOf(orchidClusterARN)})

	saved := savedKubeconfig(t, w.path)
	run, _ = w.update("--name", "orchid", "--profile", "admin", "--alias", "admin", "--keep-context")
	assert.Empty(t, run.stderr)
	assert.Equal(t, saved, savedKubeconfig(t, w.path))

	run, config = w.update("--name", "orchid", "--profile", "ro", "--alias", "ro-apps", "--namespace", "apps")
	assert.Empty(t, run.stderr)
	assert.Len(t, config.Users, 3, "the same signer shares a user")

	run, _ = w.update("--name", "orchid", "--profile", "admin", "--alias", "ro", "--user-alias", orchidClusterARN)
	assert.Contains(t, run.stderr, `also changes the signer of the context "ro-apps"`)
	assert.Equal(t, "admin", profileOf("ro-apps"), "it was asked for")
}

func TestUpdateKubeconfigLeavesAnotherContextItsTunnel(t *testing.T) {
	w := newUpdateWorld(t)
	const tunnel = "https://localhost:8443"
	w.saveEntry(tunnel, awsBlock)
	run, config := w.update("--name", "orchid", "--alias", "direct")
	assert.Contains(t, run.stderr, "would change the server of the context")
	assert.Len(t, config.Users, 1)
	kept, _ := w.paired(orchidClusterARN)
	written, _ := w.paired("direct")
	assert.Equal(t, []string{tunnel, orchidServer}, []string{kept, written})

	run, _ = w.update("--name", "orchid")
	assert.Contains(t, run.stderr, "replaced the server "+tunnel)
}

func TestUpdateKubeconfigMindsTheContextsOfOtherFiles(t *testing.T) {
	w := newUpdateWorld(t)
	w.addProfiles("admin")
	w.saveEntry(orchidServer, awsBlock+", env: [{name: HTTPS_PROXY, value: by-hand}]")
	other := saveKubeconfig(t, filepath.Join(w.home, "other"), "contexts:\n- {name: apps, context: {cluster: '"+orchidClusterARN+"', user: '"+orchidClusterARN+"'}}\n")
	t.Setenv("KUBECONFIG", other+string(filepath.ListSeparator)+w.path)
	w.update("--name", "orchid", "--profile", "admin")
	_, kept := w.paired("apps")
	_, written := w.paired(orchidClusterARN)
	assert.Equal(t, []string{"", "admin"}, []string{kept.Profile, written.Profile})
	assert.Equal(t, "by-hand", written.Env["HTTPS_PROXY"])
}

func TestUpdateKubeconfigKeepsTheVariablesThatTheEntryStillNeeds(t *testing.T) {
	w := newUpdateWorld(t)
	w.addProfiles("mine")
	ops := w.AddUser(awstest.User{Name: "ops"})
	team := saveKubeconfig(t, filepath.Join(w.home, "team"), "[profile ops]\n"+ops.INI()+"[profile ops2]\n"+ops.INI())
	w.saveEntry(orchidServer, awsBlock+", env: [{name: AWS_PROFILE, value: ops}, {name: AWS_CONFIG_FILE, value: '"+team+"'}]")
	for _, profile := range []string{"ops", "ops2"} {
		w.update("--name", "orchid", "--profile", profile)
		_, signing := w.paired(orchidClusterARN)
		assert.Equal(t, map[string]string{"AWS_PROFILE": profile, "AWS_CONFIG_FILE": team}, signing.Env)
	}
	assert.Equal(t, ops.ARN, w.Calls("DescribeCluster")[0].Caller)

	run, _ := w.update("--name", "orchid", "--profile", "mine")
	assert.Contains(t, run.stderr, "removed AWS_CONFIG_FILE")

	w.saveEntry(orchidServer, awsBlock+", env: [{name: AWS_ACCESS_KEY_ID, value: AKIA}, {name: AWS_SECRET_ACCESS_KEY, value: hunter2}]")
	run, config := w.update("--name", "orchid", "--verbose")
	assert.Len(t, config.Users[0].User.Exec.Env, 2, "or someone else would sign")
	assert.NotContains(t, run.stdout+run.stderr, "hunter2")
}

func TestUpdateKubeconfigLooksUpAsTheRoleThatTheCallerAlreadyIs(t *testing.T) {
	w := newUpdateWorld(t)
	role := w.AddRole(awstest.Role{ARN: awstest.RoleARN("ci"), Trusts: []string{}})
	session := w.AddSession(role, "job", time.Hour)
	awstest.Setenv(t, session.Env()...)
	w.update("--name", "orchid", "--assume-role-arn", role)
	w.update("--name", "orchid", "--assume-role-arn", role, "--role-arn", role)
	assert.Equal(t, session.ARN, w.Calls("DescribeCluster")[1].Caller)
}

func TestUpdateKubeconfigInAJobWithAWebIdentity(t *testing.T) {
	w := newUpdateWorld(t)
	awstest.Unsetenv(t, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
	role := w.AddRole(awstest.Role{ARN: awstest.RoleARN("ci"), WebIdentityToken: "oidc", Trusts: []string{}})
	awstest.Setenv(t, "AWS_ROLE_ARN="+role, "AWS_WEB_IDENTITY_TOKEN_FILE="+saveKubeconfig(t, filepath.Join(w.home, "token"), "oidc"))
	w.update("--name", "orchid")
	_, config := w.update("--name", "orchid", "--assume-role-arn", role, "--role-arn", role)
	assert.Contains(t, w.Calls("DescribeCluster")[1].Caller, "assumed-role/ci/")
	assert.Contains(t, runOnFiles(t, "", config.Users[0].User.Exec.Args...).stdout, "k8s-aws-v1.")
}

func TestUpdateKubeconfigLooksAClusterUpOnceByItsEntrysRules(t *testing.T) {
	w := newUpdateWorld(t)
	awstest.Unsetenv(t, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
	// The AWS CLI takes this profile's SSO role, and `eksauth token` its keys.
	keys := w.AddUser(awstest.User{Name: "old"})
	saveKubeconfig(t, filepath.Join(w.home, ".aws", "credentials"), "[default]\n"+keys.INI())
	saveKubeconfig(t, filepath.Join(w.home, ".aws", "config"),
		awstest.SSOSessionINI("work")+"[default]\nsso_session = work\nsso_role_name = Admin\nsso_account_id = "+otherAccount+"\n")
	w.SetSSORoles(otherAdmin)
	_, err := w.StoreSSOLogin(w.home, "work", time.Hour)
	require.NoError(t, err)
	twin := readyCluster("orchid")
	twin.Account = otherAccount
	w.PutCluster(twin)
	w.saveEntry(orchidServer, "command: eksauth, args: [token, --cluster-name, orchid]")

	_, config := w.update("--name", "orchid")
	assert.Len(t, config.Users, 1)
	require.Len(t, w.Calls("DescribeCluster"), 1)
	assert.Equal(t, keys.ARN, w.Calls("DescribeCluster")[0].Caller)

	// A new entry gets the AWS CLI's rules, and so would sign in the other account.
	w.PutCluster(readyCluster("lily"))
	run := w.try("--all")
	assert.Equal(t, 1, run.code)
	assert.Regexp(t, `skipped lily: .*cluster/lily was found with the keys in .*, but its entry would sign with the SSO login`, run.stderr)
	assert.Len(t, w.config(w.path).Users, 1)

	_, config = w.update("--name", strings.Replace(orchidClusterARN, "111122223333", otherAccount, 1))
	require.Len(t, config.Users, 2)
	assert.Equal(t, []string{"token", "eks"}, []string{config.Users[0].User.Exec.Args[0], config.Users[1].User.Exec.Args[0]})

	w.Revoke(keys.AccessKeyID)
	assert.Equal(t, 1, w.try("--name", orchidClusterARN).code, "the SSO role does not stand in for the entry's keys")
}

func TestUpdateKubeconfigWarnings(t *testing.T) {
	w := newUpdateWorld(t)
	w.addProfiles("a", "b")
	for flags, want := range map[string]string{
		"--region us-east-1 --region eu-west-1":              "only the last --region, \"eu-west-1\", counts here; `eksauth sync`",
		"--profile a --profile b":                            "only the last --profile, \"b\", counts here; `eksauth sync`",
		"--role-arn arn:aws:iam::444455556666:role/deployer": "--role-arn is in account 444455556666, but the cluster that was found is in 111122223333",
	} {
		run, _ := w.update(append(strings.Fields(flags), "--name", "orchid")...)
		assert.Contains(t, run.stderr, want)
	}

	saveKubeconfig(t, filepath.Join(w.home, ".kube", "kuberc"),
		"apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\ncredentialPluginPolicy: DenyAll\n")
	t.Setenv("KUBECONFIG", "~/.kube/config")
	saveKubeconfig(t, w.path, "contexts:\n- {name: old, context: {namespace: 2031}}\n")
	run := w.try("--name", "orchid")
	assert.Zero(t, run.code)
	assert.Contains(t, run.stderr, "credentialPluginPolicy")
	assert.Contains(t, run.stderr, "kubectl does not expand the ~")
	assert.Contains(t, run.stderr, w.path+": kubectl cannot load this file: line 2")
}
