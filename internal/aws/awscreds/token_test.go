package awscreds_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
)

func TestPlainKeysSignForOneClusterWithNoCallAndNoFile(t *testing.T) {
	w := newWorld(t)
	w.env(w.alice.Env()...)
	tok, err := token.Get(t.Context(), "orchid", awscreds.Options{})
	require.NoError(t, err)
	assert.Zero(t, w.Count(""))
	assert.Empty(t, filesUnder(t, w.home))
	assert.WithinDuration(t, time.Now().Add(14*time.Minute), tok.Expires, 30*time.Second)

	who, err := w.WhoSigned(tok.Value, "orchid")
	require.NoError(t, err)
	assert.Equal(t, w.alice.ARN, who)
	_, err = w.WhoSigned(tok.Value, "Orchid")
	assert.ErrorContains(t, err, "SignatureDoesNotMatch")
}

func TestTheTokenNamesAPublicHost(t *testing.T) {
	const fips, dualStack = "AWS_USE_FIPS_ENDPOINT=true", "AWS_USE_DUALSTACK_ENDPOINT=true"
	for _, tc := range []struct {
		region, config string
		env            []string
		host           string
	}{
		{region: "us-east-1", host: "sts.us-east-1.amazonaws.com"},
		{region: "xx-newest-9", host: "sts.xx-newest-9.amazonaws.com"},
		{region: "cn-north-1", host: "sts.cn-north-1.amazonaws.com.cn"},
		{region: "eusc-de-east-1", host: "sts.eusc-de-east-1.amazonaws.eu"},
		{region: "us-east-2", env: []string{fips}, host: "sts-fips.us-east-2.amazonaws.com"},
		{region: "us-east-2", config: "use_fips_endpoint = true", host: "sts-fips.us-east-2.amazonaws.com"},
		{region: "us-east-2", config: "use_fips_endpoint = true", env: []string{"AWS_USE_FIPS_ENDPOINT=false"}, host: "sts.us-east-2.amazonaws.com"},
		{region: "us-gov-west-1", env: []string{fips}, host: "sts.us-gov-west-1.amazonaws.com"},
		{region: "us-east-2", config: "use_dualstack_endpoint = true", host: "sts.us-east-2.api.aws"},
		{region: "us-east-2", env: []string{fips, dualStack}, host: "sts-fips.us-east-2.api.aws"},
		{region: "us-iso-east-1", env: []string{dualStack}, host: "sts.us-iso-east-1.c2s.ic.gov"},
		{region: "eu-west-1", config: "endpoint_url = http://127.0.0.1:1", host: "sts.eu-west-1.amazonaws.com"},
	} {
		t.Run(tc.host, func(t *testing.T) {
			w := newWorld(t)
			w.config("[default]\n" + w.alice.INI() + tc.config)
			w.env(tc.env...)
			tok, err := token.Get(t.Context(), "orchid", awscreds.Options{Region: tc.region})
			require.NoError(t, err)
			claims, err := bearer.Read(tok.Value)
			require.NoError(t, err)
			assert.Equal(t, tc.host, claims.Host)
			assert.Equal(t, tc.region, claims.Region)
		})
	}
}

func TestTheRegionIsNeverGuessed(t *testing.T) {
	w := newWorld(t)
	w.env("AWS_REGION=")
	w.config("[default]\n" + w.alice.INI())
	assert.Contains(t, w.failure(awscreds.Options{}), "no AWS region is set; pass the cluster's region as --region")
	assert.Contains(t, w.failure(awscreds.Options{Region: "eu-west-1a"}), `"eu-west-1a" is not an AWS region`)

	region := func(opts awscreds.Options) string {
		tok, err := token.Get(t.Context(), "orchid", opts)
		require.NoError(t, err)
		claims, err := bearer.Read(tok.Value)
		require.NoError(t, err)
		return claims.Region
	}
	w.config("[default]\nregion = us-west-1\n" + w.alice.INI())
	assert.Equal(t, "us-west-1", region(awscreds.Options{}))
	w.env("AWS_DEFAULT_REGION=us-west-2")
	assert.Equal(t, "us-west-2", region(awscreds.Options{}))
	w.env("AWS_REGION=us-east-1")
	assert.Equal(t, "us-east-1", region(awscreds.Options{}))
	assert.Equal(t, "us-east-2", region(awscreds.Options{Region: "us-east-2"}))
}

func TestTheStatedExpiryIsNoLaterThanTheCredentials(t *testing.T) {
	w := newWorld(t)
	for _, left := range []time.Duration{4 * time.Minute, 40 * time.Second} {
		keys := w.AddSession(ci, "job", left)
		w.env(append(keys.Env(), "AWS_CREDENTIAL_EXPIRATION="+keys.Expires.Format(time.RFC3339))...)
		tok, err := token.Get(t.Context(), "orchid", awscreds.Options{})
		require.NoError(t, err)
		assert.WithinRange(t, tok.Expires, time.Now().Add(left/2), keys.Expires.Add(-time.Second))
	}
	w.env("AWS_CREDENTIAL_EXPIRATION=2020-01-02T03:04:05+00:00")
	assert.Contains(t, w.failure(awscreds.Options{}), "the keys in the environment ended at 2020-01-02T03:04:05Z")
}

func TestAnOversizedTokenIsWarnedOf(t *testing.T) {
	w := newWorld(t)
	for size, warned := range map[int]bool{2000: false, 3000: true} {
		w.env(append(w.alice.Env(), "AWS_SESSION_TOKEN="+strings.Repeat("z", size))...)
		var stderr strings.Builder
		_, err := token.Get(t.Context(), "orchid", awscreds.Options{Stderr: &stderr})
		require.NoError(t, err)
		assert.Equal(t, warned, strings.Contains(stderr.String(), "over 4096: the session token"), stderr.String())
		assert.NotContains(t, stderr.String(), "zzz")
	}
}
