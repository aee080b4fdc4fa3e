package provider

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	maybeSameWarning = "nothing proves that this is another cluster"
	gateway          = "https://gateway.example.com"
)

// otherValues has a second valid value for each input that must not replace.
var otherValues = props{
	caData: toBase64(orchidPEM + otherPEM), "region": "us-gov-west-1", "outpostClusterId": "9f6b2c1e",
	"authenticator": "pulumi", "profile": "staging", "roleArn": "arn:aws:iam::111122223333:role/team/other",
	"externalId": "-7f3a", "sessionName": "ci", "sessionTags": props{"team": "a b=c"}, "sourceIdentity": "pipeline",
	"durationSeconds": 3600, "command": "/opt/bin/sign", "wrapper": []any{"aws-vault", "exec", "ops", "--"}, "env": props{"A": ""},
	"execApiVersion": "v1", "interactiveMode": "Never", "connectVia": "localhost:8443", "tlsServerName": "kubernetes",
	"proxyUrl": "socks5://localhost:1080", "systemTrust": false, "contextName": "c", "clusterEntryName": "k", "userName": "u",
	"lookupRoleArn": deployerRole, "followCaRotation": true, "waitUntilReady": false, "checkSignIn": false, identifierInUse: false,
	"assumeRoles": []any{},
}

func TestEveryOtherInputIsAnUpdate(t *testing.T) {
	base := orchid().with(inUse).with(props{"authenticator": "eksauth", "roleArn": deployerRole})
	old := kubeconfigs(t).up(record{}, base).record
	for _, name := range fieldNames[kubeconfigInputs]() {
		if name == "clusterName" || name == "endpoint" || name == resolvedKey {
			continue
		}
		require.Contains(t, otherValues, name)
		for kind, value := range map[string]any{"known": otherValues[name], "secret": secret(otherValues[name]), "unknown": unknown} {
			t.Run(name+" "+kind, func(t *testing.T) {
				e := kubeconfigs(t)
				result := e.preview(old, base.with(props{name: value}))
				require.Empty(t, result.failures)
				require.NoError(t, result.err)
				assert.Equal(t, "update", result.op)
				assert.True(t, result.diff.GetHasDetailedDiff())
				assert.Equal(t, []string{name}, slices.Collect(maps.Keys(result.diff.GetDetailedDiff())))
				assert.Equal(t, old.outputs.Get("clusterIdentifier"), result.outputs.Get("clusterIdentifier"))

				assert.NotContains(t, e.warnings, "cluster entry")
				inDocument := !slices.Contains([]string{"lookupRoleArn", "followCaRotation", "waitUntilReady", "checkSignIn", identifierInUse}, name)
				assert.Equal(t, inDocument && kind == "secret", result.outputs.Get("kubeconfig").Secret())
				assert.Equal(t, inDocument && kind == "unknown", result.outputs.Get("kubeconfig").IsComputed())
				if kind == "known" && name != "systemTrust" && name != "assumeRoles" { // Their other values are as good as none.
					assert.Equal(t, inDocument, old.text("kubeconfig") != result.text("kubeconfig"), "the input must reach the document")
				}
			})
		}
	}
}

