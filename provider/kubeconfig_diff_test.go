package provider

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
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
	entryWarning       = "if your Kubernetes provider got clusterIdentifier in an earlier update"
	sameClusterWarning = "looks like the same cluster"
	maybeSameWarning   = "may be the same cluster"
	gateway            = "https://gateway.example.com"
)

// otherValues has a second valid value for each input that must not replace.
var otherValues = props{
	caData: toBase64(orchidPEM + otherPEM), "region": "us-gov-west-1", "outpostClusterId": "9f6b2c1e",
	"authenticator": "pulumi", "profile": "staging", "roleArn": "arn:aws:iam::111122223333:role/team/other",
	"externalId": "-7f3a", "sessionName": "ci", "sessionTags": props{"team": "a b=c"}, "sourceIdentity": "pipeline",
	"durationSeconds": 3600, "command": "/opt/bin/sign", "wrapper": []any{"aws-vault", "exec", "ops", "--"}, "env": props{"A": ""},
	"execApiVersion": "v1", "interactiveMode": "Never", "connectVia": "localhost:8443", "tlsServerName": "kubernetes",
	"proxyUrl": "socks5://localhost:1080", "systemTrust": false, "contextName": "c", "clusterEntryName": "k", "userName": "u",
	"lookupRoleArn": deployerRole, "followCaRotation": true, "waitUntilReady": false, "checkSignIn": false,
}

func TestEveryOtherInputIsAnUpdate(t *testing.T) {
	base := orchid().with(props{"authenticator": "eksauth", "roleArn": deployerRole})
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

				touchesEntry := slices.Contains([]string{caData, "connectVia", "tlsServerName", "proxyUrl"}, name) || name == "systemTrust" && kind == "unknown"
				assert.Equal(t, touchesEntry, strings.Contains(e.warnings, entryWarning), e.warnings)
				inDocument := !slices.Contains([]string{"lookupRoleArn", "followCaRotation", "waitUntilReady", "checkSignIn"}, name)
				assert.Equal(t, inDocument && kind == "secret", result.outputs.Get("kubeconfig").Secret())
				assert.Equal(t, inDocument && kind == "unknown", result.outputs.Get("kubeconfig").IsComputed())
				if kind == "known" && name != "systemTrust" {
					assert.Equal(t, inDocument, old.text("kubeconfig") != result.text("kubeconfig"), "the input must reach the document")
				}
			})
		}
	}
}

func TestNameAndEndpoint(t *testing.T) {
	viaGateway := props{"endpoint": gateway, caData: nextCA, "region": "eu-west-1"}
	old := kubeconfigs(t).up(record{}, orchid()).record
	for name, c := range map[string]struct {
		change   props
		op       string
		replaces []string
		warning  string
	}{
		"nothing":                    {nil, "same", nil, ""},
		"the derived region given":   {props{"region": "eu-west-1"}, "same", nil, ""},
		"the name as its ARN":        {props{"clusterName": orchidARN}, "update", nil, ""},
		"the name made secret":       {props{"clusterName": secret("orchid")}, "update", nil, ""},
		"the CA as plain PEM":        {props{caData: orchidPEM}, "update", nil, ""},
		"no scheme":                  {props{"endpoint": strings.TrimPrefix(orchidEndpoint, "https://")}, "update", nil, ""},
		"lower case, port, slash":    {props{"endpoint": strings.ToLower(orchidEndpoint) + ":443/"}, "update", nil, entryWarning},
		"an unknown name":            {props{"clusterName": unknown}, "update", nil, ""},
		"another name":               {props{"clusterName": "Orchid"}, "replace", []string{"clusterName"}, ""},
		"another name and CA":        {props{"clusterName": "lily", caData: nextCA}, "replace", []string{"clusterName"}, entryWarning},
		"another cluster":            {props{"endpoint": otherEndpoint, caData: nextCA}, "replace", []string{"endpoint"}, ""},
		"an unknown endpoint":        {props{"endpoint": unknown}, "replace", []string{"endpoint"}, ""},
		"another port":               {props{"endpoint": orchidEndpoint + ":8443"}, "replace", []string{"endpoint"}, sameClusterWarning},
		"an alias, more in the CA":   {props{"endpoint": otherEndpoint, caData: otherPEM + orchidPEM}, "replace", []string{"endpoint"}, sameClusterWarning},
		"an alias, with no CA":       {props{"endpoint": gateway, "region": "eu-west-1", caData: nil, "systemTrust": true}, "replace", []string{"endpoint"}, maybeSameWarning},
		"another EKS host, no CA":    {props{"endpoint": otherEndpoint, caData: nil, "systemTrust": true}, "replace", []string{"endpoint"}, ""},
		"a gateway with its own CA":  {viaGateway, "replace", []string{"endpoint"}, maybeSameWarning},
		"a gateway, an unknown CA":   {viaGateway.with(props{caData: unknown, "clusterName": "lily"}), "replace", []string{"clusterName", "endpoint"}, maybeSameWarning},
		"a gateway, an unknown name": {viaGateway.with(props{"clusterName": unknown}), "replace", []string{"endpoint"}, maybeSameWarning},
		"a gateway, an unknown id":   {viaGateway.with(props{"clusterName": "lily", "outpostClusterId": unknown}), "replace", []string{"clusterName", "endpoint"}, maybeSameWarning},
		"a gateway to another name":  {viaGateway.with(props{"clusterName": "lily"}), "replace", []string{"clusterName", "endpoint"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			e := kubeconfigs(t)
			news := orchid().with(c.change)
			unchecked := e.diff(old, toValue(news).AsMap())
			if c.warning == "" {
				assert.Empty(t, e.warnings)
			}
			assert.Contains(t, e.warnings, c.warning)

			result := e.preview(old, news)
			assert.Equal(t, c.op, result.op)
			assert.Equal(t, c.replaces, result.diff.GetReplaces())
			assert.False(t, result.diff.GetDeleteBeforeReplace())
			assert.Equal(t, result.diff.String(), unchecked.String(), "Diff must not depend on Check")
		})
	}
}

