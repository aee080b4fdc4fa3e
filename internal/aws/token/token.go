// Package token signs EKS tokens.
package token

import (
	"context"
	"fmt"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Token is a bearer token for one cluster.
type Token struct {
	Value string
	// Expires is a little before the cluster stops accepting it.
	Expires time.Time
}

// Get signs a token for the cluster with that name, or for an Outposts cluster with that id.
func Get(ctx context.Context, clusterID string, opts awscreds.Options) (Token, error) {
	if err := CheckClusterID(clusterID); err != nil {
		return Token{}, fmt.Errorf("the cluster's name %w", err)
	}
	signer, err := awscreds.Retrieve(ctx, opts)
	if err != nil {
		return Token{}, err
	}
	tok, err := sign(ctx, clusterID, signer.Credentials, endpoint{signer.Region, signer.FIPS, signer.DualStack}, time.Now())
	if len(tok.Value) > bearer.MaxBytes {
		opts.Warnf("the token is %d bytes and clusters refuse one over %d: the session token of %s is %d bytes, "+
			"which fewer or shorter session tags and session policies would reduce",
			len(tok.Value), bearer.MaxBytes, signer.Source, len(signer.SessionToken))
	}
	return tok, err
}

// CheckClusterID refuses a name that could not travel in the header that is signed.
func CheckClusterID(id string) error {
	if id == "" || id[0] == '-' || !ascii.IsVisible(id) {
		return problem.New(`is empty, starts with "-", or has a space or a character outside ASCII`, "give it as EKS lists it")
	}
	return nil
}
