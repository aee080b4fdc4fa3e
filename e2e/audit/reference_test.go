package audit_test

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/audit"
)

// TestTheReferenceShowsEveryFinding makes one stack that earns each finding, and compares the page's samples.
func TestTheReferenceShowsEveryFinding(t *testing.T) {
	t.Parallel()
	const shared, namespaced, rotated, gatewayed, moved, pinned, legacy, vault = 0, 1, 2, 3, 4, 5, 6, 7
	expired := "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte("https://sts.eu-west-1.amazonaws.com/?X-Amz-Date=20200101T000000Z"))
	current := program{
		providers: []provider{
			{name: "prod", identifier: "ours", protected: true}, {name: "team", identifier: "ours", contextNamespace: "blue", protected: true},
			{name: "edge"}, {name: "office", identifier: "ours"}, {name: "staging", identifier: "ours"},
			{name: "pinned", identifier: "orchid"}, {name: "legacy"}, {name: "vault", secret: true},
			{name: "old", kubeconfig: strings.Replace(provider{}.handWritten(), `"exec"`, `"token": "`+expired+`", "exec"`, 1)},
		},
		apps: []app{
			{id: "settings", form: plain, provider: shared}, {id: "flags", form: plain, provider: shared},
			{id: "cache", form: helmRelease, provider: shared}, {id: "metrics", form: helmChart, provider: shared},
			{id: "quotas", form: plain, provider: namespaced}, {id: "routes", form: plain, provider: rotated},
			{id: "printers", form: plain, provider: gatewayed}, {id: "fixtures", form: plain, provider: moved},
			{id: "limits", form: plain, provider: pinned}, {id: "policies", form: plain, provider: vault},
			{id: "banner", provider: legacy, custom: configMapThenRelease},
		},
	}
	var failure error
	world := rig.NewWorld(t, aws, "eksauth")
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

	// The release fails this update, after the ConfigMap beside it has been made anew.
	current.providers[legacy].route = withBundle
	require.Contains(t, stack.Try("up").String(), "cannot re-use a name")

	current.apps[0].suffix, current.apps[1].value, current.apps[2].form, current.apps[3].unknownValue = "-v2", "second", absent, true
	current.providers[namespaced].contextNamespace = ""
	current.providers[rotated].route, current.providers[gatewayed].route = withBundle, throughGateway
	current.providers[moved].route, current.providers[pinned].route = toLily, toLily
	audited(stack.Preview(previewFlags...).Stdout)
	failure = errors.New("a mistake in the program")
	audited(stack.Try("preview", previewFlags...).Stdout)

	page := rig.ReadPage(t, "docs/reference/audit.md")
	for _, id := range audit.FindingIDs() {
		assert.Contains(t, page.Section("`" + id + "`").Blocks("text")[0].Code, "  "+id, "the sample is of its finding")
	}
	for _, sample := range page.Blocks("text") {
		matches := func(paragraph string) bool { return strings.TrimSpace(paragraph) == strings.TrimSpace(sample.Code) }
		require.True(t, slices.ContainsFunc(printed, matches), "the page shows:\n%s\nbut audit printed:\n%s", sample.Code, strings.Join(printed, "\n\n"))
	}
}

func configMapThenRelease(ctx *pulumi.Context, name string, through pulumi.ResourceOption) error {
	var configMap pulumi.CustomResourceState
	inputs := pulumi.ToMap(map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": name}})
	if err := ctx.RegisterResource(types[plain], name, inputs, &configMap, through); err != nil {
		return err
	}
	inputs = pulumi.ToMap(map[string]any{"name": "queue", "chart": chart, "values": map[string]any{"name": "queue"}})
	return ctx.RegisterResource(types[helmRelease], "queue", inputs, new(pulumi.CustomResourceState), through, pulumi.DependsOn([]pulumi.Resource{&configMap}))
}