func TestTheWarningAboutTheClusterEntry(t *testing.T) {
	awsWithOrchid(t) // EKS has orchidCA, so a look-up under followCaRotation takes that in place of nextCA.
	behind := kubeconfigs(t).up(record{}, orchid().with(props{caData: nextCA})).record
	trusting := kubeconfigs(t).up(record{}, orchid().with(props{caData: nil, "systemTrust": true})).record
	following := lookedUp().with(props{"followCaRotation": true})
	for name, c := range map[string]struct {
		old    record
		news   props
		change string
	}{
		"a given CA":                   {behind, orchid(), "change to the cluster entry (CA)"},
		"a given CA, while following":  {behind, following.with(orchid()), "change to the cluster entry (CA)"},
		"a tunnel":                     {behind, lookedUp().with(props{caData: nextCA, "connectVia": "localhost:8443"}), "change to the cluster entry (address, TLS name)"},
		"a followed CA":                {behind, following, ""},
		"a followed CA, not known yet": {behind, following.with(props{"lookupRoleArn": unknown}), ""},
		"a followed CA and a proxy":    {behind, following.with(props{"proxyUrl": "http://proxy"}), "change to the cluster entry (proxy)"},
		"a CA that may be followed":    {behind, following.with(props{"followCaRotation": unknown}), "possible change to the cluster entry (CA)"},
		"a first CA, while following":  {trusting, following, "change to the cluster entry (CA)"},
		"no CA, while following":       {behind, following.with(props{"systemTrust": true}), "change to the cluster entry (CA)"},
		"maybe no CA, while following": {behind, following.with(props{"systemTrust": unknown}), "possible change to the cluster entry (CA)"},
	} {
		e := kubeconfigs(t)
		require.Equal(t, "update", e.preview(c.old, c.news).op, name)
		if c.change == "" {
			assert.NotContains(t, e.warnings, "clusterIdentifier", name)
			continue
		}
		assert.Regexp(t, "^"+entryWarning+` and keeps it, this `+regexp.QuoteMeta(c.change)+` [^.]+\. [^.]+\| eksauth audit\n$`, e.warnings, name)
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

	result := kubeconfigs(t).up(old, orchid())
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
	hosts := [][2]string{{"0A1B2C.gr7.eu-west-1.eks.amazonaws.com", ""}, {"0A1B2C.gr7.eu-west-1.eks.amazonaws.com", ":8443"}, {"k8s.example.com", ""}, {"[FD00::A]", ""}}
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
