package doctor

import (
	"cmp"
	"maps"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/awscreds"
)

// call is what an exec block's words ask for. The zero value is a block that cannot be read, such as a script.
type call struct {
	authenticator authenticator.Authenticator
	// wrapped is set when another program runs the authenticator.
	wrapped bool
	// name is what the token is signed for. With byID, that may be a local Outposts cluster's id.
	name   string
	byID   bool
	region string

	identity awscreds.Identity
	rules    awscreds.Rules
	// setsCredentials is set when the block's env does more to choose credentials than name a profile.
	setsCredentials bool
	// rewritable is set when update-kubeconfig can write a block that runs the same program as the same identity.
	rewritable bool
}

func readCall(block authenticator.Exec) call {
	parsed, err := authenticator.ParseExec(block)
	if err != nil {
		return call{}
	}
	others := authenticator.Login{Env: maps.Clone(parsed.Env)}
	delete(others.Env, "AWS_PROFILE")
	return call{
		authenticator:   parsed.Authenticator,
		wrapped:         len(parsed.Wrapper) > 0,
		name:            cmp.Or(parsed.OutpostClusterID, parsed.ClusterName),
		byID:            parsed.OutpostClusterID != "",
		region:          cmp.Or(parsed.Region, parsed.EnvRegion()),
		rules:           parsed.SigningRules(),
		identity:        parsed.Identity,
		setsCredentials: others.ChoosesCredentials(),
		rewritable: block.Command == parsed.Authenticator.Program() && !others.ChoosesCredentials() &&
			len(parsed.RoleOptions()) == 0,
	}
}

func (c call) known() bool { return c.authenticator != "" }

// ours reports whether the authenticator is eksauth itself.
func (c call) ours() bool {
	return c.authenticator == authenticator.EKSAuth || c.authenticator == authenticator.PulumiPlugin
}

// opaque reports whether the block gets its credentials in a way that cannot be followed.
func (c call) opaque() bool { return !c.known() || c.wrapped }

// identity is the exec block's, as nearly as it can be followed, for reading from AWS.
func (e *exam) identity(region string) awscreds.Options {
	// Our own plugin has just used the cache, which is how an MFA session gets here. Any other's user gets none.
	options := awscreds.Options{Identity: e.call.identity, Region: region, NoCache: !e.call.ours(), Rules: e.call.rules}
	switch {
	case e.block == nil || options.Profile != "":
	case e.blockVariable("AWS_ACCESS_KEY_ID") != "":
		env := e.environ()
		options.Keys = &aws.Credentials{
			AccessKeyID:     variable(env, "AWS_ACCESS_KEY_ID"),
			SecretAccessKey: variable(env, "AWS_SECRET_ACCESS_KEY"),
			SessionToken:    variable(env, "AWS_SESSION_TOKEN"),
		}
	case !e.exportedKeysWin():
		options.Profile = e.blockVariable("AWS_PROFILE")
	}
	return options
}
