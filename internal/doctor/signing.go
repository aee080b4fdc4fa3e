package doctor

import (
	"cmp"
	"maps"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// signing is what an exec block's words ask for. The zero value is a block that cannot be read, such as a script.
type signing struct {
	authenticator authenticator.Authenticator
	// wrapped is set when another program runs the authenticator.
	wrapped bool
	// name is what the token is signed for. With byID, that may be a local Outposts cluster's id.
	name   string
	byID   bool
	region string

	identity identity.Identity
	rules    identity.Rules
	// rewritable is set when update-kubeconfig can write a block that runs the same program as the same identity.
	rewritable bool
}

func readSigning(block authenticator.Exec) signing {
	parsed, err := authenticator.ParseExec(block)
	if err != nil {
		return signing{}
	}
	others := authenticator.Login{Env: maps.Clone(parsed.Env)}
	delete(others.Env, "AWS_PROFILE")
	return signing{
		authenticator: parsed.Authenticator,
		wrapped:       len(parsed.Wrapper) > 0,
		name:          parsed.SignedName(),
		byID:          parsed.OutpostClusterID != "",
		region:        cmp.Or(parsed.Region, parsed.EnvRegion()),
		rules:         parsed.SigningRules(),
		identity:      parsed.Identity,
		rewritable:    block.Command == parsed.Authenticator.Program() && !others.ChoosesCredentials() && len(parsed.RoleOptions()) == 0,
	}
}

func (s signing) known() bool { return s.authenticator != "" }

func (s signing) byEksauth() bool {
	return s.authenticator == authenticator.EKSAuth || s.authenticator == authenticator.PulumiPlugin
}

// opaque reports whether the block gets its credentials in a way that cannot be followed.
func (s signing) opaque() bool { return !s.known() || s.wrapped }

// byFlag reports whether a flag names the source of credentials, so that the environment has no say.
func (s signing) byFlag() bool { return s.identity.Profile != "" || s.identity.SSOSession != "" }

// awsOptions has doctor find credentials as the exec block's own program does, as far as that can be followed.
func (s *subject) awsOptions(region string) awscreds.Options {
	return awscreds.Options{
		Identity: s.signing.identity, Rules: s.signing.rules, Env: s.block.Variables(), Region: region,
		// eksauth has just used the cache, which is how an MFA session gets here. Another program's user gets none.
		NoCache: !s.signing.byEksauth(),
	}
}
