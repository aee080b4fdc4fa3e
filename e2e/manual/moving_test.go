package manual_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// newMover returns a reader whose kubectl uses the AWS CLI.
func newMover(t *testing.T) *reader {
	r := newReader(t, "moving-over.md")
	r.Install("aws")
	r.Run("aws", "eks", "update-kubeconfig", "--name", "orchid", "--region", awstest.Region)
	return r
}

func (r *reader) useNamespace(name string) {
	r.Run("kubectl", "config", "set-context", "--current", "--namespace", name)
	r.Run("kubectl", "create", "namespace", name)
}

const declareComponent = `const component = new eks.Cluster("prod", { name: "orchid" });` + "\n"

// usePulumiEKS gives the reader's program the stand-in for pulumi-eks. Its kubeconfig is kubectl's, with the given CA.
func (r *reader) usePulumiEKS(ca *rig.Authority) {
	kubeconfig := strings.Replace(r.Run("kubectl", "config", "view", "--raw", "--output", "json"), r.cluster.CA.Base64(), ca.Base64(), 1)
	r.WriteFile("orchid.json", fmt.Sprintf(`{"arn": %q, "kubeconfig": %s}`, r.cluster.ARN, kubeconfig))
	r.givens = fmt.Sprintf("import * as eks from %q;\n", rig.Root("bin", "js", "e2e", "rig", "pulumi_eks.js"))
}

func (r *reader) followSteps(part string, steps ...string) {
	for _, step := range steps {
		r.followPart(r.guide.Section(part).Section(step))
	}
}

func TestMovingOverFromAProviderOfYourOwn(t *testing.T) {
	const part = "From a provider of your own"
	r := newMover(t)
	r.useNamespace("apps")
	r.usePulumiEKS(r.cluster.CA)
	uid := r.deploy(declareComponent + r.guide.Section(part).Blocks("ts")[0].Code)
	r.followSteps(part, "1.")

	// The control: without the namespace, audit stops step 2.
	withNamespace := r.program
	r.save(strings.Replace(patched(t, r.program, r.guide.Section(part).Blocks("diff")[1].Code), `namespace: "apps",`, "", 1))
	skipped := r.audit()
	assert.Equal(t, 1, skipped.ExitCode)
	assert.Contains(t, skipped.Stdout, "namespace-changed")

	r.save(withNamespace)
	r.followSteps(part, "2.")
	assert.Equal(t, uid, r.uid())
	assert.Contains(t, r.Run("pulumi", "stack", "export"), "eksauth:127.0.0.1")
}

func TestMovingOverFromPulumiEKSsProvider(t *testing.T) {
	const part = "From pulumi-eks's provider"
	r := newMover(t)
	r.usePulumiEKS(r.cluster.CA)
	uid := r.deploy(declareComponent + r.guide.Section(part).Blocks("ts")[0].Code)
	awsAuth := r.cluster.UIDIn(t, "kube-system", "aws-auth")
	require.NotEmpty(t, awsAuth)
	r.followSteps(part, "1.", "2.")

	// The control: a new CA would still delete what the component deployed.
	r.usePulumiEKS(&rig.Authority{PEM: r.cluster.CA.PEM + rig.NewAuthority(t).PEM})
	unguarded := r.audit()
	assert.Equal(t, 1, unguarded.ExitCode)
	assert.Regexp(t, `same-cluster +provider "prod-eks-k8s"`, unguarded.Stdout)

	r.usePulumiEKS(r.cluster.CA)
	inside := r.guide.Section("The providers inside")
	r.save(strings.Replace(r.program, declareComponent, inside.Blocks("ts")[0].Code, 1))
	inside.Run(r.World)

	rotating := &rig.Authority{PEM: r.cluster.CA.PEM + rig.NewAuthority(t).PEM}
	r.usePulumiEKS(rotating)
	r.Run("pulumi", "up", "--yes", "--skip-preview")
	assert.Equal(t, uid, r.uid())
	assert.Equal(t, awsAuth, r.cluster.UIDIn(t, "kube-system", "aws-auth"))
	assert.Contains(t, r.Run("pulumi", "stack", "export"), rotating.Base64())
}

func TestMovingOverFromTheDefaultProvider(t *testing.T) {
	const part = "From the default provider"
	r := newMover(t)
	r.useNamespace("apps")
	uid := r.deploy(r.guide.Section(part).Blocks("ts")[0].Code)
	r.followSteps(part, "1.", "2.", "3.", "4.")
	assert.Equal(t, uid, r.uid())
	assert.NotContains(t, r.Run("pulumi", "stack", "export"), "kubernetes::default")
}

func TestMovingOffEksauth(t *testing.T) {
	r := newReader(t, "remove.md")
	r.Install("aws")
	r.Link("grep", onDevelopersPath(t, "grep"))
	r.Link("sort", onDevelopersPath(t, "sort"))
	r.guide.StandsFor("eksauth:"+strings.ToLower(orchidHost), "eksauth:"+strings.TrimPrefix(r.cluster.Endpoint, "https://"))
	uid := r.deploy(startingProgram(t))
	r.Run("eksauth", "update-kubeconfig", "--name", "orchid", "--region", awstest.Region)
	r.Run("kubectl", "config", "set-credentials", "bystander", "--token", "another-clusters-token")
	r.follow("1.", "2.")
	assert.Equal(t, uid, r.uid())
	assert.NotContains(t, r.Run("pulumi", "stack", "export", "--show-secrets"), "another-clusters-token")

	// With the plugin and the CLI gone, the stack and kubectl both still work.
	r.Run("pulumi", "plugin", "rm", "resource", "eksauth", "--yes")
	r.Link("eksauth", "/nonexistent")
	r.Run("pulumi", "up", "--yes", "--skip-preview", "--refresh", "--expect-no-changes")
	assert.Equal(t, uid, r.Run("kubectl", "get", "configmap", "greeting", "--output", "jsonpath={.metadata.uid}"))
}
