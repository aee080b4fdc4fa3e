package doctor_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// addContext adds a context on the cluster, whose user runs a command line.
func (p *patient) addContext(name, command string) {
	words := strings.Fields(command)
	block := authenticator.Exec{APIVersion: p.config.Users[0].User.Exec.APIVersion, Command: words[0], Args: words[1:]}
	p.config.Users = append(p.config.Users, kubeconfig.NamedUser{Name: name, User: kubeconfig.User{Exec: &block}})
	p.config.Contexts = append(p.config.Contexts,
		kubeconfig.NamedContext{Name: name, Context: kubeconfig.Context{Cluster: p.config.Clusters[0].Name, User: name}})
}

func TestAllReportsEachEKSContextAndAnEndedLoginOnce(t *testing.T) {
	p := newPatient(t)
	p.Install("kubectl")
	config := awstest.SSOSessionINI("work")
	var roles []string
	for _, role := range []string{"Admin", "Reader"} {
		roles = append(roles, aws.AddRole(awstest.Role{ARN: p.role(role)}))
		p.admit(p.role(role), p.role(role))
		config += fmt.Sprintf("\n[profile %s]\nsso_session = work\nsso_account_id = %s\nsso_role_name = %[1]s\n", role, p.record.Account)
	}
	aws.SetSSORoles(roles...)
	p.WriteFile(".aws/config", config)
	const token = " eks get-token --cluster-name orchid --region eu-west-1 "
	p.addContext("session", "eksauth"+token+"--sso-session work --sso-role Admin --sso-account "+p.record.Account)
	p.addContext("profile", "eksauth"+token+"--profile Reader")
	p.addContext("peer", "aws"+token+"--profile Admin")
	p.script("gke-gcloud-auth-plugin", "echo >ran")
	p.addContext("other-cloud", "gke-gcloud-auth-plugin")
	p.settle()

	output := p.Try("eksauth", "doctor", "--all")
	assert.Equal(t, 1, output.ExitCode)
	assert.Regexp(t, `^ok    orchid.eu-west-1  \d+:user/ann

fail  credentials: the SSO login to "work" has ended, or was never made \(3 contexts\)
        session
        profile
        peer
      seen for session: .*SSO login.*
      fix: sign in again:
        eksauth login --sso-session work

4 EKS contexts: 1 ok, 0 with a warning, 3 failed \(1 other context not examined\)
$`, output.Stdout)
	assert.Empty(t, output.Stderr)
	assert.Equal(t, 1, strings.Count(p.Try("eksauth", "doctor", "--all", "--json").Stdout, "eksauth login"))
	assert.NoFileExists(t, filepath.Join(p.Home, "ran"))

	require.Zero(t, p.Login("eksauth", "login", "--sso-session", "work", "--no-browser").ExitCode)
	text := p.Run("eksauth", "doctor", "--all", "--json")
	var survey doctor.Survey
	require.NoError(t, json.Unmarshal([]byte(text), &survey))
	require.Len(t, survey.Contexts, 4)
	for i, signer := range []string{":user/ann", "assumed-role/Admin/", "assumed-role/Reader/", "assumed-role/Admin/"} {
		c := survey.Contexts[i]
		assert.Equal(t, doctor.OK, c.Status, c.Name)
		assert.Contains(t, c.Signer, signer)
		assert.Contains(t, report{c.Checks}.of("access-entry"), "has an access entry")
		p.Run("kubectl", "auth", "whoami", "--context", c.Name)
	}
	for _, secret := range aws.SSOSecrets() {
		assert.NotContains(t, text, secret)
	}
}

func TestAllFailsWithNothingToExamine(t *testing.T) {
	p := newPatient(t)
	p.user.Exec.Command, p.user.Exec.Args = "gke-gcloud-auth-plugin", nil
	p.settle()
	output := p.Try("eksauth", "doctor", "--all")
	assert.Equal(t, 1, output.ExitCode)
	assert.Regexp(t, `^fail  config: no context in\s+\S+\s+is\s+for\s+EKS`, output.Stdout)

	p.WriteFile(".kube/config", "apiVersion: v2\n")
	output = p.Try("eksauth", "doctor", "--all", "--json")
	assert.Equal(t, 1, output.ExitCode)
	assert.True(t, json.Valid([]byte(output.Stdout)))
	assert.Contains(t, output.Stdout, "line 1: ")
	assert.Equal(t, 2, p.Try("eksauth", "doctor", "--all", "--context", "prod").ExitCode)
	for _, args := range [][]string{{"--all", "prod"}, {"prod", "--context", "dev"}, {"prod", "dev"}, {""}, {"--lookup-profile", ""}} {
		assert.Equal(t, 2, p.Try("eksauth", append([]string{"doctor"}, args...)...).ExitCode, args)
	}
}

