package token

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/signer"
)

func TestAWholeTokenAtAFixedTime(t *testing.T) {
	keys := aws.Credentials{AccessKeyID: "AKIAEXAMPLE", SecretAccessKey: "secret", SessionToken: "a/b+c="}
	now := time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)
	tok, err := sign(t.Context(), "orchid", keys, endpoint{region: "eu-west-1"}, now)
	require.NoError(t, err)
	presigned, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(tok.Value, "k8s-aws-v1."))
	require.NoError(t, err)
	assert.Equal(t, "https://sts.eu-west-1.amazonaws.com/?Action=GetCallerIdentity&Version=2011-06-15"+
		"&X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential=AKIAEXAMPLE%2F20300131%2Feu-west-1%2Fsts%2Faws4_request"+
		"&X-Amz-Date=20300131T120000Z&X-Amz-Expires=60&X-Amz-Security-Token=a%2Fb%2Bc%3D&X-Amz-SignedHeaders=host%3Bx-k8s-aws-id"+
		"&X-Amz-Signature=817c072728bcae453297418c8227531c19681b4784a6a8d09a7f9d7ca2e054a3", string(presigned))
	assert.Equal(t, now.Add(14*time.Minute), tok.Expires)
}

// testdata/cache-v1 is a cache folder in the first format. Every later release must find and read its entry.
func TestTheFirstCacheFormatIsStillRead(t *testing.T) {
	awstest.New(t).Isolate(t)
	awstest.Unsetenv(t, "AWS_ENDPOINT_URL")
	dir, err := openCacheDir()
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(string(dir), os.DirFS("testdata/cache-v1")))

	key := new(settings).roleKey(role{Identity: signer.Identity{RoleARN: awstest.RoleARN("deployer")}}, "AKIAEXAMPLE", "secret", "")
	require.NoError(t, os.Chmod(dir.path(key), 0o600))
	assert.Equal(t, aws.Credentials{
		AccessKeyID: "ASIAEXAMPLE", SecretAccessKey: "session-secret", SessionToken: "session-token",
		CanExpire: true, Expires: time.Date(2030, 1, 31, 13, 0, 0, 0, time.UTC),
	}, dir.read(key).credentials())
}

func TestRenewal(t *testing.T) {
	for name, tc := range map[string]struct {
		age, left time.Duration
		stsIsDown bool
		want      string
	}{
		"far from its end":              {age: 50 * time.Minute, left: 10 * time.Minute, want: "old"},
		"near its end":                  {age: 56 * time.Minute, left: 4 * time.Minute, want: "new"},
		"short, and just issued":        {left: 4 * time.Minute, want: "old"},
		"ended":                         {age: 2 * time.Hour, left: -time.Hour, want: "new"},
		"near its end, and STS is down": {age: 56 * time.Minute, left: 4 * time.Minute, stsIsDown: true, want: "old"},
		"ended, and STS is down":        {age: 2 * time.Hour, left: -time.Hour, stsIsDown: true},
	} {
		t.Run(name, func(t *testing.T) {
			awstest.New(t).Isolate(t)
			dir, err := openCacheDir()
			require.NoError(t, err)
			key := cacheKey(digest(name))
			old := entry{Version: cacheFormat, AccessKeyID: "old", Issued: time.Now().Add(-tc.age), Expires: time.Now().Add(tc.left)}
			old.Checksum = old.checksum(key)
			data, err := json.Marshal(old)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(dir.path(key), data, 0o600))

			creds, err := cache{warn: t.Logf}.get(t.Context(), key, func() (aws.Credentials, error) {
				if tc.stsIsDown {
					return aws.Credentials{}, errors.New("no answer")
				}
				return aws.Credentials{AccessKeyID: "new"}, nil
			})
			assert.Equal(t, tc.want, creds.AccessKeyID)
			assert.Equal(t, tc.want == "", err != nil)
		})
	}
}

func TestAContainersTokenStaysOffTheNetwork(t *testing.T) {
	for address, allowed := range map[string]bool{
		"http://" + podIdentityAgent + "/v1/credentials": true, "http://[" + podIdentityAgentIPv6 + "]/v1/credentials": true,
		"http://" + ecsAgent + "/v2/credentials/id": true, "http://[::1]:80/": true, "https://agent.example/": true,
		"http://agent.example/": false, "http://192.0.2.1/": false, "http://" + ecsAgent + ".example/": false, "": false,
	} {
		assert.Equal(t, allowed, maySendAuthorization(address), address)
	}
}
