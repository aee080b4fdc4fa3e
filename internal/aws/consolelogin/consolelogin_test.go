package consolelogin_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/consolelogin"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

type world struct {
	*awstest.Server
	t    *testing.T
	path string
	// route is how calls get to the stand-in.
	route []func(*http.Transport)
}

func newWorld(t *testing.T) world {
	t.Parallel()
	return world{Server: awstest.New(t), t: t, path: filepath.Join(t.TempDir(), "session.json")}
}

func (w world) store(left time.Duration) []byte {
	data, err := w.AddConsoleLogin(awstest.RoleARN("deployer"), left)
	require.NoError(w.t, err)
	require.NoError(w.t, os.WriteFile(w.path, data, 0o600))
	return data
}

func (w world) credentials() (aws.Credentials, error) { return w.credentialsUnder(w.t.Context()) }

func (w world) credentialsUnder(ctx context.Context) (aws.Credentials, error) {
	return consolelogin.Credentials(ctx, w.path, func(context.Context) (aws.Config, error) {
		cfg := aws.Config{Region: awstest.Region, BaseEndpoint: &w.URL, HTTPClient: awscall.HTTPClient(w.route...)}
		awscall.Configure(&cfg, 1)
		return cfg, nil
	})
}

func (w world) keyID() string {
	creds, err := w.credentials()
	require.NoError(w.t, err)
	return creds.AccessKeyID
}

func TestASessionIsRenewedInItsLastFiveMinutes(t *testing.T) {
	w := newWorld(t)
	assert.Contains(t, string(w.store(7*time.Minute)), w.keyID())
	old := w.store(4 * time.Minute)
	renewed := w.keyID()
	assert.NotContains(t, string(old), renewed)

	data, err := os.ReadFile(w.path)
	require.NoError(t, err)
	assert.Contains(t, string(data), renewed)
	var before, after map[string]any
	require.NoError(t, json.Unmarshal(old, &before))
	require.NoError(t, json.Unmarshal(data, &after))
	for _, renewed := range []string{"accessToken", "refreshToken"} {
		assert.NotEqual(t, before[renewed], after[renewed])
		before[renewed] = after[renewed]
	}
	assert.Equal(t, before, after)
	files, _ := filepath.Glob(w.path + "*")
	assert.Equal(t, []string{w.path, w.path + ".lock"}, files)
}

func TestThreeHundredCallersAtExpiryRenewOnce(t *testing.T) {
	w := newWorld(t)
	w.store(-time.Second)
	w.SetLatency(50 * time.Millisecond)
	var callers sync.WaitGroup
	for range 300 {
		callers.Go(func() {
			creds, err := w.credentials()
			assert.NoError(t, err)
			assert.False(t, creds.Expired())
		})
	}
	callers.Wait()
	assert.Equal(t, 1, w.Count("CreateOAuth2Token"))
}

func TestAFaultAtAWSEndsNothing(t *testing.T) {
	w := newWorld(t)
	for _, fault := range []awstest.Fault{awstest.Throttle, awstest.ServerError, awstest.CutShort, awstest.Empty, awstest.Foreign} {
		w.Inject("CreateOAuth2Token", fault, awstest.Always)
		assert.Contains(t, string(w.store(4*time.Minute)), w.keyID())
		w.store(-time.Second)
		_, err := w.credentials()
		require.Error(t, err)
		assert.Equal(t, problem.AWSUnavailable, problem.CauseOf(err), err)
	}
}

func TestASlowRenewalIsStoredEvenAfterCancel(t *testing.T) {
	w := newWorld(t)
	synctest.Test(t, func(t *testing.T) {
		w.t = t
		ctx, cancel := context.WithCancel(t.Context())
		w.route = append(w.route, awstest.InMemory(t, w.AnswerAfter(25*time.Second, cancel)))
		w.store(4 * time.Minute)
		creds, err := w.credentialsUnder(ctx)
		require.NoError(t, err)
		time.Sleep(time.Hour)
		assert.NotEqual(t, creds.AccessKeyID, w.keyID(), "the stored refresh token works")
		assert.Equal(t, 2, w.Count("CreateOAuth2Token"))
	})
}

func TestAnEndedSession(t *testing.T) {
	w := newWorld(t)
	_, err := w.credentials()
	assert.Equal(t, problem.ConsoleLoginEnded, problem.CauseOf(err))

	data := w.store(-time.Second)
	w.EndConsoleLogins()
	for _, content := range [][]byte{data, data, data[:len(data)/2], []byte("null"), bytes.ReplaceAll(data, []byte("-----"), nil)} {
		require.NoError(t, os.WriteFile(w.path, content, 0o600))
		require.NoError(t, os.Chtimes(w.path, time.Time{}, time.Now().Add(-time.Hour)))
		_, err = w.credentials()
		assert.Equal(t, problem.ConsoleLoginEnded, problem.CauseOf(err))
	}
	assert.Equal(t, 1, w.Count("CreateOAuth2Token"))
}
