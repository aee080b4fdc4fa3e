package awscreds_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const (
	deployer = "arn:aws:iam::111122223333:role/deployer"
	ci       = "arn:aws:iam::111122223333:role/ci"
)

// world is an empty home folder, and an AWS with two users and two roles.
type world struct {
	*awstest.Server
	t          *testing.T
	home       string
	alice, bob awstest.Keys
}

func newWorld(t *testing.T) *world {
	s := awstest.New(t)
	w := &world{Server: s, t: t, home: s.Isolate(t)}
	w.alice, w.bob = s.AddUser(awstest.User{Name: "alice"}), s.AddUser(awstest.User{Name: "bob"})
	s.AddRole(awstest.Role{ARN: deployer})
	s.AddRole(awstest.Role{ARN: ci})
	w.env("AWS_REGION=" + awstest.Region)
	return w
}

func (w *world) env(pairs ...string) { awstest.Setenv(w.t, pairs...) }

// write puts a file in the home folder and returns its path.
func (w *world) write(name, content string) string {
	path := filepath.Join(w.home, name)
	require.NoError(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(w.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (w *world) config(content string) { w.write(".aws/config", content) }

// signer gets a token and returns who STS says signed it.
func (w *world) signer(opts awscreds.Options) string {
	w.t.Helper()
	tok, err := token.Get(w.t.Context(), "orchid", opts)
	require.NoError(w.t, err)
	arn, err := w.WhoSigned(tok.Value, "orchid")
	require.NoError(w.t, err)
	return arn
}

// failure returns the cause and hint of a failure to get a token, after checking what holds for them all.
func (w *world) failure(opts awscreds.Options) string {
	w.t.Helper()
	tok, err := token.Get(w.t.Context(), "orchid", opts)
	require.Error(w.t, err)
	assert.Empty(w.t, tok.Value)
	assert.NotEmpty(w.t, problem.Hint(err), "no hint for: %v", err)
	assert.NotEmpty(w.t, problem.CauseOf(err), "no cause for: %v", err)
	text := problem.Text(err)
	assert.NotContains(w.t, text, "\n")
	assert.NotContains(w.t, text, w.alice.SecretAccessKey)
	return text
}

func profile(name string) awscreds.Options {
	return awscreds.Options{Identity: identity.Identity{Profile: name}}
}

func role(arn string) awscreds.Options {
	return awscreds.Options{Identity: identity.Identity{RoleARN: arn}}
}

func session(role, name string) string {
	return "arn:aws:sts::111122223333:assumed-role/" + role + "/" + name
}

func terminal(keyboard io.Reader, screen io.Writer) func() *awscreds.Terminal {
	opened := &awscreds.Terminal{In: keyboard, Out: screen}
	return func() *awscreds.Terminal { return opened }
}
