package doctor_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
)

func assertAllOK(t *testing.T, r report) {
	t.Helper()
	require.Len(t, r.checks, 12)
	for _, check := range r.checks {
		assert.Equal(t, doctor.OK, check.Status, line(check))
	}
	assert.Contains(t, r.of("authentication"), "Kubernetes user ann, in the groups viewers, system:authenticated")
	assert.Contains(t, r.of("access-entry"), "AmazonEKSViewPolicy (the whole cluster)")
}

func TestEveryAuthenticatorPasses(t *testing.T) {
	for _, program := range authenticator.Authenticators() {
		t.Run(string(program), func(t *testing.T) {
			p := newPatient(t)
			p.Install("kubectl", "helm")
			p.InstallPulumi()
			role := aws.AddRole(awstest.Role{ARN: p.role("team/deployer")})
			p.admit(role, p.role("deployer"))
			p.use(authenticator.Login{Authenticator: program, Identity: identity.Identity{RoleARN: role}})
			p.settle()

			r := p.examine()
			assertAllOK(t, r)
			assert.Regexp(t, `assumed-role/deployer/\S+ signs, with credentials from role .*the keys in the environment`, r.of("credentials"))
			assert.Contains(t, r.of("access-entry"), role)
		})
	}
}

func TestTheAWSCLIsOwnKubeconfigPasses(t *testing.T) {
	p := newPatient(t)
	p.Install("kubectl", "helm")
	p.WriteFile(".aws/credentials", "[ops]\n"+p.keys.INI())
	p.DropKeys()
	aws.PutCluster(p.record)
	p.Run("aws", "eks", "update-kubeconfig", "--name", "orchid", "--region", awstest.Region, "--profile", "ops")

	r := p.examine()
	assertAllOK(t, r)
	assert.Contains(t, r.of("credentials"), `user/ann signs, with credentials from the keys in profile "ops" (by the exec block's AWS_PROFILE)`)
}

func TestAnSSORolesEntryIsFoundOnALaterPage(t *testing.T) {
	p := newPatient(t)
	for _, other := range []string{"a", "b", "c", "AWSReservedSSO_Ops"} {
		p.admit(p.role(other), p.role(other))
	}
	role := aws.AddRole(awstest.Role{ARN: p.role("aws-reserved/sso.amazonaws.com/eu-west-1/AWSReservedSSO_Ops_0a1b2c")})
	p.admit(role, p.role("AWSReservedSSO_Ops_0a1b2c"))
	p.signAs(aws.AddSession(role, "ann@example.com", time.Hour))
	p.settle()
	assert.Contains(t, p.examine().of("access-entry"), "ok access-entry: authentication mode API: "+role+" has an access entry")
}

func TestWhatCannotBeCheckedIsSkipped(t *testing.T) {
	p := newPatient(t)
	p.signAs(aws.AddUser(awstest.User{Name: "ann", Account: p.record.Account, Allow: []string{}}))
	p.settle()
	r := p.examine()
	assert.Zero(t, r.firstFault())
	assert.Regexp(t, `^skip .* no IAM permission to look.* => allow eks:DescribeCluster`, r.of("access-entry"))
	assert.Regexp(t, `^skip .* kubectl is not on PATH`, r.of("kubectl-skew"))
	assert.Regexp(t, `^skip .* helm is not on PATH`, r.of("helm-skew"))
}

func TestTheJSONShapeAndThePlainText(t *testing.T) {
	p := newPatient(t)
	p.config.CurrentContext = "gone"
	p.settle()
	flags := []string{"doctor", "--kubeconfig", ".kube/config", "--context", p.config.Contexts[0].Name}

	var shape map[string][]map[string]string
	require.NoError(t, json.Unmarshal([]byte(p.Run("eksauth", append(flags, "--json")...)), &shape))
	require.Len(t, shape, 1)
	assert.Equal(t, map[string]string{"id": "region", "status": "ok", "detail": "eu-west-1", "fix": ""}, shape["checks"][3])

	text := p.Run("eksauth", flags...)
	assert.Equal(t, "ok    region          eu-west-1", strings.Split(text, "\n")[3])
	assert.NotContains(t, text, "\x1b")
	assert.Equal(t, 2, p.Try("eksauth", "doctor", "--context", "").ExitCode)
}
