package awscreds_test

import (
	"context"
	"io"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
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
	assert.Equal(t, job.ARN, w.signer(role(awstest.RoleARN("Runner"))), "an account has one role of a name, in any path and case")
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
	w.env(append(w.alice.Env(), "AWS_SECRET_ACCESS_KEY=mistyped", "AWS_MAX_ATTEMPTS=1")...)
	assert.Contains(t, w.failure(role(deployer)), "check the secret key")
	w.env(w.AddSession(ci, "job", -time.Minute).Env()...)
	assert.Contains(t, w.failure(role(deployer)), "those credentials have ended")
	w.env(w.AddSession(ci, "job", time.Hour).Env()...)
	opts := role(deployer)
	opts.DurationSeconds = 7200
	assert.Contains(t, w.failure(opts), "1 hour session limit")
}

func (w *world) mfaProfile() awscreds.Options {
	w.AddRole(awstest.Role{ARN: deployer, MFACode: "123456", LaterMFACodes: []string{"777777"}})
	settings := "role_arn = " + deployer + "\nsource_profile = base\nmfa_serial = arn:aws:iam::111122223333:mfa/alice\n"
	w.config("[profile ops]\n" + settings + "[profile audit]\nrole_session_name = audit\n" + settings + "[profile base]\n" + w.alice.INI())
	return profile("ops")
}

func TestMFAIsAskedForOnce(t *testing.T) {
	w := newWorld(t)
	opts := w.mfaProfile()
	var stderr strings.Builder
	stdin := strings.NewReader("123 456\r\nkind: ConfigMap\n")
	opts.OpenTerminal = terminal(stdin, &stderr)
	for _, opts.Region = range []string{"eu-west-1", "eu-west-1", "us-east-1"} {
		assert.Equal(t, session("deployer", "EKSGetTokenAuth"), w.signer(opts))
	}
	assert.Equal(t, `MFA code for arn:aws:iam::111122223333:mfa/alice (profile "ops"): `, stderr.String())
	assert.Equal(t, len("kind: ConfigMap\n"), stdin.Len(), "nothing past the code is read")

	// That sign-in also serves a run with no terminal, and a further role.
	opts = role(ci)
	opts.Profile = "ops"
	assert.Equal(t, session("ci", "EKSGetTokenAuth"), w.signer(opts))
}

// screenFunc is a terminal's screen that calls a function with what is shown.
type screenFunc func(shown string)

func (show screenFunc) Write(p []byte) (int, error) {
	show(string(p))
	return len(p), nil
}

func TestASecondTerminalWaitsForTheFirstOnesMFACode(t *testing.T) {
	w := newWorld(t)
	opts := w.mfaProfile()
	opts.OpenTerminal = terminal(strings.NewReader("123456\n"), io.Discard)
	w.signer(opts)
	// Another process holds the lock, and stores its session once we have said that we are waiting.
	entry := cached(t)[0]
	require.NoError(t, os.Rename(entry, entry+".later"))
	unlock, _ := privatefile.Lock(t.Context(), strings.TrimSuffix(entry, ".json")+".lock", time.Second)
	opts.Warn = func(text string) {
		assert.Contains(t, text, "waiting for another eksauth, which may be asking for the MFA code")
		assert.NoError(t, os.Rename(entry+".later", entry))
		unlock()
	}
	w.signer(opts)
	assert.Equal(t, 1, w.Count("AssumeRole"))
}

func TestACodeThatWasJustUsed(t *testing.T) {
	w := newWorld(t)
	ops, audit := w.mfaProfile(), profile("audit")
	var screen strings.Builder
	ops.OpenTerminal = terminal(strings.NewReader("123456\n123456\n777777\n"), &screen)
	audit.OpenTerminal = ops.OpenTerminal
	w.signer(ops)
	assert.Equal(t, session("deployer", "audit"), w.signer(audit))
	assert.Regexp(t, `^[^\n]*"ops"\): [^\n]*"audit"\): That code was just used; .*wait for the next one.\n.*"audit"\): $`, screen.String())
	assert.Equal(t, 2, w.Count("AssumeRole"), "the used code is not sent")

	// Only STS knows of a code that was used earlier, or by another process.
	ops.NoCache, ops.OpenTerminal = true, terminal(strings.NewReader("123456\n"), io.Discard)
	assert.Regexp(t, `STS refused the MFA code of profile "ops".*wait for the next one`, w.failure(ops))
}

func TestProfilesThatShareAnMFASessionAskOnceAndTheWaitIsReported(t *testing.T) {
	w := newWorld(t)
	opts := w.mfaProfile()
	var waits, prompts atomic.Int32
	opts.WaitingForPerson = func() func() {
		waits.Add(1)
		return func() { waits.Add(-1) }
	}
	opts.Warn = func(text string) { t.Error(text) }
	opts.OpenTerminal = terminal(strings.NewReader("123456\n"), screenFunc(func(string) {
		prompts.Add(1)
		assert.Positive(t, waits.Load())
	}))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			_, err := token.Get(t.Context(), "orchid", opts)
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	assert.Equal(t, []int32{1, 0}, []int32{prompts.Load(), waits.Load()})
}

func TestMFAFailures(t *testing.T) {
	w := newWorld(t)
	opts := w.mfaProfile()
	opts.OpenTerminal = func() *awscreds.Terminal { return nil }
	assert.Contains(t, w.failure(opts), "`eksauth eks get-token --cluster-name any --region eu-west-1 --profile ops`")
	assert.Zero(t, w.Count(""))

	for typed, want := range map[string]string{"": "not six digits", "12345\n": "not six digits", "654321\n": "invalid MFA"} {
		opts.OpenTerminal = terminal(strings.NewReader(typed), io.Discard)
		assert.Contains(t, w.failure(opts), want)
	}

	silent, typist := io.Pipe()
	defer typist.Close()
	ctx, cancel := context.WithCancel(t.Context())
	opts.OpenTerminal = terminal(silent, screenFunc(func(string) { cancel() }))
	_, err := token.Get(ctx, "orchid", opts)
	require.ErrorContains(t, err, `no MFA code was entered for profile "ops"`)

	// The read that was left behind must not swallow the answer to the next question.
	go func() { _, _ = io.WriteString(typist, "123456\n") }()
	assert.Equal(t, session("deployer", "EKSGetTokenAuth"), w.signer(opts))
}
