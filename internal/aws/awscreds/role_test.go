package awscreds_test

import (
	"context"
	"io"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token"
)

func TestEveryRoleOptionReachesSTS(t *testing.T) {
	w := newWorld(t)
	w.env(w.alice.Env()...)
	assert.Equal(t, session("deployer", "release"), w.signer(awscreds.Options{Identity: identity.Identity{
		RoleARN: deployer, ExternalID: "ext-1", SessionName: "release", SourceIdentity: "alice", DurationSeconds: 1800,
		SessionTags: map[string]string{"team": "a = b", "empty": ""},
	}}))
	assert.Equal(t, url.Values{
		"Action": {"AssumeRole"}, "Version": {"2011-06-15"}, "RoleArn": {deployer}, "ExternalId": {"ext-1"},
		"RoleSessionName": {"release"}, "SourceIdentity": {"alice"}, "DurationSeconds": {"1800"},
		"Tags.member.1.Key": {"empty"}, "Tags.member.1.Value": {""}, "Tags.member.2.Key": {"team"}, "Tags.member.2.Value": {"a = b"},
	}, w.Calls("AssumeRole")[0].Params)
}

func TestForwardSessionName(t *testing.T) {
	w := newWorld(t)
	opts := role(deployer)
	opts.ForwardSessionName = true
	w.env(w.alice.Env()...)
	assert.Equal(t, session("deployer", "EKSGetTokenAuth"), w.signer(opts))
	w.env(w.AddSession(ci, "dana@example.com", time.Hour).Env()...)
	assert.Equal(t, session("deployer", "dana@example.com"), w.signer(opts))
}

func TestAPrivateSTSEndpointIsCalledButNotSigned(t *testing.T) {
	w := newWorld(t)
	w.env(append(w.alice.Env(), "AWS_ENDPOINT_URL=http://127.0.0.1:1", "AWS_ENDPOINT_URL_STS="+w.URL)...)
	w.signer(role(deployer))
	assert.Equal(t, w.URL, "http://"+w.Calls("AssumeRole")[0].Host)
	assert.Equal(t, "sts.eu-west-1.amazonaws.com", w.Calls("GetCallerIdentity")[0].Host)
}

func TestACallerThatIsAlreadyTheRole(t *testing.T) {
	w := newWorld(t)
	withPath := w.AddRole(awstest.Role{ARN: awstest.RoleARN("team/runner"), Trusts: []string{}})
	job := w.AddSession(withPath, "job", time.Hour)
	w.env(job.Env()...)
	assert.Equal(t, job.ARN, w.signer(role(withPath)))
	assert.Empty(t, cached(t), "the caller's own keys are not cached")

	withOption := role(withPath)
	withOption.SessionName = "release"
	for _, opts := range []awscreds.Options{
		withOption,
		role("arn:aws:iam::444455556666:role/team/runner"),
		role("arn:aws-cn:iam::111122223333:role/team/runner"),
		role(awstest.RoleARN("run")),
	} {
		text := w.failure(opts)
		assert.Contains(t, text, job.ARN+" (the keys in the environment) may not assume "+opts.RoleARN)
		assert.NotContains(t, text, job.SessionToken)
	}
}

func TestFaultsInSTSAreRetried(t *testing.T) {
	w := newWorld(t)
	w.env(w.alice.Env()...)
	opts := role(deployer)
	opts.NoCache = true
	for fault, lasting := range map[awstest.Fault]string{
		awstest.Throttle: "Throttling", awstest.ServerError: "InternalFailure", awstest.CutShort: "cut short",
	} {
		w.env("AWS_MAX_ATTEMPTS=")
		w.Inject("AssumeRole", fault, 2)
		assert.Equal(t, session("deployer", "EKSGetTokenAuth"), w.signer(opts))

		w.env("AWS_MAX_ATTEMPTS=2")
		w.Inject("AssumeRole", fault, 2)
		assert.Contains(t, w.failure(opts), lasting)
	}

	w.Inject("AssumeRole", awstest.Hang, 1)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := token.Get(ctx, "orchid", opts)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	w := newWorld(t)
	w.env(append(w.alice.Env(), "AWS_SECRET_ACCESS_KEY=mistyped")...)
	assert.Contains(t, w.failure(role(deployer)), "check the secret key")
	w.env(w.AddSession(ci, "job", -time.Minute).Env()...)
	assert.Contains(t, w.failure(role(deployer)), "those credentials have ended")
	w.env(w.AddSession(ci, "job", time.Hour).Env()...)
	opts := role(deployer)
	opts.DurationSeconds = 7200
	assert.Contains(t, w.failure(opts), "1 hour session limit")
}

