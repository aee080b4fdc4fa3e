package stack_test

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/examples/go/deploy"
	"github.com/pulumieksauth/pulumi-eksauth/internal/version"
)

func orchidValues() []string {
	return []string{"clusterName=orchid", "region=eu-west-1", "endpoint=" + orchid.Endpoint, "certificateAuthorityData=" + orchid.CA.Base64()}
}

// kubernetesProvider returns the state of a stack's one Kubernetes provider.
func kubernetesProvider(t *testing.T, stack *rig.Stack) apitype.ResourceV3 {
	t.Helper()
	return findResource(t, stack.Export(), func(resource apitype.ResourceV3) bool { return resource.Type == "pulumi:providers:kubernetes" })
}

func assertWiredAndProtected(t *testing.T, stack *rig.Stack) {
	t.Helper()
	provider := kubernetesProvider(t, stack)
	assert.True(t, provider.Protect)
	assert.Equal(t, "eksauth:"+strings.TrimPrefix(orchid.Endpoint, "https://"), provider.Inputs["clusterIdentifier"])
}

// unprotect does what examples/README.md says to do before a destroy.
func unprotect(t *testing.T, stack *rig.Stack) *rig.Stack {
	stack.Pulumi("state", "unprotect", string(kubernetesProvider(t, stack).URN), "--yes")
	return stack
}

// withAnotherCA is orchid's CA as EKS gives it during a rotation.
func withAnotherCA(t *testing.T) string {
	return (&rig.Authority{PEM: orchid.CA.PEM + rig.NewAuthority(t).PEM}).Base64()
}

func TestTheRepairExamplesUnderASavedPlan(t *testing.T) {
	t.Parallel()
	world := rig.NewWorld(t, aws, "eksauth")
	component := world.Example("repair-transform-ts")
	component.SetConfig(append(orchidValues(), "authenticator=eksauth")...)
	component.UpByPlan()
	uids := func() []string {
		return []string{orchid.UID(t, "hello-transform"), orchid.UID(t, "hello-transform-workload")}
	}
	before := uids()
	require.NotContains(t, before, "")
	assertWiredAndProtected(t, component)
	component.SetConfig("certificateAuthorityData=" + withAnotherCA(t))
	assert.Equal(t, []string{"update kubernetes prod-eks-k8s", "update kubernetes prod-provider"}, component.Up().Changes())
	assert.Equal(t, before, uids())
	assert.Contains(t, component.Outputs()["kubeconfig"], `"eksauth"`)

	app := world.Example("repair-ts")
	app.SetConfig("platformStack=organization/eksauth-repair-transform-ts/dev")
	app.UpByPlan()
	assert.NotEmpty(t, orchid.UID(t, "hello-repair"))
	assert.True(t, kubernetesProvider(t, app).Protect)

	// What protect does not stop: with no preview, the workloads go before the provider's turn comes.
	assert.NotZero(t, app.Try("destroy", "--skip-preview").ExitCode)
	assert.Empty(t, orchid.UID(t, "hello-repair"))
}

func TestARoleChangeInEachLanguage(t *testing.T) {
	t.Parallel()
	for language, c := range map[string]struct {
		create  func(*rig.World) *rig.Stack
		config  []string
		changes []string
	}{
		"typescript": {
			func(w *rig.World) *rig.Stack { return w.Example("typescript") },
			orchidValues(), []string{"update Kubeconfig prod", "update kubernetes prod"},
		},
		"go": {
			func(w *rig.World) *rig.Stack { return w.GoStack("eksauth-go", deploy.Program) },
			orchidValues(), []string{"update Kubeconfig prod", "update kubernetes prod"},
		},
		"yaml": {
			func(w *rig.World) *rig.Stack { return w.Example("yaml") },
			[]string{"clusterName=orchid", "region=eu-west-1", "roleArn=" + newRole("first")}, []string{"update Kubeconfig kc", "update kubernetes provider"},
		},
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			stack := c.create(rig.NewWorld(t, aws, "aws"))
			stack.SetConfig(c.config...)
			stack.UpByPlan()
			assertWiredAndProtected(t, stack)
			uid := orchid.UID(t, "hello-"+language)
			require.NotEmpty(t, uid)

			role := newRole("deployer-" + language)
			stack.SetConfig("roleArn=" + role)
			preview, up := stack.UpByPlan()
			assert.Equal(t, c.changes, preview.Changes())
			assert.Equal(t, c.changes, up.Changes())
			assert.Equal(t, uid, orchid.UID(t, "hello-"+language))
			assert.Contains(t, orchid.Accepted(), role)

			stack.Refresh("--expect-no-changes")
			assert.Empty(t, stack.Up().Changes())
			assert.NotZero(t, stack.Try("destroy", "--skip-preview=false").ExitCode)
			assert.Equal(t, uid, orchid.UID(t, "hello-"+language))
			unprotect(t, stack).Destroy()
			assert.Empty(t, orchid.UID(t, "hello-"+language))
		})
	}
}

