package cli

import (
	"cmp"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// randomTokenLine spells some of token's flags in any of the ways that they can be typed, around either verb.
func randomTokenLine(random *rand.Rand) (args []string) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	verbs := strings.Fields(pick("token", "eks get-token"))
	rows := authenticator.EKSAuth.Flags()
	rows = append(rows, rows[:3]...) // These are sometimes given twice.
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	for _, row := range rows {
		if odds := map[string]int{"clusterName": 2, "roleArn": 1, "region": 2}[row.Option]; random.IntN(cmp.Or(odds, 14)) != 0 {
			continue
		}
		for len(verbs) > 0 && random.IntN(4) != 0 {
			args, verbs = append(args, verbs[0]), verbs[1:]
		}
		name := pick(strings.Fields(row.Spellings)...)
		value := cmp.Or(map[string]string{
			"clusterName": pick("orchid", "token", "arn:aws:eks:eu-west-1:111122223333:cluster/orchid"), "region": "eu-west-1",
			"roleArn": awstest.RoleARN("deployer"), "durationSeconds": pick("900", "1h", "1800s"), "sessionTags": pick("a=b", "-k=v=w"), "output": "json",
		}[row.Option], pick("plain", "-x1", "eks", "a=b"))
		switch form := random.IntN(3); {
		case row.Switch:
			args = append(args, name+pick("", "", "=true", "=false"))
		case form == 0:
			args = append(args, name+"="+value)
		case form == 1 && len(name) == 2:
			args = append(args, name+value)
		default:
			args = append(args, name, value)
		}
	}
	return slices.Concat(args, verbs, strings.Fields(pick("", "", "", "--")))
}

// repair, doctor and update-kubeconfig read a block with ParseExec, and must find there what token itself does.
func TestEveryLineThatTokenAcceptsReadsBack(t *testing.T) {
	accepted := 0
	for seed := range uint64(4000) {
		args := randomTokenLine(rand.New(rand.NewPCG(seed, 10)))
		var clusterID string
		var opts awscreds.Options
		root := newRootCommand(nil, func() {})
		for rules, verb := range map[identity.Rules][]string{identity.SDKRules: {"token"}, identity.CLIRules: {"eks", "get-token"}} {
			cmd, _, err := root.Find(verb)
			require.NoError(t, err)
			cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
				clusterID, opts, err = readTokenFlags(cmd, authenticator.EKSAuth.Flags(), rules)
				return err
			}
		}
		root.SetArgs(args)
		root.SetOut(io.Discard)
		root.SetErr(io.Discard)
		if root.Execute() != nil || clusterID == "" {
			continue
		}
		accepted++
		inv, err := authenticator.ParseExec(authenticator.Exec{Command: "eksauth", Args: args})
		require.NoError(t, err, "seed %d: %q", seed, args)
		require.Equal(t, []any{clusterID, opts.Rules, opts.Identity}, []any{inv.SignedName(), inv.SigningRules(), inv.Identity}, "seed %d: %q", seed, args)
		require.Equal(t, opts.Region, cmp.Or(inv.Region, opts.Region), "seed %d: %q", seed, args)
		require.True(t, inv.Region != "" || opts.Region == "" || strings.HasPrefix(inv.ClusterName, "arn:"), "seed %d: %q", seed, args)
	}
	assert.Greater(t, accepted, 1000)
}
