package sso_test

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// world is a stand-in, and a portal to it whose user may be the deployer.
type world struct {
	*awstest.Server
	t      *testing.T
	portal sso.Portal
	path   string
	// handler answers the calls of a world in a bubble. It starts as the stand-in.
	handler atomic.Pointer[http.Handler]
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := worldOf(t, awstest.New(t))
	w.connect(1)
	return w
}

// inBubble runs a test whose clock moves only when all of it waits. Calls are retried as they are for a user.
func inBubble(t *testing.T, test func(t *testing.T, w *world)) {
	t.Parallel()
	server := awstest.New(t)
	synctest.Test(t, func(t *testing.T) {
		w := worldOf(t, server)
		w.answerWith(server)
		w.connect(0, awstest.InMemory(t, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) { (*w.handler.Load()).ServeHTTP(out, r) })))
		test(t, w)
	})
}

func (w *world) answerWith(handler http.Handler) { w.handler.Store(&handler) }

func worldOf(t *testing.T, server *awstest.Server) *world {
	home := t.TempDir()
	server.SetSSORoles(awstest.RoleARN("deployer"))
	return &world{Server: server, t: t, path: awstest.SSOLoginPath(home, "work"), portal: sso.Portal{
		Session: "work", StartURL: awstest.StartURL, Region: awstest.SSORegion, Home: home, LoginCommand: "eksauth login --sso-session work",
	}}
}

func (w *world) connect(attempts int, options ...func(*http.Transport)) {
	cfg := aws.Config{Region: awstest.Region, BaseEndpoint: &w.URL, HTTPClient: awscall.HTTPClient(options...)}
	awscall.Configure(&cfg, attempts)
	w.portal.Config = func(context.Context) (aws.Config, error) { return cfg, nil }
}

// store leaves a login with so long left and some fields changed, and returns its access token.
func (w *world) store(left time.Duration, changes map[string]any) string {
	_, err := w.StoreSSOLogin(w.portal.Home, "work", left)
	require.NoError(w.t, err)
	return w.change(changes)
}

func (w *world) change(changes map[string]any) string {
	fields := w.stored()
	for name, value := range changes {
		fields[name] = value
	}
	data, err := json.Marshal(fields)
	require.NoError(w.t, err)
	require.NoError(w.t, os.WriteFile(w.path, data, 0o600))
	token, _ := fields["accessToken"].(string)
	return token
}

func (w *world) stored() (fields map[string]any) {
	data, err := os.ReadFile(w.path)
	require.NoError(w.t, err)
	require.NoError(w.t, json.Unmarshal(data, &fields))
	return fields
}

func (w *world) token() string {
	token, err := w.portal.Token(w.t.Context())
	require.NoError(w.t, err)
	return token
}

// use trades an access token for the deployer.
func (w *world) use(token string) error {
	_, err := w.portal.RoleCredentials(w.t.Context(), token, awstest.Account, "deployer")
	return err
}

func (w *world) assertEnded(err error) {
	w.t.Helper()
	require.Error(w.t, err)
	assert.ErrorContains(w.t, err, "SSO login")
	assert.Equal(w.t, problem.SSOLoginEnded, problem.CauseOf(err))
	assert.Equal(w.t, "run `eksauth login --sso-session work`", problem.Hint(err))
	w.assertNoSecret(err)
}

func (w *world) assertNotEnded(err error) {
	w.t.Helper()
	require.Error(w.t, err)
	assert.Contains(w.t, []problem.Cause{problem.AWSUnavailable, problem.BadCredentials, problem.SSORoleRefused}, problem.CauseOf(err))
	assert.NotContains(w.t, problem.Text(err), "eksauth login")
	w.assertNoSecret(err)
}

func (w *world) assertNoSecret(err error) {
	w.t.Helper()
	for _, secret := range w.SSOSecrets() {
		assert.NotContains(w.t, problem.Text(err), secret)
	}
}
