package awscreds_test

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const (
	startURL   = "https://example.awsapps.com/start"
	ssoRole    = "[profile dev]\nsso_account_id = 111122223333\nsso_role_name = deployer\n"
	ssoPortal  = "sso_start_url = " + startURL + "\nsso_region = us-east-1\n"
	ssoSession = ssoRole + "sso_session = corp\n[sso-session corp]\n" + ssoPortal
)

// ssoLogin leaves what `aws sso login` would, and returns the file's path.
func (w *world) ssoLogin(name, accessToken, refreshToken string, left time.Duration) string {
	renewal := ""
	if refreshToken != "" {
		renewal = fmt.Sprintf(`, "refreshToken": %q, "clientId": "id", "clientSecret": "secret"`, refreshToken)
	}
	return w.write(fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte(name))),
		fmt.Sprintf(`{"accessToken": %q, "expiresAt": %q%s}`, accessToken, time.Now().Add(left).Format(time.RFC3339), renewal))
}

func TestSSO(t *testing.T) {
	for name, config := range map[string]string{"corp": ssoSession, startURL: ssoRole + ssoPortal} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.config(config)
			const login = "run `eksauth login --profile dev`"

			access, _ := w.AddSSOLogin(deployer)
			w.ssoLogin(name, access, "", time.Hour)
			for range 2 {
				assert.Equal(t, session("deployer", "sso-user"), w.signer(profile("dev")))
			}
			assert.Equal(t, 1, w.Count("GetRoleCredentials"))

			// The cached role outlives its login's expiry, but not another person's login, a revoked one, or none.
			path := w.ssoLogin(name, access, "", -time.Hour)
			assert.Equal(t, session("deployer", "sso-user"), w.signer(profile("dev")))
			other, _ := w.AddSSOLogin(ci)
			w.ssoLogin(name, other, "", time.Hour)
			assert.Contains(t, w.failure(profile("dev")), "may not use role deployer in account 111122223333")
			w.ssoLogin(name, "revoked", "", time.Hour)
			assert.Contains(t, w.failure(profile("dev")), login)
			w.ssoLogin(name, other, "", -time.Hour)
			text := w.failure(profile("dev"))
			assert.Regexp(t, `profile "dev".* has expired`, text)
			assert.Contains(t, text, login)
			assert.NotContains(t, text, other)
			require.NoError(t, os.Remove(path))
			assert.Contains(t, w.failure(profile("dev")), login)
			_, err := awscreds.Retrieve(t.Context(), profile("dev"))
			assert.Equal(t, problem.SSOLoginEnded, problem.CauseOf(err))
		})
	}
}

func TestAnSSOLoginIsRenewedOnce(t *testing.T) {
	w := newWorld(t)
	w.config(ssoSession)
	_, refresh := w.AddSSOLogin(deployer)
	w.ssoLogin("corp", "ended", refresh, -time.Hour)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			_, err := token.Get(t.Context(), "orchid", profile("dev"))
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	assert.Equal(t, 1, w.Count("CreateToken"))
	assert.Equal(t, 1, w.Count("GetRoleCredentials"))

	w.ssoLogin("corp", "ended too", "revoked", -time.Hour)
	assert.Contains(t, w.failure(profile("dev")), "eksauth login --profile dev")
}

func TestConsoleLogin(t *testing.T) {
	w := newWorld(t)
	w.config("[profile dev]\nlogin_session = " + w.alice.ARN)
	assert.Contains(t, w.failure(profile("dev")), "run `aws login --profile dev`")

	keys := w.AddSession(deployer, "console", time.Hour)
	w.write(fmt.Sprintf(".aws/login/cache/%x.json", sha256.Sum256([]byte(w.alice.ARN))), fmt.Sprintf(
		`{"accessToken": {"accessKeyId": %q, "secretAccessKey": %q, "sessionToken": %q, "accountId": "111122223333", "expiresAt": %q},
		"clientId": "id", "refreshToken": "refresh", "dpopKey": "key"}`,
		keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken, keys.Expires.Format(time.RFC3339)))
	assert.Equal(t, keys.ARN, w.signer(profile("dev")))
}

