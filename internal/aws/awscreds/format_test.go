package awscreds

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// testdata/cache-v1 is a cache folder in the first format. Every later release must find and read its entry.
func TestTheFirstCacheFormatIsStillRead(t *testing.T) {
	awstest.New(t).Isolate(t)
	awstest.Unsetenv(t, "AWS_ENDPOINT_URL")
	dir, err := openCacheDir()
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(string(dir), os.DirFS("testdata/cache-v1")))

	key := new(settings).roleKey(role{Identity: identity.Identity{RoleARN: awstest.RoleARN("deployer")}}, "AKIAEXAMPLE", "secret", "")
	require.NoError(t, os.Chmod(dir.path(key), 0o600))
	assert.Equal(t, aws.Credentials{
		AccessKeyID: "ASIAEXAMPLE", SecretAccessKey: "session-secret", SessionToken: "session-token",
		CanExpire: true, Expires: time.Date(2030, 1, 31, 13, 0, 0, 0, time.UTC),
	}, dir.read(key).credentials())
}

func TestRenewal(t *testing.T) {
	for name, tc := range map[string]struct {
		age, left    time.Duration
		stsIsDown    bool
		stsHangs     bool
		isSlowHelper bool
		want         string
	}{
		"far from its end":                         {age: 50 * time.Minute, left: 10 * time.Minute, want: "old"},
		"near its end":                             {age: 56 * time.Minute, left: 4 * time.Minute, want: "new"},
		"short, and just issued":                   {left: 4 * time.Minute, want: "old"},
		"ended":                                    {age: 2 * time.Hour, left: -time.Hour, want: "new"},
		"near its end, and STS is down":            {age: 56 * time.Minute, left: 4 * time.Minute, stsIsDown: true, want: "old"},
		"near its end, and STS hangs":              {age: 56 * time.Minute, left: 4 * time.Minute, stsHangs: true, want: "old"},
		"near its end, and a helper asks a person": {age: 56 * time.Minute, left: 4 * time.Minute, isSlowHelper: true, want: "new"},
		"ended, and STS is down":                   {age: 2 * time.Hour, left: -time.Hour, stsIsDown: true},
	} {
		t.Run(name, func(t *testing.T) {
			awstest.New(t).Isolate(t)
			synctest.Test(t, func(t *testing.T) {
				dir, err := openCacheDir()
				require.NoError(t, err)
				key := cacheKey(digest(name))
				old := entry{Version: cacheFormat, AccessKeyID: "old", Issued: time.Now().Add(-tc.age), Expires: time.Now().Add(tc.left)}
				old.Checksum = old.checksum(key)
				data, err := json.Marshal(old)
				require.NoError(t, err)
				require.NoError(t, os.WriteFile(dir.path(key), data, 0o600))

				var c cache
				if tc.isSlowHelper {
					c.slowStep = "running a helper"
				}
				creds, err := c.get(t.Context(), key, func(ctx context.Context) (aws.Credentials, error) {
					if tc.stsHangs {
						<-ctx.Done()
						return aws.Credentials{}, ctx.Err()
					}
					if tc.isSlowHelper {
						select {
						case <-ctx.Done():
							return aws.Credentials{}, ctx.Err()
						case <-time.After(45 * time.Second):
						}
					}
					if tc.stsIsDown {
						return aws.Credentials{}, errors.New("no answer")
					}
					return aws.Credentials{AccessKeyID: "new"}, nil
				})
				assert.Equal(t, tc.want, creds.AccessKeyID)
				assert.Equal(t, tc.want == "", err != nil)
			})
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
