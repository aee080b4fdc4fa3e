package awscreds_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

func TestSourceOfTellsWhetherTheOtherOrderPicksAnotherSource(t *testing.T) {
	w := newWorld(t)
	w.config("[profile both]\ncredential_process = never-run\n" + w.alice.INI() +
		"[profile above]\nrole_arn = " + deployer + "\nsource_profile = both\n[profile keys]\n" + w.alice.INI())
	shortKeys := func(profile string) map[string]string {
		return map[string]string{"AWS_PROFILE": profile, "AWS_ACCESS_KEY": w.alice.AccessKeyID, "AWS_SECRET_KEY": w.alice.SecretAccessKey}
	}
	for name, tc := range map[string]struct {
		env     map[string]string
		wrapper []string
		differs bool
	}{
		"keys beside a helper":       {env: map[string]string{"AWS_PROFILE": "both"}, differs: true},
		"the same in a source":       {env: map[string]string{"AWS_PROFILE": "above"}, differs: true},
		"one source":                 {env: map[string]string{"AWS_PROFILE": "keys"}},
		"one key in two places":      {env: shortKeys("keys")},
		"one order finds nothing":    {env: shortKeys("")},
		"a profile that is not here": {env: map[string]string{"AWS_PROFILE": "gone"}},
		"a wrapper":                  {env: map[string]string{"AWS_PROFILE": "both"}, wrapper: []string{"aws-vault"}},
	} {
		sourceBy := func(rules identity.Rules) awscreds.Origin {
			return awscreds.SourceOf(identity.NewSigner(identity.Identity{RoleARN: ci}, rules, tc.env).Through(tc.wrapper))
		}
		assert.Equal(t, tc.differs, sourceBy(identity.SDKRules).DiffersFrom(sourceBy(identity.CLIRules)), name)
	}
	above := identity.NewSigner(identity.Identity{Profile: "above"}, identity.CLIRules, nil)
	assert.Equal(t, "role "+deployer+`, assumed with the credential_process of profile "both"`, awscreds.SourceOf(above).String())
	assert.Zero(t, w.Count(""))
}