func TestNameAndEndpoint(t *testing.T) {
	viaGateway := props{"endpoint": gateway, caData: nextCA, "region": "eu-west-1"}
	endpoint, both := []string{"endpoint"}, []string{"clusterName", "endpoint"}
	const refused = ""
	for name, c := range map[string]struct {
		before, change props
		op             string
		replaces       []string
		warns          bool
	}{
		"nothing":                  {nil, nil, "same", nil, false},
		"the derived region given": {nil, props{"region": "eu-west-1"}, "same", nil, false},
		"the name as its ARN":      {nil, props{"clusterName": orchidARN}, "update", nil, false},
		"the name made secret":     {nil, props{"clusterName": secret("orchid")}, "update", nil, false},
		"the CA as plain PEM":      {nil, props{caData: orchidPEM}, "update", nil, false},
		"no scheme":                {nil, props{"endpoint": strings.TrimPrefix(orchidEndpoint, "https://")}, "update", nil, false},
		"lower case, port, slash":  {nil, props{"endpoint": strings.ToLower(orchidEndpoint) + ":443/"}, "update", nil, false},
		"an unknown name":          {nil, props{"clusterName": unknown}, "update", nil, false},
		"another name":             {nil, props{"clusterName": "Orchid"}, "replace", []string{"clusterName"}, false},
		"another cluster":          {nil, props{"endpoint": otherEndpoint, caData: nextCA}, "replace", endpoint, false},
		"an unknown endpoint":      {nil, props{"endpoint": unknown}, "replace", endpoint, false},
		"another EKS host, one CA": {nil, props{"endpoint": otherEndpoint}, "replace", endpoint, true},
		"another EKS host, no CA":  {nil, props{"endpoint": otherEndpoint, caData: nil, "systemTrust": true}, "replace", endpoint, false},

		"another port":              {nil, props{"endpoint": orchidEndpoint + ":8443"}, refused, endpoint, false},
		"the dual-stack host":       {nil, props{"endpoint": "0a1b2c.gr7.eu-west-1.api.aws"}, refused, endpoint, false},
		"a gateway with its own CA": {nil, viaGateway, refused, endpoint, false},
		"a gateway, an unknown CA":  {nil, viaGateway.with(props{caData: unknown}), refused, endpoint, false},
		"from a gateway to EKS":     {viaGateway, nil, refused, endpoint, false},
		"a gateway, the same id":    {props{"outpostClusterId": "id"}, viaGateway.with(props{"clusterName": "lily", "outpostClusterId": "id"}), refused, both, false},

		"from gateway to gateway":    {viaGateway, viaGateway.with(props{"endpoint": "k8s.example.com"}), "replace", endpoint, true},
		"a gateway, an unknown name": {nil, viaGateway.with(props{"clusterName": unknown}), "replace", endpoint, true},
		"a gateway, an unknown id":   {nil, viaGateway.with(props{"outpostClusterId": unknown}), "replace", endpoint, true},
		"a gateway to another name":  {nil, viaGateway.with(props{"clusterName": "lily"}), "replace", both, false},
	} {
		t.Run(name, func(t *testing.T) {
			old := kubeconfigs(t).up(record{}, orchid().with(c.before)).record
			e, news := kubeconfigs(t), orchid().with(c.change)
			unchecked := e.diff(old, toValue(news).AsMap())
			assert.Equal(t, c.replaces, unchecked.GetReplaces())
			assert.False(t, unchecked.GetDeleteBeforeReplace())

			result := e.preview(old, news)
			assert.Equal(t, c.op, result.op)
			assert.Equal(t, c.warns, strings.Count(e.warnings, maybeSameWarning) == 1, e.warnings)
			if c.op == refused {
				assert.Regexp(t, "put the new address in connectVia.*new resource name.*--replace "+e.urn, result.failures["endpoint"])
				assert.Empty(t, e.preview(record{}, news).failures, "--replace gives Check no old values")
			} else {
				assert.Equal(t, result.diff.String(), unchecked.String(), "Diff must not depend on Check")
			}
		})
	}
}

func TestBadInputIsNeverAReplacement(t *testing.T) {
	e := kubeconfigs(t)
	old := e.up(record{}, orchid()).record
	assert.Empty(t, e.diff(old, toValue(orchid().with(props{"roleArn": "admin", "region": 1})).AsMap()).GetReplaces())
	for _, change := range []props{{"endpoint": "http://a"}, {"endpoint": ""}, {"clusterName": "a b"}, {"endpoint": nil}} {
		_, err := e.server.Diff(t.Context(), &pulumirpc.DiffRequest{Urn: e.urn, Olds: propertyrpc.Marshal(old.outputs), News: orchid().with(change).message()})
		assert.Error(t, err, "%v", change)
	}
}