func (w *world) mfaProfile() awscreds.Options {
	w.AddRole(awstest.Role{ARN: deployer, MFACode: "123456"})
	w.config("[profile ops]\nrole_arn = " + deployer + "\nsource_profile = base\nmfa_serial = arn:aws:iam::111122223333:mfa/alice\n" +
		"[profile base]\n" + w.alice.INI())
	return profile("ops")
}

func TestMFAIsAskedForOnce(t *testing.T) {
	w := newWorld(t)
	opts := w.mfaProfile()
	var stderr strings.Builder
	stdin := strings.NewReader("123 456\r\nkind: ConfigMap\n")
	opts.Stdin, opts.Stderr = stdin, &stderr
	for _, opts.Region = range []string{"eu-west-1", "eu-west-1", "us-east-1"} {
		assert.Equal(t, session("deployer", "EKSGetTokenAuth"), w.signer(opts))
	}
	assert.Equal(t, "MFA code for arn:aws:iam::111122223333:mfa/alice: ", stderr.String())
	assert.Equal(t, len("kind: ConfigMap\n"), stdin.Len(), "nothing past the code is read")

	// That sign-in also serves a run with no terminal, and a further role.
	opts = role(ci)
	opts.Profile = "ops"
	assert.Equal(t, session("ci", "EKSGetTokenAuth"), w.signer(opts))
}

func TestASecondTerminalWaitsForTheFirstOnesMFACode(t *testing.T) {
	w := newWorld(t)
	first, second := w.mfaProfile(), profile("ops")
	stdin, typist := io.Pipe()
	screen, stderr := io.Pipe()
	first.Stdin, first.Stderr = stdin, stderr
	second.Stdin, second.Stderr = strings.NewReader(""), stderr
	var callers sync.WaitGroup
	for _, step := range []struct {
		opts  awscreds.Options
		shows string
	}{{first, "MFA code for"}, {second, "waiting for another eksauth"}} {
		callers.Go(func() {
			_, err := token.Get(t.Context(), "orchid", step.opts)
			assert.NoError(t, err)
		})
		shown := make([]byte, 1024)
		n, err := screen.Read(shown)
		require.NoError(t, err)
		require.Contains(t, string(shown[:n]), step.shows)
	}
	_, err := io.WriteString(typist, "123456\n")
	require.NoError(t, err)
	callers.Wait()
	assert.Equal(t, 1, w.Count("AssumeRole"))
}

func TestMFAFailures(t *testing.T) {
	w := newWorld(t)
	opts := w.mfaProfile()
	opts.Stderr = io.Discard
	assert.Contains(t, w.failure(opts), "`eksauth token --cluster-name any --region eu-west-1 --profile ops`")
	assert.Zero(t, w.Count(""))

	for typed, want := range map[string]string{"": "not six digits", "12345\n": "not six digits", "654321\n": "invalid MFA"} {
		opts.Stdin = strings.NewReader(typed)
		assert.Contains(t, w.failure(opts), want)
	}

	silent, typist := io.Pipe()
	defer typist.Close()
	opts.Stdin = silent
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := token.Get(ctx, "orchid", opts)
	require.ErrorContains(t, err, "no MFA code was entered")
}
