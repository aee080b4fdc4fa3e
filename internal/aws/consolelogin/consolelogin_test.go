package consolelogin_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/consolelogin"
)

type world struct {
	*awstest.Server
	t    *testing.T
	path string
}

func newWorld(t *testing.T) world {
	t.Parallel()
	return world{awstest.New(t), t, filepath.Join(t.TempDir(), "session.json")}
}

func (w world) store(left time.Duration) []byte {
	data, err := w.AddConsoleLogin(awstest.RoleARN("deployer"), left)
	require.NoError(w.t, err)
	require.NoError(w.t, os.WriteFile(w.path, data, 0o600))
	return data
}

func (w world) credentials() (aws.Credentials, error) {
	return consolelogin.Credentials(w.t.Context(), w.path, func(context.Context) (aws.Config, error) {
		cfg := aws.Config{Region: awstest.Region, BaseEndpoint: &w.URL}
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
	for _, fault := range []awstest.Fault{awstest.Throttle, awstest.ServerError, awstest.CutShort} {
		w.Inject("CreateOAuth2Token", fault, awstest.Always)
		assert.Contains(t, string(w.store(4*time.Minute)), w.keyID())
		w.store(-time.Second)
		_, err := w.credentials()
		require.Error(t, err)
		assert.NotErrorIs(t, err, consolelogin.ErrEnded)
	}
	w.Inject("CreateOAuth2Token", awstest.Hang, awstest.Always)
	assert.Contains(t, string(w.store(4*time.Minute)), w.keyID())
}

func TestAnEndedSession(t *testing.T) {
	w := newWorld(t)
	_, err := w.credentials()
	assert.ErrorIs(t, err, consolelogin.ErrEnded)

	data := w.store(-time.Second)
	w.EndConsoleLogins()
	for _, content := range [][]byte{data, data[:len(data)/2], []byte("null"), bytes.ReplaceAll(data, []byte("-----"), nil)} {
		require.NoError(t, os.WriteFile(w.path, content, 0o600))
		_, err = w.credentials()
		assert.ErrorIs(t, err, consolelogin.ErrEnded)
	}
}