func TestAnExecBlockFromAnotherReleaseIsAnUpdate(t *testing.T) {
	current := kubeconfigs(t).up(record{}, orchid()).record
	old := current
	old.outputs = old.outputs.Set("kubeconfig", property.New(strings.ReplaceAll(old.text("kubeconfig"), "AWS_CLI_AUTO_PROMPT", "OLDER")))

	e := kubeconfigs(t)
	_, err := e.refresh(old)
	require.NoError(t, err)
	assert.Empty(t, e.diff(old, old.inputs).GetDiffs(), "a refresh finds no drift")
	result := e.up(old, orchid())
	assert.Equal(t, "update", result.op)
	assert.Equal(t, []string{"kubeconfig"}, result.diff.GetDiffs())
	assert.Equal(t, current.outputs, result.outputs)
}

func TestAdditionalSecretOutputsAreNoChange(t *testing.T) {
	old := kubeconfigs(t).up(record{}, orchid()).record
	for name, value := range old.outputs.All {
		old.outputs = old.outputs.Set(name, value.WithSecret(true))
	}
	assert.Equal(t, pulumirpc.DiffResponse_DIFF_NONE, kubeconfigs(t).up(old, orchid()).diff.GetChanges())
}

// randomInputs returns valid inputs, and which name and which endpoint they spell.
func randomInputs(random *rand.Rand) (inputs props, name, endpoint int) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	names := []string{"orchid", "Orchid", "orchid-2"}
	hosts := [][2]string{{"gateway.example.com", ""}, {"gateway.example.com", ":8443"}, {"k8s.example.com", ""}, {"[FD00::A]", ""}}
	name, endpoint = random.IntN(len(names)), random.IntN(len(hosts))
	host, port := hosts[endpoint][0], hosts[endpoint][1]
	if port == "" {
		port = pick("", ":443")
	}
	inputs = props{"authenticator": "eksauth", "roleArn": deployerRole, "region": "eu-west-1", caData: pick(orchidCA, otherPEM)}
	for _, key := range slices.Sorted(maps.Keys(otherValues)) {
		if random.IntN(3) == 0 {
			inputs[key] = otherValues[key]
		}
	}
	inputs[identifierInUse], inputs["waitUntilReady"] = true, false
	inputs["clusterName"] = pick("", fmt.Sprintf("arn:aws:eks:%s:111122223333:cluster/", inputs["region"])) + names[name]
	inputs["endpoint"] = pick("", "https://", "HTTPS://") + pick(host, strings.ToLower(host), strings.ToUpper(host)) + port + pick("", "/", "//")
	for _, key := range slices.Sorted(maps.Keys(inputs)) {
		if random.IntN(8) == 0 {
			inputs[key] = secret(inputs[key])
		}
	}
	return inputs, name, endpoint
}

func TestRandomPairsReplaceExactlyForAnotherNameOrEndpoint(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 1))
	seen := map[string]int{}
	for range 500 {
		olds, oldName, oldEndpoint := randomInputs(random)
		news, newName, newEndpoint := randomInputs(random)
		e := kubeconfigs(t)
		old := e.up(record{}, olds).record
		previewed, result := e.preview(old, news), e.up(old, news)

		require.Equal(t, oldName != newName || oldEndpoint != newEndpoint, result.op == "replace", "%v\n%v", olds, news)
		require.Equal(t, oldEndpoint == newEndpoint, old.text("clusterIdentifier") == result.text("clusterIdentifier"), "%v\n%v", olds, news)
		require.Equal(t, previewed.op, result.op)
		require.True(t, previewed.outputs.Equals(result.outputs), "%v", news)
		require.Equal(t, "same", e.up(result.record, news).op, "%v", news)
		seen[result.op]++
	}
	assert.Greater(t, seen["update"], 25)
	assert.Greater(t, seen["replace"], 25)
}