func TestTwoStacksEachHaveTheirOwnRoleAndTakeANewCA(t *testing.T) {
	t.Parallel()
	world := rig.NewWorld(t, aws, "aws")
	platform, app := world.Example("two-stacks-platform"), world.Example("two-stacks-app")
	platformRole, appRole := newRole("platform"), newRole("app")
	platform.SetConfig("clusterArn="+orchid.ARN, "endpoint="+orchid.Endpoint, "certificateAuthorityData="+orchid.CA.Base64(), "roleArn="+platformRole)
	platform.Up()
	app.SetConfig("platformStack=organization/eksauth-platform/dev", "roleArn="+appRole)
	app.UpByPlan()
	assertWiredAndProtected(t, platform)
	assertWiredAndProtected(t, app)
	assert.Subset(t, orchid.Accepted(), []string{platformRole, appRole})
	uids := func() []string { return []string{orchid.UID(t, "hello-platform"), orchid.UID(t, "hello-app")} }
	before := uids()
	require.NotContains(t, before, "")

	rotating := withAnotherCA(t)
	platform.SetConfig("certificateAuthorityData=" + rotating)
	assert.Equal(t, []string{"update Kubeconfig kc", "update kubernetes provider"}, platform.Up().Changes())
	_, up := app.UpByPlan()
	assert.Equal(t, []string{"update Kubeconfig prod", "update kubernetes prod"}, up.Changes())
	assert.Empty(t, up.Warnings("prod"))
	assert.Contains(t, app.Outputs()["kubeconfig"], rotating)
	assert.Equal(t, before, uids())
}

func TestHelmWithNothingButPulumi(t *testing.T) {
	t.Parallel()
	world := rig.NewWorld(t, aws, "kubectl", "helm")
	stack := world.Example("helm-ts")
	stack.SetConfig("clusterName=orchid", "region=eu-west-1", "roleArn="+newRole("helm"))
	_, up := stack.UpByPlan()
	assert.Empty(t, up.Warnings("prod"))
	assertWiredAndProtected(t, stack)
	require.NotEmpty(t, orchid.UID(t, "hello-helm"))

	assert.Empty(t, stack.Outputs())
	kubeconfig := kubernetesProvider(t, stack).Inputs["kubeconfig"].(string)
	assert.NotContains(t, kubeconfig, world.Home)
	assert.NotContains(t, kubeconfig, version.String())
	world.Setenv("KUBECONFIG=" + world.WriteFile("kubeconfig", kubeconfig))
	assert.Equal(t, "hello from Helm", world.Run("kubectl", "get", "configmap", "hello-helm", "-o", "jsonpath={.data.greeting}"))
	assert.Contains(t, world.Run("helm", "list", "--short"), "hello")
	// These put the engine's flags before our subcommand.
	world.Setenv("PULUMI_OPTION_VERBOSE=3", "PULUMI_OPTION_LOGFLOW=true", "PULUMI_OPTION_LOGTOSTDERR=true")
	assert.Contains(t, world.Run("kubectl", "auth", "whoami"), "assumed-role/helm/EKSGetTokenAuth")

	// The other machine has only a newer plugin. On PATH, it serves the state's version too.
	other := rig.NewWorld(t, aws, "pulumi")
	other.InstallKubernetesProvider()
	other.Link("pulumi-resource-eksauth", rig.BuildPlugin(t, "9.0.0"))
	assert.Contains(t, other.Run("pulumi", "plugin", "run", "--kind", "resource", "eksauth", "--", "version"), "9.0.0")
	world.Link("pulumi", "/nonexistent")
	unprotect(t, stack.On(other)).Destroy()
	assert.Empty(t, orchid.UID(t, "hello-helm"))
}
