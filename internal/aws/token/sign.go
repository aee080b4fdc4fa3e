package token

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const (
	// clusterHeader is signed but not sent: the cluster adds its own name, so a token fits no other cluster.
	clusterHeader = "x-k8s-aws-id"
	// The cluster demands an X-Amz-Expires and STS ignores it. With the AWS CLI's 60, the signatures are equal.
	presignedQuery = "Action=GetCallerIdentity&Version=2011-06-15&X-Amz-Expires=60"
	emptyBodyHash  = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
)

// endpoint selects one of STS's public hosts. A cluster accepts no other, so AWS_ENDPOINT_URL has no say.
type endpoint struct {
	region          string
	fips, dualStack bool
}

func (e endpoint) host(ctx context.Context) (string, error) {
	resolved, err := sts.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, sts.EndpointParameters{
		Region: &e.region, UseFIPS: &e.fips,
		// Clusters in the isolated partitions know no dual-stack host. It is they who call it, not this machine.
		UseDualStack: new(e.dualStack && !strings.Contains(e.region, "-iso")),
	})
	if err != nil {
		return "", problem.WithHint(fmt.Errorf("STS has no host for region %s: %w", e.region, err),
			"check the region, AWS_USE_FIPS_ENDPOINT and AWS_USE_DUALSTACK_ENDPOINT")
	}
	return resolved.URI.Host, nil
}

func sign(ctx context.Context, clusterID string, creds aws.Credentials, at endpoint, now time.Time) (Token, error) {
	host, err := at.host(ctx)
	if err != nil {
		return Token{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+host+"/?"+presignedQuery, nil)
	if err != nil {
		return Token{}, err
	}
	request.Header.Set(clusterHeader, clusterID)
	presigned, _, err := v4.NewSigner().PresignHTTP(ctx, creds, request, emptyBodyHash, "sts", at.region, now)
	if err != nil {
		return Token{}, fmt.Errorf("signing the token: %w", err)
	}
	return Token{
		Value:   bearer.Prefix + base64.RawURLEncoding.EncodeToString([]byte(presigned)),
		Expires: statedExpiry(creds, now),
	}, nil
}

// statedExpiry is a margin before the token or its credentials end. For credentials that are nearly over the margin
// shrinks, since an expiry in the past would make client-go run the plugin for every request.
func statedExpiry(creds aws.Credentials, now time.Time) time.Time {
	left := bearer.Lifetime
	if creds.CanExpire {
		left = min(left, creds.Expires.Sub(now))
	}
	return now.Add(left - min(awscreds.ExpiryMargin, left/4)).UTC().Truncate(time.Second)
}
