package provider

import (
	"context"
	"slices"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token"
)

type tokenArgs struct {
	authenticator.Target
	identity.Identity
}

type tokenResult struct {
	Token     string `json:"token"`
	ExpiresAt string `json:"expiresAt"`
}

// getToken is eksauth:index:getToken. It chooses credentials as the AWS CLI does.
func (a *awsAccess) getToken(ctx context.Context, args values[tokenArgs]) (result values[tokenResult], err error) {
	args, faults := withRegion(args, a.config())
	if faults = args.faults(slices.Concat(faults, args.V.Target.Faults(), args.V.Identity.Faults())); len(faults) > 0 {
		return result, invalid(faults)
	}
	options, err := a.credentialOptions(ctx, args.V.Region, args.V.Identity)
	if err != nil {
		return result, err
	}
	signed, err := token.Get(ctx, args.V.SignedName(), options)
	if err != nil {
		return result, err
	}
	return encode(tokenResult{Token: signed.Value, ExpiresAt: signed.Expires.UTC().Format(time.RFC3339)}).withSecret("token"), nil
}
