package awscreds_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func TestEachFailureHasItsCause(t *testing.T) {
	none := awscreds.Options{}
	for name, tc := range map[string]struct {
		setUp func(*world) awscreds.Options
		want  problem.Cause
	}{
		"a bad option":      {func(*world) awscreds.Options { return role("deployer") }, problem.WrongUsage},
		"no region":         {func(w *world) awscreds.Options { w.env("AWS_REGION="); return none }, problem.NoRegion},
		"nothing is set up": {func(*world) awscreds.Options { return none }, problem.NoCredentials},
		"no such profile":   {func(*world) awscreds.Options { return profile("typo") }, problem.NoCredentials},
		"a broken file":     {func(w *world) awscreds.Options { w.config("[default\n"); return none }, problem.BadCredentials},
		"no terminal":       {(*world).mfaProfile, problem.NeedsMFA},
		"no SSO login":      {func(w *world) awscreds.Options { w.config(ssoSession); return profile("dev") }, problem.SSOLoginEnded},
		"no console login": {func(w *world) awscreds.Options {
			w.config("[default]\nlogin_session = s")
			return none
		}, problem.ConsoleLoginEnded},
		"a helper that fails": {func(w *world) awscreds.Options { w.process(helper{PIN: "1"}); return none }, problem.BadCredentials},
		"ended keys": {func(w *world) awscreds.Options {
			w.env(w.AddSession(ci, "job", -time.Hour).Env()...)
			return role(deployer)
		}, problem.BadCredentials},
		"a denied role": {func(w *world) awscreds.Options {
			w.env(w.alice.Env()...)
			return role(awstest.RoleARN("other"))
		}, problem.RoleDenied},
		"a denied web identity": {func(w *world) awscreds.Options {
			w.env("AWS_WEB_IDENTITY_TOKEN_FILE="+w.write("jwt", "oidc"), "AWS_ROLE_ARN="+ci)
			return none
		}, problem.RoleDenied},
		"STS fails under a profile": {func(w *world) awscreds.Options {
			w.config("[default]\n" + w.alice.INI())
			w.Inject("AssumeRole", awstest.ServerError, awstest.Always)
			return role(deployer)
		}, problem.AWSUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.env("AWS_MAX_ATTEMPTS=1")
			opts := tc.setUp(w)
			_, err := awscreds.Retrieve(t.Context(), opts)
			assert.Equal(t, tc.want, problem.CauseOf(err), "%v", err)
			cfg, err := awscreds.LoadConfig(t.Context(), opts)
			if err == nil {
				_, err = awscreds.Caller(t.Context(), cfg)
			}
			assert.Equal(t, tc.want, problem.CauseOf(err), "under LoadConfig: %v", err)
		})
	}
}

func TestTheHintForNoCredentialsNamesTheNextStep(t *testing.T) {
	w := newWorld(t)
	const writeProfiles = "`eksauth sync --write-profiles --sso-session corp --region eu-west-1`"
	hint := func() string {
		_, err := awscreds.Retrieve(t.Context(), awscreds.Options{})
		require.Equal(t, problem.NoCredentials, problem.CauseOf(err))
		return problem.Hint(err)
	}
	assert.Contains(t, hint(), "`eksauth login https://")

	sessions := "[sso-session another]\n" + ssoPortal + "[sso-session corp]\n" + ssoPortal
	w.config(sessions)
	assert.Contains(t, hint(), "run `eksauth login --sso-session another`, then `eksauth sync --write-profiles")

	access, _ := w.AddSSOLogin(deployer)
	w.ssoLogin("corp", access, "", time.Hour)
	assert.Contains(t, hint(), "run "+writeProfiles+", then set AWS_PROFILE")
	assert.Contains(t, hint(), "--sso-account and --sso-role")
	assert.NotContains(t, hint(), "eksauth login")
	assert.Contains(t, w.failure(profile("dev")), writeProfiles, "a program names a profile that is not written yet")

	w.config(sessions + "[profile a]\n" + w.alice.INI() + ssoRole + "sso_session = corp\n")
	assert.Contains(t, hint(), `set AWS_PROFILE to one of its profiles, such as "dev"`)
	w.env("AWS_PROFILE=dev")
	assert.Equal(t, session("deployer", "sso-user"), w.signer(awscreds.Options{}))

	w.env("AWS_PROFILE=")
	w.config("[profile a]\n" + w.alice.INI())
	assert.Contains(t, hint(), `set AWS_PROFILE to one of your profiles, such as "a"`)
}