func TestASessionSignsWithNoProfile(t *testing.T) {
	w := newWorld(t)
	w.config("[sso-session corp]\n" + ssoPortal)
	w.env(append(w.alice.Env(), "AWS_PROFILE=gone")...)
	opts := awscreds.Options{Identity: identity.Identity{SSOSession: "corp", SSOAccount: awstest.Account, SSORole: "deployer"}}
	assert.Contains(t, w.failure(opts), "run `eksauth login --sso-session corp`")
	access, _ := w.AddSSOLogin(deployer)
	w.ssoLogin("corp", access, "", time.Hour)
	assert.Equal(t, session("deployer", "sso-user"), w.signer(opts))
	opts.SSOSession = "typo"
	assert.Contains(t, w.failure(opts), `there is no sso-session "typo"`)
}

func TestThrottlingIsNotAnEndedLogin(t *testing.T) {
	w := newWorld(t)
	w.config(ssoSession)
	w.env("AWS_MAX_ATTEMPTS=2")
	access, _ := w.AddSSOLogin(deployer)
	w.ssoLogin("corp", access, "", time.Hour)
	w.Inject("GetRoleCredentials", awstest.Throttle, awstest.Always)
	text := w.failure(profile("dev"))
	assert.Contains(t, text, "(HTTP 429); AWS is busy")
	assert.NotContains(t, text, "eksauth login")
	assert.Equal(t, 2, w.Count("GetRoleCredentials"))
}

func TestForgettingALoginRemovesOnlyItsSessions(t *testing.T) {
	w := newWorld(t)
	w.config(ssoSession + "[profile 'my team']\nrole_arn = " + ci + "\nsource_profile = dev\n[profile keys]\n" + w.alice.INI())
	access, _ := w.AddSSOLogin(deployer)
	w.ssoLogin("corp", access, "", time.Hour)
	w.signer(profile("my team"))
	w.signer(awscreds.Options{Identity: identity.Identity{Profile: "keys", RoleARN: ci}})

	for _, opts := range []awscreds.Options{{}, profile("dev"), profile("my team"), {Identity: identity.Identity{SSOSession: "corp"}}} {
		portal, err := awscreds.SSOPortal(opts)
		require.NoError(t, err)
		assert.Equal(t, []string{"corp", startURL}, []string{portal.Session, portal.StartURL})
	}
	_, err := awscreds.SSOPortal(profile("keys"))
	require.ErrorContains(t, err, "does not use IAM Identity Center")

	portal, _ := awscreds.SSOPortal(awscreds.Options{})
	namesake := portal
	namesake.StartURL = "https://other.awsapps.com/start"
	require.NoError(t, awscreds.ForgetLogin(awscreds.Options{}, namesake))
	assert.Len(t, cached(t), 3)
	require.NoError(t, awscreds.ForgetLogin(awscreds.Options{}, portal))
	assert.Len(t, cached(t), 1)
}

func TestASessionThatArrivesAfterALogoutIsNotKept(t *testing.T) {
	w := newWorld(t)
	w.config(ssoSession)
	access, _ := w.AddSSOLogin(deployer)
	login := w.ssoLogin("corp", access, "", time.Hour)
	opts := role(ci)
	opts.Profile = "dev"
	// The logout comes when the token has been read and the portal is about to be asked.
	waits := 0
	opts.BeforeWaiting = func() {
		if waits++; waits == 2 {
			assert.NoError(t, os.Remove(login))
		}
	}
	w.signer(opts)
	assert.Equal(t, []int{1, 1}, []int{w.Count("GetRoleCredentials"), w.Count("AssumeRole")})
	assert.Empty(t, cached(t))
}

// The browser's part is tested in package sso, and under kubectl in e2e/login.
func TestAutoLoginIsTriedOnlyWhenTheLoginHasEnded(t *testing.T) {
	w := newWorld(t)
	w.config(ssoSession)
	w.env("CI=true")
	opts, waits := profile("dev"), []string(nil)
	opts.AutoLogin = true
	opts.WaitingForPerson = func() func() {
		waits = append(waits, "start")
		return func() { waits = append(waits, "end") }
	}
	assert.Contains(t, w.failure(opts), "--auto-login opens no browser while CI is set")
	access, _ := w.AddSSOLogin(deployer)
	w.ssoLogin("corp", access, "", time.Hour)
	w.signer(opts)
	assert.Equal(t, []string{"start", "end"}, waits)
}
