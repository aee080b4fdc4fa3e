package doctor_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// page reads a page of the manual, whose account, host and folders stand for this patient's.
func (p *patient) page(path string) rig.Page {
	p.Install("kubectl")
	page := rig.ReadPage(p.t, path)
	page.StandsFor("111122223333", p.record.Account)
	page.StandsFor("0A1B2C.gr7.eu-west-1.eks.amazonaws.com", strings.TrimPrefix(orchid.Endpoint, "https://"))
	page.StandsFor("/usr/local/bin", p.Bin)
	return page
}

func TestTheReferencePage(t *testing.T) {
	p := newPatient(t)
	p.ssoProfile("ops")
	for _, name := range []string{"staging", "testing"} {
		p.addContext(name, "eksauth eks get-token --cluster-name orchid --region eu-west-1 --profile ops")
	}
	p.settle()
	p.page("docs/reference/doctor.md").Run(p.World)
}

func TestTheTroubleshootingGuide(t *testing.T) {
	p := newPatient(t)
	p.entry.CertificateAuthorityData = rig.NewAuthority(t).Base64()
	p.settle()
	p.page("docs/guides/troubleshooting.md").Section("Start with doctor").Run(p.World)
}

func TestDoctorRunsOnAStackThatExportsNothing(t *testing.T) {
	p := newPatient(t)
	p.Install("jq")
	p.settle()
	given, err := p.config.YAML()
	require.NoError(t, err)
	page := p.page("docs/guides/troubleshooting.md").Section("Run doctor on a stack")
	stack := p.YAMLStack("name: app\nruntime: yaml\n")
	page.StandsFor("pulumi stack export", "pulumi --cwd "+stack.Dir+" stack export")
	// The stack has a Kubeconfig of its own, and then one that it was given as a secret.
	for _, kubeconfig := range []string{`"${kc.kubeconfig}"`, fmt.Sprintf("{fn::secret: %q}", given)} {
		stack.SetProgram(`
name: app
runtime: yaml
resources:
  kc:
    type: eksauth:Kubeconfig
    properties: {clusterName: orchid, region: eu-west-1, authenticator: eksauth, clusterIdentifierInUse: true}
  prod:
    type: pulumi:providers:kubernetes
    properties: {clusterIdentifier: "${kc.clusterIdentifier}", kubeconfig: ` + kubeconfig + "}")
		stack.Up()
		page.Run(p.World)
	}
}

func TestTheGuideToGivingARoleAccess(t *testing.T) {
	p := newPatient(t)
	p.WriteFile(".aws/credentials", "[admin]\n"+p.keys.INI())
	p.DropKeys()
	role := aws.AddRole(awstest.Role{ARN: p.role("deployer"), Allow: []string{}})
	orchid.Refuse(role)
	p.settle()
	page := p.page("docs/guides/give-access.md")
	steps := page.Blocks("console")
	require.Len(t, steps, 4)

	page.RunBlock(p.World, steps[0])
	page.RunBlock(p.World, steps[1])
	// The rig has no AWS provider for Pulumi, so the test makes the entry that the pasted code describes.
	p.admit(role, role)
	aws.PutCluster(p.record)
	page.RunBlock(p.World, steps[2])
	page.RunBlock(p.World, steps[3])
}
