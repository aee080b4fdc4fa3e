package sso_test

import (
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func TestALiveTokenNeedsNoConfigHoweverItsTimeIsSpelled(t *testing.T) {
	w := newWorld(t)
	w.portal.Config = nil
	for _, end := range []string{"2099-01-02T03:04:05Z", "2099-01-02T03:04:05UTC", "2099-01-02T03:04:05.678+0000", "2099-01-02 03:04:05+00:00"} {
		assert.Equal(t, w.store(0, map[string]any{"expiresAt": end}), w.token(), end)
	}
	expired := w.store(-time.Hour, nil)
	token, err := w.portal.StoredToken()
	require.NoError(t, err)
	assert.Equal(t, expired, token)
}

func TestATokenIsRenewedInItsLastQuarterHour(t *testing.T) {
	w := newWorld(t)
	assert.Equal(t, w.store(17*time.Minute, nil), w.token())
	old := w.store(14*time.Minute, nil)
	renewed := w.token()
	assert.NotEqual(t, old, renewed)
	assert.Equal(t, renewed, w.stored()["accessToken"])
	assert.NoError(t, w.use(renewed))
}

func TestManyCallersRenewOnce(t *testing.T) {
	w := newWorld(t)
	w.store(-time.Hour, nil)
	w.SetLatency(50 * time.Millisecond)
	var callers sync.WaitGroup
	for range 50 {
		callers.Go(func() {
			token, err := w.portal.Token(t.Context())
			assert.NoError(t, err)
			assert.NoError(t, w.use(token))
		})
	}
	callers.Wait()
	assert.Equal(t, 1, w.Count("CreateToken"))
}

func TestAnEndedLogin(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		_, err := w.portal.StoredToken()
		w.assertEnded(err)
		for _, changes := range []map[string]any{
			{"refreshToken": nil}, {"refreshToken": "revoked"}, {"clientSecret": nil}, {"registrationExpiresAt": "1999-01-01T00:00:00UTC"},
			{"accessToken": nil}, {"expiresAt": "soon"}, {"expiresAt": 7},
		} {
			w.store(-time.Second, changes)
			_, err = w.portal.Token(t.Context())
			w.assertEnded(err)
		}
		token := w.store(time.Hour, nil)
		w.EndSSOLogins()
		w.assertEnded(w.use(token))

		require.NoError(t, os.WriteFile(w.path, []byte(`{"accessToken": "`+token), 0o600))
		_, err = w.portal.Token(t.Context())
		w.assertEnded(err)
	})
}

func TestAFaultAtAWSIsNoEndedLogin(t *testing.T) {
	w := newWorld(t)
	token := w.store(-time.Hour, nil)
	for _, fault := range []awstest.Fault{awstest.Throttle, awstest.ServerError, awstest.CutShort} {
		w.Inject("CreateToken", fault, awstest.Always)
		w.Inject("GetRoleCredentials", fault, awstest.Always)
		_, err := w.portal.Token(t.Context())
		w.assertNotEnded(err)
		w.assertNotEnded(w.use(token))
	}
	w.ClearFaults()
	_, err := w.portal.RoleCredentials(t.Context(), token, awstest.Account, "admin")
	w.assertNotEnded(err)
	assert.ErrorContains(t, err, "may not use role admin in account 111122223333")
	assert.Equal(t, problem.SSORoleRefused, problem.CauseOf(err))
	assert.NotContains(t, problem.Hint(err), "profile", "a role that is named by its session has none")
}

func TestALoginFromAnotherPortalProvesNothingOfThisOne(t *testing.T) {
	w := newWorld(t)
	w.store(-time.Hour, map[string]any{"startUrl": "https://other.awsapps.com/start"})
	token := w.token()
	_, err := w.portal.OwnToken(t.Context())
	w.assertEnded(err)
	assert.ErrorContains(t, err, "other.awsapps.com", "a renewal must not relabel the login")
	_, err = w.portal.RoleCredentials(t.Context(), token, awstest.Account, "admin")
	w.assertEnded(err)

	token = w.store(time.Hour, map[string]any{"startUrl": "https://Example.awsapps.com/start/#/"})
	own, err := w.portal.OwnToken(t.Context())
	require.NoError(t, err)
	assert.Equal(t, token, own)
}
