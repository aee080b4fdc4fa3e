package signer_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// reported is a setup after a bug report against one of the peers. The profile is AWS_PROFILE's, or the default.
type reported struct {
	name string
	setup
	// signer is whom the AWS CLI signs as. If sdkSigner is set, the Go SDK signs as that identity instead.
	signer, sdkSigner string
}

func reportedSetups(m *machine) []reported {
	files := func(config, credentials string, env ...string) setup {
		keys := m.keysOf("p-process", true)
		return setup{env: append([]string{"AWS_PROFILE=p"}, env...), files: map[string]string{
			".aws/config": config, ".aws/credentials": credentials,
			"p.json": fmt.Sprintf(`{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q, "SessionToken": %q, "Expiration": "2031-01-01T00:00:00Z"}`+"\n",
				keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken),
		}}
	}
	const p, process = "[profile p]\n", "credential_process = helper p.json\n"
	portal := "sso_start_url = " + awstest.StartURL + "\nsso_region = " + awstest.SSORegion + "\n"
	keys, old := m.keysOf("p-config", false).INI(), "[p]\n"+m.keysOf("p-credentials", false).INI()
	role := "role_arn = " + awstest.RoleARN("p-role") + "\nrole_session_name = me\nsource_profile = base\n[profile base]\n" + m.keysOf("base-config", false).INI()
	exportedKeys := m.keysOf("env-keys", false)
	return []reported{
		{"SSO beside old keys", files(p+portal+"sso_account_id = "+awstest.Account+"\nsso_role_name = p-sso\n", old), "p-sso", "p-credentials"},
		{"keys beside a process", files(p+keys+process, ""), "p-process", "p-config"},
		{"a role in a pod", files(p+role, "", "AWS_ROLE_ARN="+awstest.RoleARN("env-web"), "AWS_ROLE_SESSION_NAME=pod",
			"AWS_WEB_IDENTITY_TOKEN_FILE="+m.Home+"/jwt"), "p-role", "env-web"},
		{"the SDK's short variables", files(p+keys, "", "AWS_ACCESS_KEY="+exportedKeys.AccessKeyID,
			"AWS_SECRET_KEY="+exportedKeys.SecretAccessKey), "p-config", "env-keys"},
		{"a portal beside a process", files(p+portal+process, ""), "p-process", ""},
		{"a source with no role", files(p+keys+"source_profile = base\n", ""), "p-config", ""},
		{"a source with keys and a role", files(p+role+"role_arn = "+awstest.RoleARN("base-role")+"\nsource_profile = base\n", ""), "p-role", ""},
		{"all indented, in a container", files(strings.ReplaceAll("\n"+p+"cli_pager =\n"+keys, "\n", "\n  "), "", m.container...), "p-config", ""},
		{"two spellings of default", setup{files: map[string]string{".aws/config": "[profile default]\nregion = us-east-1\n[default]\n" + keys}}, "p-config", ""},
		{"a # in another heading", files("[profile team#1]\n"+process+p+keys, ""), "p-config", ""},
		{"only aws_security_token", files("", "[p]\n"+strings.Replace(m.keysOf("p-credentials", true).INI(), "session_", "security_", 1)), "p-credentials", ""},
		{"an & in a process's argument", files(p+"credential_process = helper p.json --url https://idp.example/?a=1&b=2\n", ""), "p-process", ""},
	}
}

func TestReportedSetupsWithTheWholeAWSCLI(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "aws")
	for _, c := range reportedSetups(m) {
		theirs, ours := m.try(c.setup, m.program("aws", getToken(c.setup)...)), m.try(c.setup, m.program("eksauth", getToken(c.setup)...))
		assert.Contains(t, theirs.Signer, "/"+c.signer, "%s: %s", c.name, theirs.stderr)
		assert.Equal(t, []any{theirs.Signer, theirs.Steps}, []any{ours.Signer, ours.Steps}, "%s: %s", c.name, ours.stderr)
	}
}

// Where the two orders differ, a kubeconfig written for either peer keeps its user through both of our editors.
func TestEditingAKubeconfigNeverChangesWhoSignsIn(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "aws", "aws-iam-authenticator", "kubectl")
	rig.StartCluster(t, m.AWS, "orchid")
	m.Unsetenv("AWS_ENDPOINT_URL") // The peers' tokens must name AWS's own host.
	m.Setenv("AWS_REGION=" + awstest.Region)
	for _, c := range reportedSetups(m) {
		if c.sdkSigner == "" {
			continue
		}
		for peer, signer := range map[string]string{"awsCli": c.signer, "iamAuthenticator": c.sdkSigner} {
			m.try(c.setup, func(env []string) rig.Output {
				run := func(program string, args ...string) string {
					output := m.program(program, args...)(env)
					require.Zero(t, output.ExitCode, "%s, %s: %s", c.name, peer, output)
					return output.Stdout
				}
				whoami := func() string { return run("kubectl", "auth", "whoami", "-o", "jsonpath={.status.userInfo.username}") }
				update := []string{"update-kubeconfig", "--name", "orchid", "--region", awstest.Region}
				path := m.WriteFile(".kube/config", "")
				run("eksauth", append(update, "--authenticator", peer)...)
				before := whoami()
				require.Contains(t, before, "/"+signer, "%s, %s", c.name, peer)
				original, err := os.ReadFile(path)
				require.NoError(t, err)

				for _, edit := range [][]string{update, {"repair", "--write", "--authenticator", "eksauth"}} {
					m.WriteFile(".kube/config", string(original))
					run("eksauth", edit...)
					assert.Equal(t, "eksauth", run("kubectl", "config", "view", "-o", "jsonpath={.users[0].user.exec.command}"))
					assert.Equal(t, before, whoami(), "%s, %s, after %s", c.name, peer, edit[0])
				}
				return rig.Output{}
			})
		}
	}
}
