package provider

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatIsUsedForTheInputsThatAreLeftOut(t *testing.T) {
	var (
		theirARN  = strings.Replace(orchidARN, "111122223333", otherAccount, 1)
		respelled = strings.ToLower(orchidEndpoint) + ":443"
		bundle    = toBase64(orchidPEM + otherPEM)
		reordered = toBase64(otherPEM + "\n" + orchidPEM)

		none    = clusterFacts{}
		here    = clusterFacts{ARN: orchidARN, Endpoint: orchidEndpoint, CA: orchidCA}
		outpost = clusterFacts{ARN: orchidARN, Endpoint: orchidEndpoint, CA: orchidCA, OutpostClusterID: "9f6b2c1e"}
		remade  = clusterFacts{ARN: orchidARN, Endpoint: otherEndpoint, CA: nextCA}
		theirs  = clusterFacts{ARN: theirARN, Endpoint: otherEndpoint, CA: nextCA}
		follow  = props{"followCaRotation": true}
	)
	withCA := func(ca string) clusterFacts { return clusterFacts{ARN: orchidARN, Endpoint: orchidEndpoint, CA: ca} }

	for name, c := range map[string]struct {
		change             props
		last, answer, want clusterFacts
		// behind is whether to warn of a rotation, and fault what an error must say.
		behind bool
		fault  string
	}{
		"nothing left out":             {change: orchid(), last: here, answer: remade, want: clusterFacts{Endpoint: orchidEndpoint, CA: orchidCA}},
		"the first answer":             {answer: outpost, want: outpost},
		"the same answer":              {last: here, answer: here, want: here},
		"the endpoint respelled":       {last: here, answer: clusterFacts{ARN: orchidARN, Endpoint: respelled, CA: orchidCA}, want: here},
		"re-created":                   {last: outpost, answer: remade, want: remade},
		"a given endpoint":             {change: props{"endpoint": respelled}, answer: here, want: clusterFacts{ARN: orchidARN, Endpoint: respelled, CA: orchidCA}},
		"a given CA":                   {change: props{caData: orchidCA}, last: here, answer: withCA(bundle), want: here},
		"systemTrust":                  {change: props{"systemTrust": true}, last: withCA(""), answer: withCA(bundle), want: withCA("")},
		"systemTrust not known yet":    {change: props{"systemTrust": unknown}, answer: here, want: withCA("")},
		"systemTrust until now":        {change: follow, last: withCA(""), answer: here, want: here},
		"a certificate more":           {last: here, answer: withCA(bundle), want: here, behind: true},
		"another certificate":          {last: here, answer: withCA(nextCA), want: here, behind: true},
		"a certificate fewer":          {last: withCA(bundle), answer: withCA(nextCA), want: withCA(bundle)},
		"in another order":             {last: withCA(bundle), answer: withCA(reordered), want: withCA(bundle)},
		"another name, the same host":  {change: props{"clusterName": "lily"}, last: here, answer: withCA(nextCA), want: here, behind: true},
		"following, one more":          {change: follow, last: here, answer: withCA(bundle), want: withCA(bundle)},
		"following, one fewer":         {change: follow, last: withCA(bundle), answer: withCA(nextCA), want: withCA(nextCA)},
		"following, in another order":  {change: follow, last: withCA(bundle), answer: withCA(reordered), want: withCA(bundle)},
		"following, no answer":         {change: follow, last: here, want: here},
		"following, who looks unknown": {change: follow.with(props{"lookupRoleArn": unknown}), last: here, want: withCA("")},
		"maybe following, one more":    {change: props{"followCaRotation": unknown}, last: here, answer: withCA(bundle), want: withCA("")},
		"maybe following, the same":    {change: props{"followCaRotation": unknown}, last: here, answer: here, want: here},

		"no answer, nothing to keep":     {want: none},
		"no answer":                      {last: outpost, want: outpost},
		"no answer, who looks unknown":   {change: props{"roleArn": unknown}, last: here, want: here},
		"no answer, the name as its ARN": {change: props{"clusterName": orchidARN}, last: here, want: here},
		"no answer, another ARN":         {change: props{"clusterName": theirARN}, last: here, want: none},
		"no answer, another name":        {change: props{"clusterName": "lily"}, last: here, want: none},
		"no answer, an unknown name":     {change: props{"clusterName": unknown}, last: here, want: none},
		"no answer, another region":      {change: props{"region": "us-east-1"}, last: here, want: none},
		"no answer, another endpoint":    {change: props{"endpoint": otherEndpoint}, last: here, want: clusterFacts{Endpoint: otherEndpoint}},
		"no answer, an unknown endpoint": {change: props{"endpoint": unknown}, last: here, want: none},

		"another account than last time": {last: here, answer: theirs, fault: "was " + orchidARN + " last time, but these credentials find " + theirARN},
		"another account than the ARN's": {change: props{"clusterName": orchidARN}, answer: theirs, fault: "is " + orchidARN + ", but these credentials find " + theirARN},
		"a move to another account":      {change: props{"clusterName": theirARN}, last: here, answer: theirs, want: theirs},
	} {
		t.Run(name, func(t *testing.T) {
			in := decode[kubeconfigInputs](toValue(lookedUp().with(c.change)).AsMap())
			var last lastUpdate
			if c.last != none {
				was := withFacts(decode[kubeconfigInputs](toValue(lookedUp()).AsMap()), c.last)
				last = lastUpdate{inputs: was, rendered: was, clusterFacts: c.last}
			}
			found, err := resolve(in, last, c.answer)
			if c.fault != "" {
				require.ErrorContains(t, err, c.fault)
				return
			}
			require.NoError(t, err)
			choice := chooseEntry(in, found, last)
			assert.Equal(t, c.want, factsOf(choice.rendered, found.ARN))
			assert.Equal(t, c.behind, choice.rotation.Behind())

			repeated := chooseEntry(in, c.want, last)
			assert.Equal(t, choice.rendered.V, repeated.rendered.V, "Diff must come to what Check did")
			assert.False(t, repeated.rotation.Behind(), "and give no second warning")
		})
	}
}
