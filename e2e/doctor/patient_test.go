// Package doctor_test runs `eksauth doctor` against a real API server, with real token programs.
package doctor_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

const viewPolicy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"

var (
	aws    *rig.AWS
	orchid *rig.Cluster
	// accounts numbers the AWS accounts. Each test has its own, and so its own EKS record of the one real cluster.
	accounts = make(chan string)
)

func TestMain(m *testing.M) {
	var scope rig.Scope
	defer scope.Close()
	aws = rig.StartAWS(&scope)
	orchid = rig.StartCluster(&scope, aws, "orchid")
	go func() {
		for n := 1; ; n++ {
			accounts <- fmt.Sprintf("%012d", n)
		}
	}()
	m.Run()
}

// patient is a machine with a working kubeconfig, ready to have one thing broken.
type patient struct {
	*rig.World
	t    *testing.T
	keys awstest.Keys
	// record is what EKS says of the cluster.
	record awstest.Cluster
	config kubeconfig.Config
	entry  *kubeconfig.Cluster
	user   *kubeconfig.User
}

func newPatient(t *testing.T) *patient {
	t.Helper()
	p := &patient{World: rig.NewWorld(t, aws, "eksauth", "aws", "aws-iam-authenticator"), t: t, record: orchid.Record()}
	p.record.Account = <-accounts
	p.signAs(aws.AddUser(awstest.User{Name: "ann", Account: p.record.Account}))
	p.admit(p.keys.ARN, p.keys.ARN)
	p.use(authenticator.Login{Authenticator: authenticator.EKSAuth})
	return p
}

func (p *patient) signAs(keys awstest.Keys) {
	p.keys = keys
	p.Setenv(keys.Env()...)
}

// admit gives a principal an access entry, and has the API server act on it.
func (p *patient) admit(principal, withoutPath string) {
	p.record.AccessEntries = append(p.record.AccessEntries,
		awstest.AccessEntry{PrincipalARN: principal, Policies: []awstest.AccessPolicy{{ARN: viewPolicy}}})
	orchid.Allow(withoutPath, "ann", "viewers")
}

// evict takes the user's access entry away.
func (p *patient) evict() {
	p.record.AccessEntries = nil
	orchid.Refuse(p.keys.ARN)
}

func (p *patient) role(name string) string {
	return "arn:aws:iam::" + p.record.Account + ":role/" + name
}

// use renders the kubeconfig that the Kubeconfig resource would.
func (p *patient) use(login authenticator.Login) {
	p.config = render.Settings{
		Target:     authenticator.Target{ClusterName: orchid.Name, Region: awstest.Region},
		Connection: render.Connection{Endpoint: orchid.Endpoint, CertificateAuthorityData: orchid.CA.Base64()},
		Login:      login,
	}.Config()
	p.entry, p.user = &p.config.Clusters[0].Cluster, &p.config.Users[0].User
}

// script puts a shell script on PATH, in place of any program of that name.
func (p *patient) script(name, text string) {
	path := p.WriteFile("scripts/"+name, "#!/bin/sh\n"+text+"\n")
	require.NoError(p.t, os.Chmod(path, 0o700))
	p.Link(name, path)
}

// settle tells EKS of the record, and saves the kubeconfig where kubectl looks.
func (p *patient) settle() {
	aws.PutCluster(p.record)
	text, err := p.config.YAML()
	require.NoError(p.t, err)
	p.WriteFile(".kube/config", text)
}

// report is what one run of doctor printed.
type report struct {
	checks []doctor.Check
}

func line(check doctor.Check) string {
	return fmt.Sprintf("%s %s: %s => %s", check.Status, check.ID, check.Detail, strings.ReplaceAll(check.Fix, "\n", " "))
}

func (r report) of(id string) string {
	return line(r.checks[slices.IndexFunc(r.checks, func(c doctor.Check) bool { return c.ID == id })])
}

func (r report) failed() bool { return doctor.Report{Checks: r.checks}.Failed() }

func (r report) firstFault() doctor.Check {
	for _, check := range r.checks {
		if check.Status == doctor.Fail || check.Status == doctor.Warn {
			return check
		}
	}
	return doctor.Check{}
}

// examine runs doctor, and holds it to what it promises of every run.
func (p *patient) examine() report {
	p.t.Helper()
	path := filepath.Join(p.Home, ".kube", "config")
	before, err := os.ReadFile(path)
	require.NoError(p.t, err)
	output := p.Try("eksauth", "doctor", "--json")
	after, err := os.ReadFile(path)
	require.NoError(p.t, err)
	assert.Equal(p.t, string(before), string(after))

	var parsed doctor.Report
	require.NoError(p.t, json.Unmarshal([]byte(output.Stdout), &parsed), output)
	assert.Empty(p.t, output.Stderr)
	assert.Equal(p.t, map[bool]int{true: 1, false: 0}[parsed.Failed()], output.ExitCode)
	for _, secret := range []string{bearer.Prefix, p.keys.AccessKeyID, p.keys.SecretAccessKey, "hunter2"} {
		assert.NotContains(p.t, output.Stdout, secret)
	}
	return report{parsed.Checks}
}

// paste runs a fix's last line in the user's shell, as the user would: filling in its blanks, answering its questions,
// and keeping the variables that it changes.
func (p *patient) paste(fix string) {
	p.t.Helper()
	command := strings.ReplaceAll(fix[strings.LastIndex(fix, "\n")+1:], " REGION", " "+awstest.Region)
	if strings.Contains(command, "eksauth login") {
		output := p.Login("/bin/sh", "-c", command+" --no-browser")
		require.Zero(p.t, output.ExitCode, output)
		return
	}
	shell := p.Command("/bin/sh", "-ec", "{ "+command+"\n} >&2; /usr/bin/env")
	if strings.Contains(command, "aws configure") {
		keys := p.newKeys()
		shell.Stdin = strings.NewReader(keys.AccessKeyID + "\n" + keys.SecretAccessKey + "\n\n\n")
	}
	output := rig.Capture(p.t, shell)
	require.Zero(p.t, output.ExitCode, "%s\n%s", command, output.Stderr)
	p.DropKeys()
	p.Setenv(strings.Split(strings.TrimSpace(output.Stdout), "\n")...)
}

// portal holds the SSO roles of every test so far, since the stand-in's portal has one user.
var portal struct {
	sync.Mutex
	roles []string
}

// newKeys makes a second set of keys for the user.
func (p *patient) newKeys() awstest.Keys {
	return aws.AddUser(awstest.User{Name: "ann", Account: p.record.Account})
}

// ssoProfile writes a profile for an SSO role of the same name, which the cluster admits.
func (p *patient) ssoProfile(name string) {
	role := aws.AddRole(awstest.Role{ARN: p.role(name)})
	p.admit(role, role)
	portal.Lock()
	defer portal.Unlock()
	portal.roles = append(portal.roles, role)
	aws.SetSSORoles(portal.roles...)
	p.WriteFile(".aws/config", awstest.SSOSessionINI("work")+
		fmt.Sprintf("\n[profile %s]\nsso_session = work\nsso_account_id = %s\nsso_role_name = %[1]s\n", name, p.record.Account))
}

func (p *patient) logIn() { p.paste("eksauth login --sso-session work") }

// nameByARN names the context as the AWS CLI does.
func (p *patient) nameByARN() {
	p.config.Contexts[0].Name, p.config.CurrentContext = p.record.ARN(), p.record.ARN()
}
