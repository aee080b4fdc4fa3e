package audit_test

import (
	"encoding/base64"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/audit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// TestTheReferenceShowsEveryFinding makes one stack that earns each finding, and compares the page's samples.
func TestTheReferenceShowsEveryFinding(t *testing.T) {
	t.Parallel()
	const shared, namespaced, rotated, gatewayed, moved, pinned, legacy, vault, remote, byDefault = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	expired := "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte("https://sts.eu-west-1.amazonaws.com/?X-Amz-Date=20200101T000000Z"))
	refused := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("remote")})
	current := program{
		providers: []provider{
			{name: "prod", identifier: "ours", protected: true}, {name: "team", identifier: "ours", contextNamespace: "blue", protected: true},
			{name: "edge"}, {name: "office", identifier: "ours"}, {name: "staging", identifier: "ours"},
			{name: "pinned", identifier: "orchid"}, {name: "legacy"}, {name: "vault", secret: true, admitsNoIdentifier: true},
			{name: "remote", identifier: "ours", role: refused, more: map[string]any{"deleteUnreachable": true}}, {},
			{name: "old", kubeconfig: strings.Replace(provider{}.handWritten(), `"exec"`, `"token": "`+expired+`", "exec"`, 1)},
		},
		apps: []app{
			{id: "settings", form: plain, provider: shared}, {id: "flags", form: plain, provider: shared},
			{id: "cache", form: helmRelease, provider: shared}, {id: "metrics", form: helmChart, provider: shared},
			{id: "quotas", form: plain, provider: namespaced}, {id: "routes", form: plain, provider: rotated},
			{id: "printers", form: plain, provider: gatewayed}, {id: "fixtures", form: plain, provider: moved},
			{id: "limits", form: plain, provider: pinned}, {id: "policies", form: plain, provider: vault},
			{id: "banner", provider: legacy, custom: configMapThenRelease}, {id: "sensors", form: plain, provider: remote},
			{id: "database", form: helmRelease, kind: claimKind, provider: shared}, {id: "uploads", form: autoNamed, kind: claimKind, provider: shared},
			{id: "orchid", custom: standInForACluster},
		},
	}
	var failure error
	world := rig.NewWorld(t, aws, "eksauth")
	world.Run("eksauth", "update-kubeconfig", "--name", "lily", "--region", "eu-west-1")
	stack := world.GoStack("shop", func(ctx *pulumi.Context) error {
		if failure != nil {
			return failure
		}
		return current.run(ctx)
	})
	var printed []string
	audited := func(input string) {
		output := world.Try("eksauth", "audit", world.WriteFile("input.json", input))
		printed = append(printed, strings.Split(output.Stdout, "\n\n")...)
	}
	stack.Up()
	audited(stack.Export())
	orchid.Refuse(refused)
	audited(stack.Pulumi("refresh", "--preview-only", "--json"))
	orchid.Allow(refused, "remote", "system:masters")

	// The release fails this update, after the ConfigMap beside it has been made anew.
	current.providers[legacy].route = withBundle
	require.Contains(t, stack.Try("up").String(), "cannot re-use a name")

	current.apps[0].suffix, current.apps[1].value, current.apps[2].form, current.apps[3].unknownValue = "-v2", "second", absent, true
	current.providers[namespaced].contextNamespace = ""
	current.providers[rotated].route, current.providers[gatewayed].route = withBundle, throughGateway
	current.providers[moved].route, current.providers[pinned].route = toLily, toLily
	current.providers[remote].role = ""
	current.apps[12].revision, current.apps[13].value = "second", "fast"
	current.apps[14] = app{id: "worker", form: plain, provider: byDefault}
	audited(stack.Preview(previewFlags...).Stdout)
	failure = errors.New("a mistake in the program")
	audited(stack.Try("preview", previewFlags...).Stdout)

	page := rig.ReadPage(t, "docs/reference/audit.md")
	for _, id := range audit.FindingIDs() {
		assert.Contains(t, page.Section("`" + id + "`").Blocks("text")[0].Code, "  "+id, "the sample is of its finding")
	}
	for _, sample := range page.Blocks("text") {
		// In a sample, "…" stands for any text.
		matches := regexp.MustCompile(`(?s)\A` + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(sample.Code)), "…", ".*") + `\s*\z`).MatchString
		assert.True(t, slices.ContainsFunc(printed, matches), "audit did not print:\n%s", sample.Code)
	}
	t.Logf("audit printed:\n%s", strings.Join(printed, "\n\n"))
}

// standInForACluster has the type of pulumi-aws's cluster, which needs real AWS.
func standInForACluster(ctx *pulumi.Context, name string, _ pulumi.ResourceOption) error {
	return ctx.RegisterComponentResource("aws:eks/cluster:Cluster", name, new(pulumi.ResourceState))
}

func configMapThenRelease(ctx *pulumi.Context, name string, through pulumi.ResourceOption) error {
	var configMap pulumi.CustomResourceState
	inputs := pulumi.ToMap(map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": name}})
	if err := ctx.RegisterResource(configMapKind.token(), name, inputs, &configMap, through); err != nil {
		return err
	}
	inputs = pulumi.ToMap(map[string]any{"name": "queue", "chart": chart, "values": map[string]any{}})
	return ctx.RegisterResource(releaseType, "queue", inputs, new(pulumi.CustomResourceState), through, pulumi.DependsOn([]pulumi.Resource{&configMap}))
}
