package sso_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func (w *world) browse(approval sso.Approval) {
	_, err := w.Browse(w.t.Context(), approval.Address)
	assert.NoError(w.t, err)
}

func eachFlow(t *testing.T, test func(t *testing.T, w *world, device bool)) {
	t.Parallel()
	for _, device := range []bool{false, true} {
		t.Run(fmt.Sprint("device=", device), func(t *testing.T) { test(t, newWorld(t), device) })
	}
}

func TestALoginCanBeUsedAndRenewedAgainAndAgain(t *testing.T) {
	eachFlow(t, func(t *testing.T, w *world, device bool) {
		require.NoError(t, w.portal.Login(t.Context(), device, func(approval sso.Approval) {
			assert.Equal(t, device, approval.Code != "")
			w.browse(approval)
		}))
		assert.NoError(t, w.use(w.token()))
		for range 2 {
			old := w.change(map[string]any{"expiresAt": "2020-01-01T00:00:00Z"})
			assert.NotEqual(t, old, w.token())
		}
		assert.NoError(t, w.use(w.token()))
	})
}

func TestALoginThatFailsLeavesTheOldOne(t *testing.T) {
	eachFlow(t, func(t *testing.T, w *world, device bool) {
		old := w.store(time.Hour, nil)
		answers := map[awstest.Answer]string{awstest.Deny: "was denied", awstest.Expire: "was not approved in time"}
		if !device {
			answers[awstest.WrongState] = "its state differs"
		}
		for answer, cause := range answers {
			w.SetAnswer(answer)
			err := w.portal.Login(t.Context(), device, w.browse)
			require.ErrorContains(t, err, cause)
			assert.Contains(t, problem.Hint(err), "eksauth login --sso-session work")
			assert.Equal(t, problem.SSOLoginEnded, problem.CauseOf(err))
			w.assertNoSecret(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		assert.ErrorIs(t, w.portal.Login(ctx, device, func(sso.Approval) { cancel() }), context.Canceled)
		assert.Equal(t, old, w.token())
	})
}

func TestTheDeviceFlowSlowsDown(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.SetAnswer(awstest.SlowDown)
		require.NoError(t, w.portal.Login(t.Context(), true, w.approveDevice))
		assert.Equal(t, 2, w.Count("CreateToken"), "a poll that came too soon would be refused again")
	})
}

// approveDevice is browse with no socket.
func (w *world) approveDevice(approval sso.Approval) {
	w.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, approval.Address, nil))
}

// failFor answers 503 for a time, starting now.
func (w *world) failFor(outage time.Duration) {
	end := time.Now().Add(outage)
	w.answerWith(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if time.Now().Before(end) {
			http.Error(out, "try later", http.StatusServiceUnavailable)
		} else {
			w.ServeHTTP(out, r)
		}
	}))
}

func TestADeviceLoginOutlastsAShortOutage(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		loginThrough := func(outage time.Duration) error {
			return w.portal.Login(t.Context(), true, func(approval sso.Approval) {
				w.approveDevice(approval)
				w.failFor(outage)
			})
		}
		w.failFor(20 * time.Second)
		require.NoError(t, loginThrough(20*time.Second))
		assert.NoError(t, w.use(w.token()))

		start := time.Now()
		err := loginThrough(time.Hour)
		require.ErrorContains(t, err, "HTTP 503")
		assert.Equal(t, problem.AWSUnavailable, problem.CauseOf(err))
		assert.Less(t, time.Since(start), time.Minute)
	})
}

func TestALoginThatCouldNotBeStoredAsksNobody(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, os.MkdirAll(w.path, 0o700))
	err := w.portal.Login(t.Context(), false, func(sso.Approval) { t.Error("a person was asked") })
	assert.ErrorContains(t, err, "could not be stored")
	assert.Empty(t, w.Calls(""))
}

func TestStrayRequestsDoNotEndALogin(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, w.portal.Login(t.Context(), false, func(approval sso.Approval) {
		page, err := url.Parse(approval.Address)
		require.NoError(t, err)
		for _, suffix := range []string{"", "/favicon.ico?code=1"} {
			answer, err := http.Get(page.Query().Get("redirect_uri") + suffix)
			require.NoError(t, err)
			require.NoError(t, answer.Body.Close())
			assert.Equal(t, http.StatusNotFound, answer.StatusCode)
		}
		w.browse(approval)
	}))
}

func TestTheStandInVerifiesTheChallenge(t *testing.T) {
	w := newWorld(t)
	err := w.portal.Login(t.Context(), false, func(approval sso.Approval) {
		page, err := url.Parse(approval.Address)
		require.NoError(t, err)
		query := page.Query()
		query.Set("code_challenge", "another")
		page.RawQuery = query.Encode()
		w.browse(sso.Approval{Address: page.String()})
	})
	assert.ErrorContains(t, err, "InvalidGrantException: invalid grant")
	assert.NoFileExists(t, w.path)
}

func TestLogout(t *testing.T) {
	w := newWorld(t)
	for _, left := range []time.Duration{time.Hour, -time.Hour} {
		token := w.store(left, nil)
		found, err := w.portal.Logout(t.Context())
		require.NoError(t, err)
		assert.True(t, found)
		assert.NoFileExists(t, w.path)
		w.assertEnded(w.use(token))
	}

	found, err := w.portal.Logout(t.Context())
	assert.NoError(t, err)
	assert.False(t, found)

	w.store(time.Hour, nil)
	w.EndSSOLogins()
	_, err = w.portal.Logout(t.Context())
	assert.NoError(t, err, "AWS had ended it already")

	w.store(time.Hour, nil)
	w.Inject("Logout", awstest.ServerError, awstest.Always)
	_, err = w.portal.Logout(t.Context())
	assert.ErrorContains(t, err, "still holds at AWS")
	assert.NoFileExists(t, w.path)
}
