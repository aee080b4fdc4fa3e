package provider

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

const (
	steps     = "2. Set clusterIdentifierInUse: true"
	postponed = "The next update makes the change"
)

var (
	inUse   = props{identifierInUse: true}
	bothCAs = toBase64(orchidPEM + otherPEM)
)

// entry returns the cluster entry in the kubeconfig, which must be known.
func (r record) entry(t *testing.T) render.Cluster {
	config, ok := decode[kubeconfigOutputs](r.outputs).V.config()
	require.True(t, ok)
	return config.Clusters[0].Cluster
}

// entryEdits has, for each edit of the cluster entry, the inputs before and after it, and the one that a refusal names.
var entryEdits = map[string]struct {
	before, after props
	blamed        string
}{
	"a certificate more":  {nil, props{caData: bothCAs}, caData},
	"a certificate fewer": {props{caData: bothCAs}, nil, caData},
	"a secret CA":         {nil, props{caData: secret(nextCA)}, caData},
	"no CA":               {nil, props{caData: nil, "systemTrust": true}, caData},
	"a first CA":          {props{caData: nil, "systemTrust": true}, nil, caData},
	"a first look-up":     {props{caData: nil, "systemTrust": true}, props{caData: nil}, "systemTrust"},
	"a tunnel":            {nil, props{"connectVia": "localhost:8443"}, "connectVia"},
	"no tunnel":           {props{"connectVia": "localhost:8443"}, nil, "connectVia"},
	"a TLS name":          {nil, props{"tlsServerName": "kubernetes"}, "tlsServerName"},
	"a proxy":             {nil, props{"proxyUrl": "http://proxy"}, "proxyUrl"},
	"no secret proxy":     {props{"proxyUrl": "http://me:" + marker + "@gate.example.com"}, nil, "proxyUrl"},
	"a proxy and a name":  {nil, props{"proxyUrl": "http://proxy", "clusterName": "lily"}, "proxyUrl"},
	"all at once":         {nil, props{caData: nextCA, "connectVia": "localhost:1", "proxyUrl": "http://proxy", "roleArn": deployerRole}, caData},
}

func TestAnEditOfTheEntryIsRefusedThenPostponedThenMade(t *testing.T) {
	awsWithOrchid(t)
	for name, c := range entryEdits {
		for _, before3277 := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				run := func(old record, news props) (*engine, outcome) {
					e := kubeconfigs(t)
					e.before3277 = before3277
					result := e.try(old, news)
					require.NoError(t, result.err)
					assert.NotContains(t, e.shown(result), marker)
					return e, result
				}
				before, after := orchid().with(c.before), orchid().with(c.after)
				_, old := run(record{}, before)
				_, want := run(record{}, after)

				_, refused := run(old.record, after)
				require.Len(t, refused.failures, 1)
				assert.Regexp(t, "(?s)deletes everything.*"+steps+`.*every stack.*pulumi stack export \| eksauth audit`, refused.failures[c.blamed])

				e, first := run(old.record, after.with(inUse))
				assert.Equal(t, old.entry(t), first.entry(t))
				assert.Equal(t, want.outputs.Get("exec"), first.outputs.Get("exec"), "only the entry waits")
				assert.Equal(t, 1, strings.Count(e.warnings, postponed))
				_, dropped := run(first.record, after)
				assert.Contains(t, dropped.failures[c.blamed], steps, "the word must hold in both updates")

				e, second := run(first.record, after.with(inUse))
				assert.Equal(t, "update", second.op)
				assert.Equal(t, want.text("kubeconfig"), second.text("kubeconfig"))
				assert.Empty(t, e.warnings+e.infos)
				_, third := run(second.record, after.with(inUse))
				assert.Equal(t, "same", third.op)
			})
		}
	}
}

func TestAnUnknownPartOfTheEntryIsJudgedInTheUpdate(t *testing.T) {
	old := kubeconfigs(t).up(record{}, orchid()).record
	allowed := kubeconfigs(t).up(record{}, orchid().with(inUse)).record
	for _, name := range []string{caData, "systemTrust", "connectVia", "tlsServerName", "proxyUrl"} {
		for _, change := range []props{nil, inUse, {"clusterName": "lily"}} {
			e := kubeconfigs(t)
			result := e.preview(old, orchid().with(change).with(props{name: unknown}))
			assert.Equal(t, old.entry(t), result.entry(t), "an unknown kubeconfig would preview as a replacement of the provider")
			assert.NotContains(t, e.warnings, "entry")
		}
		assert.True(t, kubeconfigs(t).preview(allowed, orchid().with(inUse).with(props{name: unknown})).outputs.Get("kubeconfig").IsComputed())
	}
	result := kubeconfigs(t).preview(old, orchid().with(props{caData: nextCA, identifierInUse: unknown}))
	assert.Equal(t, old.entry(t), result.entry(t))
}

