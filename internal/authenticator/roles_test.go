package authenticator

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

const hubARN = "arn:aws:iam::111122223333:role/hub"

func chain(roles ...identity.AssumeRole) identity.Identity {
	return identity.Identity{AssumeRoles: roles}
}

func TestAListOfOneRoleIsWrittenAsThatRole(t *testing.T) {
	target := Target{ClusterName: "orchid", Region: "eu-west-1"}
	for _, program := range Authenticators() {
		list, flat := Login{Authenticator: program}, Login{Authenticator: program}
		list.AssumeRoles = []identity.AssumeRole{}
		assert.Empty(t, list.Faults(), program)
		assert.Equal(t, flat.Exec(target), list.Exec(target), program)

		list.Identity, flat.RoleARN = chain(identity.AssumeRole{RoleARN: deployerARN, Tags: map[string]string{}, PolicyARNs: []string{}}), deployerARN
		assert.Empty(t, list.Faults(), program)
		assert.Equal(t, flat.Exec(target), list.Exec(target), program)
		assert.Equal(t, flat.Signer(), list.Signer(), program)
	}
}

// Users' state holds these arguments.
func TestAChainsArguments(t *testing.T) {
	login := Login{Authenticator: EKSAuth, Rules: identity.CLIRules, Identity: chain(
		identity.AssumeRole{RoleARN: hubARN},
		identity.AssumeRole{RoleARN: deployerARN, Duration: "30m", Tags: map[string]string{"b": "2", "a": "1"}},
	)}
	assert.Equal(t, []string{
		"eks", "get-token", "--cluster-name", "orchid", "--region", "eu-west-1", "--assume-role", hubARN,
		"--assume-role", `{"roleArn":"` + deployerARN + `","tags":{"a":"1","b":"2"},"duration":"30m"}`,
	}, login.Args(Target{ClusterName: "orchid", Region: "eu-west-1"}))
}

func TestTheLastOfARepeatedRoleARNWins(t *testing.T) {
	block := blockOfLine("eksauth eks get-token --cluster-name orchid --role-arn " + hubARN + " --role-arn " + deployerARN)
	require.NoError(t, block.Fault)
	assert.Equal(t, []string{deployerARN}, block.RoleARNs())
}

func TestAFaultInAChainNamesItsField(t *testing.T) {
	hub := identity.AssumeRole{RoleARN: hubARN}
	for _, tc := range []struct {
		program Authenticator
		id      identity.Identity
		want    []string
	}{
		{AWSCLI, chain(hub, hub), []string{"assumeRoles"}},
		{AWSCLI, chain(identity.AssumeRole{RoleARN: hubARN, SessionName: "ci", Policy: "{}"}), []string{"assumeRoles[0].sessionName", "assumeRoles[0].policy"}},
		{IAMAuthenticator, chain(identity.AssumeRole{RoleARN: hubARN, SessionName: "ci", Duration: "1h"}), []string{"assumeRoles[0].duration"}},
		{EKSAuth, chain(identity.AssumeRole{RoleARN: hubARN, Duration: "2h"}, identity.AssumeRole{RoleARN: hubARN, Duration: "2h"}), []string{"assumeRoles[1].duration"}},
		{EKSAuth, chain(identity.AssumeRole{}), []string{"assumeRoles[0].roleArn"}},
		{EKSAuth, chain(identity.AssumeRole{RoleARN: hubARN, Duration: "soon"}), []string{"assumeRoles[0].duration"}},
		{EKSAuth, chain(hub, identity.AssumeRole{
			RoleARN: "hub", ExternalID: "x", SessionName: "x", SourceIdentity: "x", Tags: map[string]string{"": ""}, Duration: "1m",
			Policy: "allow", PolicyARNs: []string{hubARN}, TransitiveTagKeys: []string{"team"},
		}), []string{
			"assumeRoles[1].roleArn", "assumeRoles[1].externalId", "assumeRoles[1].sessionName", "assumeRoles[1].sourceIdentity", "assumeRoles[1].tags",
			"assumeRoles[1].duration", "assumeRoles[1].policy", "assumeRoles[1].policyArns", "assumeRoles[1].transitiveTagKeys",
		}},
		{EKSAuth, identity.Identity{RoleARN: hubARN, AssumeRoles: []identity.AssumeRole{hub}}, []string{"assumeRoles"}},
		{EKSAuth, identity.Identity{ExternalID: "42", AssumeRoles: []identity.AssumeRole{hub}}, []string{"externalId"}},
	} {
		var paths []string
		for _, fault := range (Login{Authenticator: tc.program, Identity: tc.id}).Faults() {
			paths = append(paths, fault.Path)
		}
		assert.ElementsMatch(t, tc.want, paths, "%+v", tc.id)
	}
}