// The profile has both keys and a process. The AWS CLI takes the process, and the Go SDK the keys.
func TestDoctorAsksEKSAsTheBlocksOwnProgramWould(t *testing.T) {
	for _, command := range []string{"aws eks get-token --cluster-name", "eksauth eks get-token --cluster-name", "eksauth token -i", "aws-iam-authenticator token -i"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			p := newPatient(t)
			p.DropKeys()
			// Only whoever signs may read from EKS.
			other := aws.AddUser(awstest.User{Name: "bob", Account: p.record.Account, Allow: []string{}})
			inFile, fromProcess, source := p.keys, other, "keys"
			if strings.Contains(command, "get-token") {
				inFile, fromProcess, source = other, p.keys, "credential_process"
			}
			p.script("helper", fmt.Sprintf(`echo '{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q}'`, fromProcess.AccessKeyID, fromProcess.SecretAccessKey))
			p.Link("sh", "/bin/sh")
			words := strings.Fields(command + " orchid --region eu-west-1")
			p.user.Exec.Command, p.user.Exec.Args = words[0], words[1:]
			p.user.Exec.Env = []authenticator.EnvVar{
				{Name: "AWS_PROFILE", Value: "ops"},
				{Name: "AWS_CONFIG_FILE", Value: p.WriteFile("team.ini", "[profile ops]\ncredential_process = helper\n"+inFile.INI())},
			}
			p.settle()

			r := p.agree()
			assert.Regexp(t, `^ok .*user/ann signs, with credentials from .*`+source+`.* \(by the exec block's AWS_PROFILE\)`, r.of("credentials"))
			assert.Regexp(t, `^ok .*user/ann has an access entry`, r.of("access-entry"))
		})
	}
}

func TestSyncCuresWhatAllFindsInItsContexts(t *testing.T) {
	p := newPatient(t)
	p.Install("kubectl")
	p.DropKeys()
	p.ssoProfile("ops")
	p.logIn()
	rotated := p.record
	rotated.CA = rig.NewAuthority(t).Base64()
	aws.PutCluster(rotated)
	var gone []string
	for _, name := range []string{"fern", "moss"} {
		gone = append(gone, aws.PutCluster(awstest.Cluster{Name: name, Account: p.record.Account, Endpoint: "https://" + closedPort, CA: p.record.CA}))
	}
	p.Run("eksauth", "sync", "--sso-session", "work", "--account", p.record.Account, "--region", awstest.Region)
	p.Run("eksauth", "update-kubeconfig", "--name", "fern", "--region", awstest.Region, "--profile", "ops", "--alias", "by hand")
	aws.PutCluster(p.record)
	aws.DeleteCluster(gone[0])
	aws.DeleteCluster(gone[1])

	text := p.Try("eksauth", "doctor", "--all").Stdout
	assert.Contains(t, text, "fail  endpoint: the cluster has been deleted (2 contexts)")
	assert.Contains(t, text, "4 EKS contexts: 0 ok, 0 with a warning, 4 failed")
	commands := regexp.MustCompile(`(?m)^ +(?:eksauth|kubectl) (?:.*\\\n)*.*`).FindAllString(text, -1)
	require.Len(t, commands, 3, text)
	assert.Regexp(t, `eksauth sync .*--prune`, text)
	for _, command := range commands {
		p.Run("/bin/sh", "-c", command)
	}
	assert.Regexp(t, `^ok    orchid\S* +\d+:role/ops\n\n1 EKS context: 1 ok`, p.Run("eksauth", "doctor", "--all"))
	p.Run("eksauth", "doctor", strings.TrimSpace(p.Run("kubectl", "config", "get-contexts", "--output", "name")))
}

func TestAllShowsProgressOnATerminal(t *testing.T) {
	p := newPatient(t)
	p.addContext("second", "eksauth token -i orchid --region eu-west-1")
	p.settle()
	screen := p.OnTerminal(p.Command("eksauth", "doctor", "--all")).Wait().Stdout
	assert.Regexp(t, `^\rreading the kubeconfig *\rexamining contexts: 0 of 2\r.*1 of 2\r.*2 of 2\r +\r.*ok`, screen)
}