func TestAnotherSpellingKeepsTheOldBytes(t *testing.T) {
	for _, word := range []props{nil, inUse} {
		before := orchid().with(word).with(props{caData: bothCAs, "connectVia": "localhost:8443"})
		old := kubeconfigs(t).up(record{}, before).record
		for _, change := range []props{
			{caData: otherPEM + orchidPEM}, {caData: strings.ReplaceAll(orchidPEM+otherPEM, "\n", "\r\n")}, {"connectVia": "https://localhost:8443"},
			{"endpoint": strings.ToLower(orchidEndpoint) + ":443/"}, {"endpoint": strings.ToLower(orchidEndpoint), "clusterName": "lily"},
		} {
			e := kubeconfigs(t)
			result := e.up(old, before.with(change))
			assert.Equal(t, old.entry(t), result.entry(t), "%v", change)
			assert.Equal(t, "same", e.up(result.record, before.with(change)).op)
			assert.Equal(t, old.entry(t), e.up(result.record, before.with(change).with(props{"roleArn": deployerRole})).entry(t))
			assert.NotContains(t, e.warnings, "entry")
		}
	}
}

func TestALookedUpCAUnderClusterIdentifierInUse(t *testing.T) {
	aws := awsWithOrchid(t)
	rotate := func(ca string) { aws.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: orchidEndpoint, CA: ca}) }
	obvious, safe := kubeconfigs(t).up(record{}, lookedUp()).record, kubeconfigs(t).up(record{}, lookedUp().with(inUse)).record
	for _, ca := range []string{bothCAs, nextCA} {
		rotate(ca)
		e := kubeconfigs(t)
		safe = e.up(safe, lookedUp().with(inUse)).record
		assert.Equal(t, ca, safe.text(caData))
		assert.Empty(t, e.warnings)
	}

	// The kept CA no longer works, which must not stop the update that leads to the new one.
	news := lookedUp().with(inUse).with(props{"waitUntilReady": true})
	assert.Contains(t, kubeconfigs(t).try(obvious, lookedUp()).failures[""], steps)
	e := kubeconfigs(t)
	first := e.up(obvious, news)
	assert.Equal(t, orchidCA, first.text(caData))
	assert.Contains(t, e.warnings, postponed)
	assert.Equal(t, nextCA, kubeconfigs(t).preview(first.record, news).text(caData))
}

func TestFollowCARotationIsTheWordForTheCAAlone(t *testing.T) {
	follow := props{"followCaRotation": true}
	old, following := kubeconfigs(t).up(record{}, orchid()).record, kubeconfigs(t).up(record{}, orchid().with(follow)).record
	rotated := orchid().with(follow).with(props{caData: nextCA})
	assert.Equal(t, nextCA, kubeconfigs(t).up(old, rotated).text(caData))
	assert.Contains(t, kubeconfigs(t).try(following, rotated.with(props{"proxyUrl": "http://proxy"})).failures["proxyUrl"], steps)
	assert.Equal(t, orchidCA, kubeconfigs(t).up(old, rotated.with(inUse)).text(caData), "the identifier is only now being added")
	assert.Equal(t, nextCA, kubeconfigs(t).up(following, rotated.with(inUse)).text(caData))
}

func TestGetKubeconfigLooksACAUpOnlyUnderClusterIdentifierInUse(t *testing.T) {
	aws := awsWithOrchid(t)
	e := newEngine(t, "getKubeconfig", nil)
	assert.Regexp(t, "use the Kubeconfig resource.*clusterIdentifierInUse", e.invoke(lookedUp()).failures[caData])
	assert.Zero(t, aws.Count(""))
	for _, change := range []props{inUse, {caData: orchidCA}, {"systemTrust": true}} {
		assert.Equal(t, orchidEndpoint, e.invoke(lookedUp().with(change)).text("endpoint"))
	}
}

func TestOnlyAMoveWaitsByDefault(t *testing.T) {
	awsWithOrchid(t)
	const notWaited = "cannot reach the new cluster"
	old, moved := kubeconfigs(t).up(record{}, orchid()).record, orchid().with(props{"endpoint": otherEndpoint, caData: nextCA})
	e := kubeconfigs(t)
	e.preview(old, moved)
	e.up(record{}, moved)
	e.up(old, orchid().with(props{"clusterName": "lily"}))
	e.up(old, moved.with(props{"waitUntilReady": false}))
	assert.Empty(t, e.warnings)

	result := e.up(old, moved)
	assert.Contains(t, e.warnings, notWaited)
	e = kubeconfigs(t)
	assert.Equal(t, "same", e.up(result.record, moved).op)
	e.up(result.record, moved.with(props{"roleArn": deployerRole}))
	assert.Empty(t, e.warnings)
}
